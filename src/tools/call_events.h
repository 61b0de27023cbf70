// Event names and fields for handlers.
#pragma once

#include "tools/call.h"
#include "trace/schema/event_decoder.h"

// The catalog of one of the call's traces, usually `call->loaded`. It is built once, and again when --manifest-dir has
// changed. Warns of manifests that could not be read. On failure it sets `call->err`.
MUST_USE const struct event_catalog *call_event_catalog(struct call *call, const struct loaded_trace *loaded);

// Warns of the events that a decoder found no schema for, or could not decode whole.
void call_check_decoding(struct call *call, const struct event_decoder *decoder);

// Says how to supply the schema of `count` events, of which `kind` is an example.
void call_warn_of_missing_schema(struct call *call, const struct event_catalog *catalog, uint32_t kind, uint64_t count);
