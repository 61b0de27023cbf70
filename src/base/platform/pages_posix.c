#include "base/platform/pages.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

void *pages_alloc(size_t size) {
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

void *pages_resize(void *block, size_t old_size, size_t new_size) {
#ifdef __SANITIZE_THREAD__ // it does not see mremap, and would report races with the address's last owner
    void *moved = pages_alloc(new_size);
    if (moved) {
        memcpy(moved, block, MIN(old_size, new_size));
        pages_free(block, old_size);
    }
    return moved;
#else
    void *moved = mremap(block, old_size, new_size, MREMAP_MAYMOVE);
    return moved == MAP_FAILED ? NULL : moved;
#endif
}

void pages_free(void *block, size_t size) {
    (void)munmap(block, size);
}

void pages_populate(void *bytes, size_t size) {
    size_t skew = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise((char *)bytes - skew, size + skew, MADV_POPULATE_WRITE); // refused before Linux 5.14
}
