// The parts of a call that only the framework sees.
#pragma once

#include "analysis/frame_names.h"
#include "tools/call.h"
#include "tools/tool_args.h"

struct held_trace {
    const char *arg;
    struct loaded_trace *loaded;
};

struct deferred {
    void (*release)(void *object);
    void *object;
};

struct names_in_use {
    const struct trace *trace;
    enum frame_grouping grouping;
    struct frame_names *names;
};

struct call_state {
    struct tool_args declared;
    bool was_given[TOOL_MAX_ARGS]; // by place in `declared`
    bool is_patient;
    unsigned depth; // of calls inside calls
    ARRAY(struct held_trace) traces;
    ARRAY(struct deferred) deferred;
    ARRAY(struct names_in_use) names;
};

// Fills `args`, `source` and the state's declared arguments.
MUST_USE bool call_validate(struct call *call, const cJSON *given);

// Fills `scope` and `scope_is_missing`.
MUST_USE bool call_resolve_scope(struct call *call);

// NULL if the tool has no view or there is no server.
const char *call_view_url(struct call *call);
