// The .NET runtime's events as stack sources, and rankings of their types.
#pragma once

#include "analysis/source.h"
#include "analysis/tally.h"

enum { PART_SMALL_OBJECTS, PART_LARGE_OBJECTS, PART_PINNED_OBJECTS };

// The filter of the first two is a `const char *`: part of the type's name, in any case.
extern const struct source clr_alloc_source, clr_exception_source, clr_contention_source;

// Time for which a GC held a process. It has no stacks, and a scope's threads only choose their processes.
extern const struct source gc_pause_source;

#define UNKNOWN_TYPE "(unknown)"

// `id` is the type's text, and 0 for ticks that name none. By bytes.
struct tally rank_allocated_types(const struct source_query *query);

// `id` is the type's text. With messages, `second_id` is the message's. By count.
struct tally rank_thrown_types(const struct source_query *query, bool with_messages);

// `id` is the type's text. By count.
struct tally rank_finalized_types(struct arena *arena, const struct trace *trace, const struct scope *scope);

// Lock waits whose end was not recorded. The source leaves them out.
struct source_totals sum_unfinished_contention(const struct source_query *query);
