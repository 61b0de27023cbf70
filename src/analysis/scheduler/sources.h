// The stack sources of waits, wake-ups and image loads. An item's `row` is its row in the table.
#pragma once

#include "analysis/scheduler/thread_states.h"
#include "analysis/source.h"

enum { PART_FINISHED, PART_UNFINISHED };  // of wait
enum { PART_FROM_THREAD, PART_FROM_DPC }; // of ready_thread

// The filter of wait.
struct wait_filter {
    bool skips_idle;
    bool has_reason;
    uint8_t reason;
};

// A wait runs from a switch-out to the next switch-in. A ready event belongs to the thread that was woken.
extern const struct source wait_source, ready_thread_source, image_load_source;
