#include "base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/platform/pages.h"

struct header {
    _Alignas(16) size_t size;
};

// ASan sees overruns only in what malloc gives.
#if HAS_ADDRESS_SANITIZER
#define OWN_PAGES_FROM SIZE_MAX
#else
#define OWN_PAGES_FROM ((size_t)256 * 1024)
#endif

static atomic_size_t budget;
static atomic_size_t in_use;
static atomic_uint_least64_t failure_countdown;
static bool (*reclaimer)(void *context);
static void *reclaimer_context;

static bool failure_is_due(void) {
    uint_least64_t left = atomic_load_explicit(&failure_countdown, memory_order_relaxed);
    while (left && !atomic_compare_exchange_weak(&failure_countdown, &left, left - 1)) {
    }
    return left == 1;
}

static bool reserve(size_t size) {
    size_t limit = atomic_load_explicit(&budget, memory_order_relaxed);
    if (size > (limit ? limit : SIZE_MAX >> 16) || failure_is_due()) {
        return false;
    }
    for (;;) {
        size_t total = atomic_fetch_add(&in_use, size) + size;
        if (!limit || total <= limit) {
            return true;
        }
        atomic_fetch_sub(&in_use, size);
        if (!reclaimer || !reclaimer(reclaimer_context)) {
            return false;
        }
    }
}

static struct header *block_alloc(size_t size) {
    return size >= OWN_PAGES_FROM ? pages_alloc(sizeof(struct header) + size) : calloc(1, sizeof(struct header) + size);
}

static void block_free(struct header *header) {
    if (header->size >= OWN_PAGES_FROM) {
        pages_free(header, sizeof *header + header->size);
    } else {
        free(header);
    }
}

static struct header *block_resize(struct header *old, size_t size) {
    bool had_pages = old && old->size >= OWN_PAGES_FROM;
    if (had_pages == (size >= OWN_PAGES_FROM)) {
        return had_pages ? pages_resize(old, sizeof *old + old->size, sizeof *old + size)
                         : realloc(old, sizeof *old + size);
    }
    struct header *moved = block_alloc(size);
    if (moved && old) {
        memcpy(moved + 1, old + 1, MIN(old->size, size));
        block_free(old);
    }
    return moved;
}

void *memory_alloc(size_t size) {
    if (!reserve(size)) {
        return NULL;
    }
    struct header *header = block_alloc(size);
    if (!header) {
        atomic_fetch_sub(&in_use, size);
        return NULL;
    }
    header->size = size;
    return header + 1;
}

void *memory_resize(void *block, size_t size) {
    struct header *old = block ? (struct header *)block - 1 : NULL;
    size_t old_size = old ? old->size : 0;
    size_t growth = size > old_size ? size - old_size : 0;
    if (growth && !reserve(growth)) {
        return NULL;
    }
    struct header *header = block_resize(old, size);
    if (!header) {
        atomic_fetch_sub(&in_use, growth);
        return NULL;
    }
    atomic_fetch_sub(&in_use, old_size + growth - size);
    header->size = size;
    return header + 1;
}

void memory_free(void *block) {
    if (block) {
        struct header *header = (struct header *)block - 1;
        atomic_fetch_sub(&in_use, header->size);
        block_free(header);
    }
}

char *memory_copy_string(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = memory_alloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void memory_set_limit(size_t limit) {
    atomic_store(&budget, limit);
}

size_t memory_limit(void) {
    return atomic_load(&budget);
}

size_t memory_in_use(void) {
    return atomic_load(&in_use);
}

void memory_set_reclaimer(bool (*reclaim)(void *context), void *context) {
    reclaimer = reclaim;
    reclaimer_context = context;
}

uint64_t memory_fail_at(uint64_t countdown) {
    return atomic_exchange(&failure_countdown, countdown);
}
