// Large blocks straight from the system, so that freeing one gives it back at once.
#pragma once

#include "base/compiler.h"

// Zeroed. NULL when the system refuses.
MUST_USE void *pages_alloc(size_t size);

// New bytes are not zeroed, and on failure the old block stays.
MUST_USE void *pages_resize(void *block, size_t old_size, size_t new_size);

void pages_free(void *block, size_t size);

// A hint that all of this memory is about to be used.
void pages_populate(void *bytes, size_t size);
