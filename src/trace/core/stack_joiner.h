// Gives each event its stack, from records that come later and often in two halves.
#pragma once

#include "trace/core/scan.h"

struct event_list ARRAY_OF(struct event);

// An event's raw halves, as part numbers once the joiner has finished.
struct raw_stack {
    uint32_t kernel, user;
};

struct stack_key {
    uint32_t part; // 0 until it is defined
    uint32_t uses;
};

// While the file is read, an event's `thread` and `process` hold its tid and pid, and `stack` its own address's part.
struct stack_joiner {
    struct arena *arena;
    struct event_list *events;
    const struct found_buffer *buffers;
    struct trace_health *health;
    ARRAY(struct raw_stack) stacks; // in step with `events`
    ARRAY(struct stack_key) keys;
    struct map open_keys;       // (key, is kernel) to its place in `keys`
    struct map waiting;         // tid to the last event that waits for a user half, plus 1
    struct map last_clr_events; // tid to that event
};

// Takes each record in time order. An event has been added to `events` before it is given here.
void stack_joiner_add(struct stack_joiner *joiner, const struct scanned_buffer *buffer,
                      const struct scanned_record *record);
void stack_joiner_finish(struct stack_joiner *joiner);
