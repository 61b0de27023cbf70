// A trace on which every tool has something to say. The fuzz targets use it too, so it needs no test framework.
#pragma once

#include "tools/dispatch.h"

// A small trace with events of every family.
enum trace_variant {
    TRACE_PLAIN,
    TRACE_32_BIT,
    TRACE_COMPRESSED,
    TRACE_WRAPPED,
    TRACE_WITH_LOST_EVENTS,
    TRACE_VARIANTS
};
struct bytes varied_trace(struct arena *arena, enum trace_variant variant);

// A tool's example, with that trace and its busiest process in place of the made-up ones.
cJSON *example_for(const struct tool *tool, const char *path);
