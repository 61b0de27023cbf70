// Naming a trace and getting it loaded.
//
// Loads run on the store's own threads, a few at a time and in turns between users, so they take no worker. Callers of
// one trace share one load. It stops when all of them have cancelled, but goes on after a wait that timed out.
#pragma once

#include "base/progress.h"
#include "store/caller.h"
#include "store/store.h"
#include "trace/trace.h"

// One caller's hold on a trace. Everything in it lasts until loaded_trace_release.
struct loaded_trace {
    const struct trace *trace;
    const char *reference; // names this trace for good: an upload's id, or a file's resolved path
    const char *name;      // the file's name
    bool is_upload;
    bool was_in_memory;
    const char *trace_file;      // the path of a file that is read in place; NULL for an upload
    const char *unpacked_folder; // holds, at any depth, its archive's PDBs, binaries and manifests; or NULL
    // Those of its subfolders that hold a manifest.
    const char *const *folders;
    size_t folder_count;
    // What was wrong with its archive, as sentences for the answer's warnings.
    const char *const *warnings;
    size_t warning_count;
};

struct load_wait {
    // Called on the waiting thread, at least once for each phase and a few times a second. Before the loader's phases
    // may come "waiting for other loads", "unpacking" (in bytes) and "opening the index".
    const struct progress *progress;
    int64_t deadline_ns; // by system_monotonic_ns; 0 waits to the end

    // Where the load stood when the wait ended.
    const char *phase;
    uint64_t done, total;
};

// `name` is a trace id, `tag:NAME`, a path that the caller may read, or failing those an upload's file name.
// It blocks, without keeping its worker. A passed deadline is ERROR_CODE_TIMED_OUT. `wait` may be NULL.
MUST_USE struct loaded_trace *store_load_trace(struct store *store, const struct caller *caller, const char *name,
                                               struct load_wait *wait, struct error *err);

// Takes NULL.
void loaded_trace_release(struct loaded_trace *loaded);

// Drops a trace from the cache. Those who hold it keep it until they are done.
MUST_USE bool store_unload_trace(struct store *store, const struct caller *caller, const char *name,
                                 bool *was_in_memory, struct error *err);

// Something derived from a trace that all its callers share, such as a cache of names. Its address is the key.
struct attachment_type {
    // Runs once, while other callers of this type wait. It may keep `trace` and the folders, but not `loaded`.
    void *(*create)(const struct loaded_trace *loaded, void *argument, struct error *err);
    // Runs before the trace is destroyed, on any thread, perhaps from inside a failing allocation.
    void (*destroy)(void *attachment);
};

// NULL if `create` failed; the next call then tries again.
MUST_USE void *loaded_trace_attachment(const struct loaded_trace *loaded, const struct attachment_type *type,
                                       void *argument, struct error *err);
