// The metadata that a TraceLogging event carries with it.
#pragma once

#include "base/cursor.h"
#include "trace/schema/schema.h"

// Both take an extended item from its size field on, and give NULL if it holds no name.
const char *trace_logging_provider_name(struct arena *arena, struct bytes traits);
const struct event_schema *trace_logging_schema(struct arena *arena, struct bytes metadata, unsigned opcode);
