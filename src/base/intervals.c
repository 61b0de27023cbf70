#include "base/intervals.h"

struct interval_index interval_index_build(struct arena *arena, const void *rows, size_t count, size_t row_size,
                                           size_t end_offset) {
    struct interval_index index = {0};
    if (!ARRAY_RESERVE(arena, &index, count / INTERVAL_BLOCK + 1)) {
        return index;
    }
    for (size_t row = 0; row < count; row++) {
        int64_t end;
        memcpy(&end, (const char *)rows + row * row_size + end_offset, sizeof end);
        if (row % INTERVAL_BLOCK == 0) {
            index.items[index.count++] = end;
        } else if (end > index.items[index.count - 1]) {
            index.items[index.count - 1] = end;
        }
    }
    return index;
}
