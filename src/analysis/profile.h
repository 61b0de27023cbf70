// The stack engine's input: a source summed by stack, with a name for each frame.
#pragma once

#include "analysis/source.h"
#include "base/string_pool.h"

struct weighted_stack {
    uint32_t stack;
    uint32_t count; // of items
    uint64_t weight;
};

struct profile_names;

struct profile {
    const struct trace *trace;
    struct arena *arena;
    struct source_totals totals;
    ARRAY(struct weighted_stack) stacks; // each once, by number
    struct profile_names *names;
};

// A stack's functions, leaf first, inlined ones too. Functions are numbered from 1, and equal names are one function.
enum { PROFILE_MAX_DEPTH = 4096 };
size_t profile_stack_functions(const struct profile *profile, uint32_t stack, uint32_t functions[PROFILE_MAX_DEPTH]);

// "module!Function"
const char *profile_function_name(const struct profile *profile, uint32_t function);

// One more than the highest number.
size_t profile_function_count(const struct profile *profile);
