// The stretches of a histogram that stand out from the rest of it.
#pragma once

#include "analysis/histogram.h"
#include "base/array.h"

struct unusual_request {
    size_t first, end;                   // the buckets to judge: those in which there could have been events throughout
    double item_weight;                  // the mean weight of an item, where items are a random sample; otherwise 0
    uint64_t least_excess;               // of a run
    bool skips_low_start, skips_low_end; // a lull there is taken for an edge of the recording
};

struct unusual_run {
    size_t first, end; // buckets
    uint64_t weight;
    uint64_t typical_weight; // of that many typical buckets
    bool is_high;
};

struct unusual_runs ARRAY_OF(struct unusual_run);

// In time order. False when memory runs out.
MUST_USE bool unusual_find(struct arena *arena, const struct histogram *histogram,
                           const struct unusual_request *request, struct unusual_runs *runs);

// How far a run is from typical.
static inline uint64_t unusual_excess(const struct unusual_run *run) {
    return run->is_high ? run->weight - run->typical_weight : run->typical_weight - run->weight;
}
