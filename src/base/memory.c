#include "base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct header {
    _Alignas(16) size_t size;
};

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

void *memory_alloc(size_t size) {
    if (!reserve(size)) {
        return NULL;
    }
    struct header *header = calloc(1, sizeof *header + size);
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
    struct header *header = realloc(old, sizeof *header + size);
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
        free(header);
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
