// What the .NET decoders share.
#pragma once

#include "base/intervals.h"
#include "trace/decoder.h"

// Every row type here begins with its start time.
static inline int by_start_time(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

// Publishes rows that have `ns` and `end_ns` in order of start, with their interval index.
#define PUBLISH_INTERVALS(job, table, index_table, rows)                                \
    do {                                                                                \
        SORT_ARRAY((job)->scratch, rows, by_start_time, NULL);                          \
        struct interval_index ends = INTERVAL_INDEX_BUILD((job)->tables, rows, end_ns); \
        DECODING_PUBLISH(job, table, rows);                                             \
        DECODING_PUBLISH(job, index_table, &ends);                                      \
    } while (0)
