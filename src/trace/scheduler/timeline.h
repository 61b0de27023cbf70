// From switches and ready events to the thread-state timeline.
#pragma once

#include "trace/decoder.h"

struct scheduler_records {
    ARRAY(struct context_switch) switches;
    ARRAY(uint32_t) switch_stacks; // beside `switches`
    ARRAY(struct ready_event) readies;
};

// Both lists are in time order. It fills in the new threads of compact switches and the wakers that records leave out,
// and publishes every table but those two.
void timeline_build(struct decoding *job, struct scheduler_records *records);
