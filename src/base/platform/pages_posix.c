#include "base/platform/pages.h"

#include <string.h>
#include <sys/mman.h>

// Huge pages save most of a load's page faults and TLB misses. A smaller block would waste too much of one.
enum { HUGE_PAGE_SIZE = 2 << 20, HUGE_PAGES_FROM = 3 << 20 };

// Linux aligns a mapping for huge pages only when its size is a multiple of theirs.
static size_t mapped_size(size_t size) {
    return size >= HUGE_PAGES_FROM ? (size + HUGE_PAGE_SIZE - 1) & ~(size_t)(HUGE_PAGE_SIZE - 1) : size;
}

static void *advised(void *block, size_t size) {
    if (block == MAP_FAILED) {
        return NULL;
    }
    if (size >= HUGE_PAGES_FROM) {
        (void)madvise(block, mapped_size(size), MADV_HUGEPAGE);
    }
    return block;
}

void *pages_alloc(size_t size) {
    return advised(mmap(NULL, mapped_size(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size);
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
    return advised(mremap(block, mapped_size(old_size), mapped_size(new_size), MREMAP_MAYMOVE), new_size);
#endif
}

void pages_free(void *block, size_t size) {
    (void)munmap(block, mapped_size(size));
}
