// Stored handoffs. One is seen by whoever can see every trace that it cites. It keeps those traces from retention, and
// goes when one of them is deleted.
#pragma once

#include "store/traces.h"

enum { HANDOFF_ID_SIZE = 33, HANDOFF_MAX_SIZE = 4 << 20 };

// `json` is stored as it is. `cited` are entries that the caller has just found.
MUST_USE bool handoff_save(struct store *store, const struct caller *caller, const char *id, const char *json,
                           const struct trace_listing *cited, struct error *err);

MUST_USE const char *handoff_read(struct store *store, const struct caller *caller, const char *id, struct arena *arena,
                                  struct error *err);
