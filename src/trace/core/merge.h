// Merges scanned buffers into the events table, in time order.
#pragma once

#include "trace/core/loader.h"

struct merge_run {
    int64_t ns;    // of the next record
    uint64_t rank; // breaks ties: by processor, and then in the order written
    const struct scanned_record *next;
    struct scanned_buffer *buffer;
};

struct scanned_buffers ARRAY_OF(struct scanned_buffer *);

// Starts at zero but for `loader` and `arena`.
struct merge {
    struct loader *loader;
    struct arena *arena;
    ARRAY(struct merge_run) heap;
    struct scanned_buffers finished; // for the caller to reuse
    bool met_earlier_record;         // one came that belongs before those already merged
    int64_t merged_ns;
    struct error error;
};

void merge_admit(struct merge *merge, struct scanned_buffer *buffer);

// Merges every admitted record that is earlier than `horizon_ns`.
void merge_until(struct merge *merge, int64_t horizon_ns);
