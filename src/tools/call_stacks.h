// Named stacks for handlers outside the generic stack tools.
#pragma once

#include "analysis/profile.h"
#include "tools/call.h"
#include "tools/stack_source.h"

// The query for a source in the call's trace and scope, with the source's own arguments applied.
MUST_USE bool call_source_query(struct call *call, const struct stack_source *source, struct source_query *query);

// Sums a query by stack and names the frames with the caller's symbols, by function. Warns of pending symbols only.
MUST_USE bool call_profile(struct call *call, const struct source_query *query, struct profile *profile);

// The same for stacks of the call's trace that were found some other way. Repeats and any order are fine.
MUST_USE bool call_profile_of_stacks(struct call *call, const uint32_t *stacks, size_t count, struct profile *profile);

// An array of at most `limit` frame names, leaf first. The stack must be one of the profile's.
void write_stack(struct call *call, const char *key, const struct profile *profile, uint32_t stack, size_t limit);

// An array of the `limit` heaviest functions, as the `rows` of the source's top-stacks tool.
void write_top_functions(struct call *call, const char *key, const struct stack_source *source,
                         const struct profile *profile, size_t limit);

// The warnings of a stack tool: the four kinds of empty, health, missing and truncated stacks, and symbols.
void call_check_profile(struct call *call, const struct stack_source *source, const struct profile *profile);

// The `stats` field.
void write_profile_stats(struct call *call, const struct profile *profile);
