// All the arguments of one tool: the shared groups, its own, and those of its sources.
#pragma once

#include "tools/stack_source.h"

enum { TOOL_MAX_ARGS = 96, DEFAULT_WAIT_MS = 45000 };

// It points into itself, so it may not be copied.
struct tool_args {
    struct arg items[TOOL_MAX_ARGS + 1]; // ends as ARGS does
    size_t count;
    char top[12];
};

// Leaves out the arguments of a source that the caller chooses.
void tool_args_init(struct tool_args *args, const struct tool *tool);

void tool_args_add_source(struct tool_args *args, const struct stack_source *source);

// For describing a tool that takes a source: those of every source, none of them required.
void tool_args_add_any_source(struct tool_args *args);

// The arguments of one enum arg_group, or NULL.
const struct arg *shared_args(unsigned group);

// By its exact name. NULL if there is none.
const struct arg *arg_named(const struct arg *args, const char *name);

// The values of an ARG_CHOICE or an ARG_SOURCE, and then NULL.
const char *arg_choice_at(const struct arg *arg, size_t index);

// The bound that a `max` of 0 stands for: integers beyond it are not exact in JSON.
#define ARG_LARGEST 9007199254740992.0

static inline double arg_max(const struct arg *arg) {
    return arg->max != 0 ? arg->max : ARG_LARGEST;
}
