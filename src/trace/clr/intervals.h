// What the .NET decoders share.
#pragma once

#include "base/intervals.h"
#include "trace/decoder.h"

// Publishes rows that begin with `ns` and have `end_ns` in order of start, with their interval index.
#define PUBLISH_INTERVALS(job, table, index_table, rows)                                \
    do {                                                                                \
        SORT_ARRAY((job)->scratch, rows, compare_int64, NULL);                          \
        struct interval_index ends = INTERVAL_INDEX_BUILD((job)->tables, rows, end_ns); \
        DECODING_PUBLISH(job, table, rows);                                             \
        DECODING_PUBLISH(job, index_table, &ends);                                      \
    } while (0)
