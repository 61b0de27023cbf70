#include "tools/call_events.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/memory.h"
#include "trace/schema/manifest_files.h"

// A call that is under way may still hold an earlier catalog, so all last as long as the trace.
struct catalog_version {
    struct event_catalog *catalog;
    uint64_t stamp; // of the server's manifest folders
    struct catalog_version *earlier;
};

struct catalogs {
    pthread_mutex_t lock;
    struct catalog_version *latest;
};

static void *create_catalogs(UNUSED const struct loaded_trace *loaded, UNUSED void *argument, struct error *err) {
    struct catalogs *catalogs = memory_alloc(sizeof *catalogs);
    if (!catalogs) {
        error_set_out_of_memory(err);
        return NULL;
    }
    pthread_mutex_init(&catalogs->lock, NULL);
    return catalogs;
}

static void destroy_catalogs(void *attachment) {
    struct catalogs *catalogs = attachment;
    while (catalogs->latest) {
        struct catalog_version *version = catalogs->latest;
        catalogs->latest = version->earlier;
        event_catalog_destroy(version->catalog);
        memory_free(version);
    }
    pthread_mutex_destroy(&catalogs->lock);
    memory_free(catalogs);
}

// Manifests that came with the trace win over the server's.
static struct event_catalog *build_catalog(struct call *call, const struct loaded_trace *loaded) {
    const struct schema_library *server = call->services->schemas;
    ARRAY(const char *) folders = {0};
    for (size_t i = 0; i < loaded->folder_count; i++) {
        ARRAY_PUSH(call->arena, &folders, loaded->folders[i]);
    }
    for (size_t i = 0; server && i < server->folder_count; i++) {
        ARRAY_PUSH(call->arena, &folders, server->folders[i]);
    }
    struct schema_library library = {folders.items, folders.count};
    return call->arena->failed ? NULL : event_catalog_create(loaded->trace, &library);
}

static const struct event_catalog *current_catalog(struct call *call, const struct loaded_trace *loaded,
                                                   struct catalogs *catalogs) {
    const struct catalog_version *latest = catalogs->latest;
    if (latest && !latest->catalog->uses_manifest_files) {
        return latest->catalog;
    }
    uint64_t stamp = manifest_files_stamp(call->arena, call->services->schemas);
    if (latest && latest->stamp == stamp) {
        return latest->catalog;
    }
    struct catalog_version *version = memory_alloc(sizeof *version);
    struct event_catalog *catalog = version ? build_catalog(call, loaded) : NULL;
    if (!catalog) {
        memory_free(version);
        return NULL;
    }
    *version = (struct catalog_version){catalog, stamp, catalogs->latest};
    catalogs->latest = version;
    return catalog;
}

const struct event_catalog *call_event_catalog(struct call *call, const struct loaded_trace *loaded) {
    enum { PROBLEMS_SHOWN = 3 };
    static const struct attachment_type type = {create_catalogs, destroy_catalogs};
    struct catalogs *catalogs = loaded_trace_attachment(loaded, &type, NULL, call->err);
    if (!catalogs) {
        return NULL;
    }
    pthread_mutex_lock(&catalogs->lock);
    const struct event_catalog *catalog = current_catalog(call, loaded, catalogs);
    pthread_mutex_unlock(&catalogs->lock);
    if (!catalog) {
        error_set_out_of_memory(call->err);
        return NULL;
    }
    struct text problems = {.arena = call->arena};
    for (size_t i = 0; i < MIN(catalog->problems.count, PROBLEMS_SHOWN); i++) {
        text_format(&problems, " %s", catalog->problems.items[i]);
    }
    if (catalog->problems.count) {
        call_warn(call, "manifest_not_read",
                  "%zu of the manifests could not be used, so their events may lack names and fields.%s",
                  catalog->problems.count, text_chars(&problems));
    }
    return catalog;
}

void call_warn_of_missing_schema(struct call *call, const struct event_catalog *catalog, uint32_t kind,
                                 uint64_t count) {
    static const char *const advice[] = {
        [FORMAT_KERNEL] = "The layout of that kernel event is not known.",
        [FORMAT_CLASSIC] = "Only the MOF class registered on the recording machine describes a classic event.",
        [FORMAT_MANIFEST] = "To supply the schema, put the provider's manifest (.man) in the trace's archive or in the "
                            "server's --manifest-dir, or merge the trace where it was recorded (wpr -merge).",
        [FORMAT_WPP] = "The schema of a WPP message is in its program's TMF file or private PDB, which etwlens does "
                       "not read: format the trace with tracefmt from the Windows SDK.",
    };
    call_warn(
        call, "no_schema",
        "%" PRIu64
        " events have no schema, such as %s of %s, so their fields are unknown and rows show the payload in hex. %s",
        count, catalog->kinds[kind].name, catalog->kinds[kind].provider,
        advice[catalog->trace->kinds.items[kind].identity.format]);
}

void call_check_decoding(struct call *call, const struct event_decoder *decoder) {
    const struct decode_counts *counts = &decoder->counts;
    const struct kind_description *kinds = decoder->catalog->kinds;
    if (counts->without_schema) {
        call_warn_of_missing_schema(call, decoder->catalog, counts->kind_without_schema, counts->without_schema);
    }
    if (counts->short_payloads) {
        call_warn(call, "short_payload",
                  "%" PRIu64 " events are shorter than their schema, such as %s of %s, and have only the fields that "
                  "fit. The schema may be from another version of the provider.",
                  counts->short_payloads, kinds[counts->short_kind].name, kinds[counts->short_kind].provider);
    }
    if (counts->unreadable) {
        call_warn(call, "unreadable_field",
                  "%" PRIu64 " events, such as %s of %s, have a field of an unknown type or beyond the limits of %d "
                  "fields and %d nested structures. They have only the fields before it.",
                  counts->unreadable, kinds[counts->unreadable_kind].name, kinds[counts->unreadable_kind].provider,
                  SCHEMA_MAX_FIELDS, SCHEMA_MAX_DEPTH);
    }
    if (counts->newer_versions) {
        call_warn(call, "newer_event_version",
                  "%" PRIu64 " events, such as %s of %s, are newer than any known layout and were read with the last "
                  "one. Their fields are right only if the new version just added to its end.",
                  counts->newer_versions, kinds[counts->newer_kind].name, kinds[counts->newer_kind].provider);
    }
}
