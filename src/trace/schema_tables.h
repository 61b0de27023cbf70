// The descriptions of events that the trace itself carries, as their bytes. trace/schema/catalog.h reads them.
#pragma once

#include "base/guid.h"
#include "trace/table.h"

enum { MANIFEST_EVENT_ID = 0xFFFE };

// The manifest that an EventSource logged in one process.
struct logged_manifest {
    struct guid provider;
    uint32_t process;
    text_id xml; // 0 if no complete run of its chunks was recorded
};

#define SCHEMA_TABLES(X)                        \
    X(struct logged_manifest, logged_manifests) \
    X(text_id, merged_schemas)                  \
    X(text_id, merged_maps)
#define SCHEMA_DECODERS(X) X(schema_decoder)
