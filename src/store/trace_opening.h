// From a source to a trace in memory: by its index if that is sound, and otherwise from its ETL files.
#pragma once

#include "store/derived.h"
#include "trace/trace.h"

struct opened_trace {
    struct trace *trace;
    struct unpacked unpacked;
    const char *unpacked_folder;
    ARRAY(const char *) manifest_folders;
    bool is_from_index;
    bool is_stable; // the file did not change meanwhile, so the trace is what the source's key stands for
};

// Takes over the source's file, and opens it anew if it has none.
MUST_USE bool trace_open(const struct store *store, struct arena *arena, struct trace_source *source,
                         const struct progress *progress, struct opened_trace *opened, struct error *err);

MUST_USE bool trace_save_index(const struct store *store, const char *key, const struct trace *trace,
                               const struct progress *progress, struct error *err);
