// Finds the intervals that overlap a window, in rows sorted by their start.
//
// Those that began long before the window are usually the longest, so a binary search alone would miss what matters
// most. The index holds the latest end in each block of rows, and blocks that ended earlier are skipped.
#pragma once

#include "base/array.h"
#include "base/sort.h"

enum { INTERVAL_BLOCK = 64 };

struct interval_index ARRAY_OF(int64_t);

// For a pointer to an array or table: `INTERVAL_INDEX_BUILD(job->tables, &waits, end_ns)`. Empty if memory ran out.
#define INTERVAL_INDEX_BUILD(arena, rows, end_field)                                 \
    interval_index_build(arena, (rows)->items, (rows)->count, sizeof *(rows)->items, \
                         offsetof(__typeof__(*(rows)->items), end_field))

struct interval_index interval_index_build(struct arena *arena, const void *rows, size_t count, size_t row_size,
                                           size_t end_offset);

struct interval_search {
    const int64_t *block_ends;
    size_t next, stop;
    int64_t start;
};

// struct interval_search search = INTERVAL_SEARCH(&trace->waits, start_ns, &trace->wait_ends, from_ns, until_ns);
// for (size_t row; interval_next(&search, &row);) { ... }
#define INTERVAL_SEARCH(rows, start_field, index, window_start, window_end) \
    ((struct interval_search){(index)->items, 0, FIRST_AT_LEAST(rows, start_field, window_end), window_start})

// Gives, in order, every row that overlaps the window, and some near them that do not.
static inline bool interval_next(struct interval_search *search, size_t *row) {
    while (search->next % INTERVAL_BLOCK == 0 && search->next < search->stop &&
           search->block_ends[search->next / INTERVAL_BLOCK] < search->start) {
        search->next += INTERVAL_BLOCK;
    }
    *row = search->next++;
    return *row < search->stop;
}
