// A source's weight over time, in buckets of one width that add up to its total.
#pragma once

#include "analysis/source.h"

struct histogram {
    int64_t start_us;
    int64_t width_us; // rounded up, so the last buckets may reach past the end
    size_t count;
    uint64_t *buckets;
    uint64_t item_count;
};

// Empty buckets over the scope's window, or over the trace where it has no bound. False when memory runs out.
MUST_USE bool histogram_init(struct arena *arena, const struct trace *trace, const struct scope *scope, size_t count,
                             struct histogram *histogram);

// An interval is shared among the buckets it covers. Weight outside them goes to the nearest.
MUST_USE bool histogram_add_source(struct histogram *histogram, const struct source_query *query);
