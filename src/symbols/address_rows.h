// Sorting and searching rows that begin with a 32-bit address.
#pragma once

#include "base/cursor.h"

static inline int compare_starts(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(load_le32(a), load_le32(b));
}

// The last row that starts at or before the address, or NULL.
static inline void *last_at_or_before(const void *rows, size_t count, size_t row_size, uint32_t address) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (load_le32((const uint8_t *)rows + middle * row_size) <= address) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low ? (uint8_t *)rows + (low - 1) * row_size : NULL;
}

#define LAST_AT_OR_BEFORE(array, address) \
    last_at_or_before((array).items, (array).count, sizeof *(array).items, address)
