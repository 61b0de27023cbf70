// What making a handoff and checking one have in common.
#pragma once

#include "store/traces.h"
#include "tools/call.h"

// The hash of the entry's bytes: an upload's own, or a file's, which is read for it.
MUST_USE const char *handoff_sha256(struct call *call, const struct trace_entry *entry);

// {configuration, pdbs[]} for the caller and this trace.
void handoff_write_symbols(struct call *call, struct json_writer *out, const char *key,
                           const struct loaded_trace *loaded);

// Whether a trace or its symbols were still on their way. If so, it answers the call with that status.
bool handoff_must_wait(struct call *call, const struct tool_answer *answer);

// Compact JSON that lasts as long as the arena.
const char *printed_json(struct arena *arena, const cJSON *value);
