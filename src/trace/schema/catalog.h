// The name and the schema of each kind of event in a trace. It is immutable, so threads may share it.
#pragma once

#include "base/map.h"
#include "trace/schema/schema.h"
#include "trace/trace.h"

enum schema_origin {
    ORIGIN_NONE,
    ORIGIN_BUILT_IN,
    ORIGIN_TRACE_LOGGING,
    ORIGIN_EVENT_SOURCE, // a manifest logged in the trace
    ORIGIN_MERGE,
    ORIGIN_MANIFEST_FILE,
};

struct kind_description {
    const char *provider;              // "Windows Kernel"; the GUID if nothing names it
    const char *name;                  // "GC/Start"; "EventID(7)" if nothing names it
    const char *task;                  // the name without its opcode
    const struct event_schema *schema; // or NULL
    // Kinds that differ only in version, level, keywords or pointer size have the same provider and name, and so the
    // same number: that of the first such kind.
    uint32_t name_number;
    enum schema_origin origin;
    bool is_newer_version; // than the built-in layout that is used for it
    bool is_mark;          // its first text field is a label that someone wrote
};

struct schema_set;

struct event_catalog {
    const struct trace *trace;
    const struct kind_description *kinds; // by row of the trace's `kinds`
    ARRAY(const char *) problems;         // a sentence for each manifest that could not be read
    bool uses_manifest_files;             // some kind has no schema but from a file, or none at all

    struct arena arena;
    ARRAY(struct schema_set *) logged_sets;
    struct map logged_providers; // a GUID to the first of its sets, numbered from 1
    struct map logged_set_of;    // that number and a process to the set that the process logged
};

// Folders that hold instrumentation manifests.
struct schema_library {
    const char *const *folders;
    size_t folder_count;
};

// Earlier folders win. A manifest that cannot be read is no failure. NULL when memory runs out.
MUST_USE struct event_catalog *event_catalog_create(const struct trace *trace, const struct schema_library *library);
void event_catalog_destroy(struct event_catalog *catalog);

// Its kind's schema, unless its process logged another version of the provider's manifest.
const struct event_schema *event_catalog_schema(const struct event_catalog *catalog, const struct event *event);

// Whether an event of the kind may have the field, by its schema or by the manifest that any process logged.
bool event_catalog_has_field(const struct event_catalog *catalog, size_t kind, const char *path);

// The number that people know an event by: for the kernel's, the opcode.
static inline unsigned event_public_id(const struct event_identity *identity) {
    return identity->format == FORMAT_KERNEL ? identity->opcode : identity->id;
}

// "traceLogging", "none" and so on.
const char *schema_origin_name(enum schema_origin origin);
