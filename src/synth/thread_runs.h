// A thread's stay on a processor as one piece, so that a scenario reads as a story and its switches always chain.
#pragma once

#include "synth/kernel_events.h"

// The thread takes an idle processor at `us`, and gives it back at `end_us`. Runs on one processor must not overlap,
// and those that touch must be added in order.
struct etl_run {
    int64_t us, end_us;
    unsigned cpu;
    uint32_t tid;
    const char *waited_in; // the switch-in's stack
    const char *works_in;  // the stack of a sample at each whole millisecond; NULL for no samples
    uint8_t state, reason; // why it leaves, as in a switch
};

void etl_add_run(struct etl_builder *etl, struct etl_run run);

// A sample at each whole millisecond from `sample.us` until `end_us`.
void etl_add_samples_until(struct etl_builder *etl, struct etl_sample sample, int64_t end_us);
