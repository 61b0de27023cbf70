// A stable sort with a context, and binary search. Stability keeps answers the same from run to run.
#pragma once

#include <string.h>

#include "base/arena.h"

typedef int sort_compare(const void *a, const void *b, const void *context);

// For arrays of int64_t, of uint64_t and of `const char *`, in rising order.
sort_compare compare_int64, compare_uint64, compare_strings;

// Costs one pass on sorted input. False when memory runs out.
bool sort_stable(struct arena *arena, void *items, size_t count, size_t item_size, sort_compare *compare,
                 const void *context);

#define SORT_ARRAY(arena, array, compare, context) \
    sort_stable(arena, (array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare, context)

// The first item whose int64_t at `key_offset` is at least `key`, or `count`. The items are sorted by that field.
static inline size_t search_first_at_least(const void *items, size_t count, size_t item_size, size_t key_offset,
                                           int64_t key) {
    size_t low = 0;
    while (count) {
        int64_t middle;
        memcpy(&middle, (const char *)items + (low + count / 2) * item_size + key_offset, sizeof middle);
        low += middle < key ? count / 2 + 1 : 0;
        count = middle < key ? count - count / 2 - 1 : count / 2;
    }
    return low;
}

// For a pointer to any array or table: `FIRST_AT_LEAST(&trace->samples, ns, start)`.
#define FIRST_AT_LEAST(array, field, key)                                         \
    search_first_at_least((array)->items, (array)->count, sizeof *(array)->items, \
                          offsetof(__typeof__(*(array)->items), field), key)

// Where a percentile is among `count` items in rising order, so that it is always a real value. There must be one.
static inline size_t percentile_index(size_t count, unsigned percent) {
    return MIN(count - 1, count * percent / 100);
}
