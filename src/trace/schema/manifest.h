// Instrumentation manifests, whether from a .man file or logged by an EventSource.
#pragma once

#include "base/error.h"
#include "trace/event_tables.h"
#include "trace/schema/schema_set.h"
#include "trace/schema_tables.h"

enum { MANIFEST_MAX_SIZE = 32 << 20, MANIFEST_OPCODE = 0xFE };

static inline bool is_manifest_chunk(const struct event_identity *identity) {
    return identity->format == FORMAT_MANIFEST && identity->id == MANIFEST_EVENT_ID &&
           identity->opcode == MANIFEST_OPCODE;
}

// Adds the providers whose GUID_KEY is in `wanted`, or all if that is NULL. One that does not parse adds nothing.
MUST_USE bool manifest_read(struct bytes xml, const struct map *wanted, struct schema_set *set, struct error *err);
