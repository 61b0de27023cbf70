// The tools of the catalog and of handoffs.
#pragma once

#include "tools/tool.h"

extern const struct tool catalog_tools[], handoff_tools[];

// A trace that is named but not loaded.
#define NAMED_TRACE_ARG \
    { "path", ARG_STRING, "Trace id, file or tag:NAME", .aliases = "traceId tracePath", .is_required = true }

bool answer_create_handoff(struct call *call);
bool answer_verify_handoff(struct call *call);
