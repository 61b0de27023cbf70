// The first few of many items, without sorting the rest.
#pragma once

#include "base/sort.h"

// Leaves the first `wanted` items as a stable sort would, and spoils the others. False when memory runs out.
bool select_first(struct arena *arena, void *items, size_t count, size_t item_size, size_t wanted,
                  sort_compare *compare, const void *context);

#define SELECT_FIRST(arena, array, wanted, compare, context) \
    select_first(arena, (array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), wanted, compare, context)
