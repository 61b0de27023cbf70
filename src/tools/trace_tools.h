// Loading a trace, and what it says of itself.
#pragma once

#include "tools/call.h"

extern const struct tool trace_tools[];

// The `trace` and `capabilities` fields of load_trace.
void write_trace_summary(struct call *call);
void write_capabilities(struct call *call);

// What would make its stacks nameless: no merge, or no .NET rundown.
void call_check_names_recorded(struct call *call);
