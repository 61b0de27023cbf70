// The Windows heap already passes large blocks to the system.
#include "base/platform/pages.h"

#include <stdlib.h>

void *pages_alloc(size_t size) {
    return calloc(1, size);
}

void *pages_resize(void *block, UNUSED size_t old_size, size_t new_size) {
    return realloc(block, new_size);
}

void pages_free(void *block, UNUSED size_t size) {
    free(block);
}

void pages_populate(UNUSED void *bytes, UNUSED size_t size) {
}
