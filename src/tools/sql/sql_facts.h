// What one query works out when a column first needs it: names, totals and decoded events.
// A failure sets the call's error, or its arena's `failed`, and the query then ends.
#pragma once

#include "analysis/lifetimes.h"
#include "analysis/profile.h"
#include "tools/call.h"
#include "trace/schema/event_decoder.h"

// A stack with its inlined functions, leaf first.
struct named_stack {
    uint32_t stack;
    size_t depth;
    uint32_t frames[PROFILE_MAX_DEPTH], functions[PROFILE_MAX_DEPTH];
};

// Starts at zero but for `call` and the arena of `scratch`.
struct sql_facts {
    struct call *call;
    struct text scratch;
    int64_t symbol_wait_ns;

    struct frame_names *names;
    bool *is_resolved;        // by module
    uint64_t *module_weights; // all zero between look-ups
    struct named_stack *named;

    const struct process_usage **process_usages; // by row; NULL for one that is out of scope
    uint64_t *thread_samples;
    struct event_decoder decoder;
    const struct event *decoded;
    bool *is_counted; // by event, so that one decoded again is not counted again
};

uint32_t sql_leaf_frame(const struct trace *trace, uint32_t stack);
const char *sql_leaf_function(struct sql_facts *facts, uint32_t stack);

// Each of these is NULL on failure. The first lasts until another stack is asked for.
const struct named_stack *sql_named_stack(struct sql_facts *facts, uint32_t stack);
const struct process_usage *sql_process_usage(struct sql_facts *facts, uint32_t process);
const struct event_catalog *sql_event_catalog(struct sql_facts *facts);
struct event_decoder *sql_decode_event(struct sql_facts *facts, const struct event *event);
const struct record *sql_event_record(struct sql_facts *facts, const struct event *event);

uint64_t sql_thread_samples(struct sql_facts *facts, uint32_t thread);

// Warns of pending symbols, and of events that could not be decoded.
void sql_facts_check(struct sql_facts *facts);
