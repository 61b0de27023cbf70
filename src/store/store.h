// The data folder, the trace roots and the traces in memory. Every function of this layer is safe on any thread, and
// several processes may use one data folder at once.
#pragma once

#include "base/error.h"

// Zero is a usable value for each.
struct store_options {
    const char *data_dir; // made when first needed. With NULL, only files can be named and no archive opened
    const char *const *trace_roots;
    size_t trace_root_count;
    unsigned workers;    // threads for one load; 0 is one for each processor
    unsigned cache_size; // loaded traces; 0 is STORE_DEFAULT_CACHE_SIZE

    // 0 is no limit.
    uint64_t max_upload;
    uint64_t user_quota; // stored bytes of one user
    uint64_t retention_size;
    unsigned retention_days;
    unsigned requests_per_minute; // of one user

    // Opens the catalog at once, clears what a crash left behind, keeps the audit log and applies retention.
    bool is_server;
    // Indexes are used, but not written.
    bool skips_index_writing;
};

enum { STORE_DEFAULT_CACHE_SIZE = 8 };

#define STORE_CATALOG_NAME "catalog.sqlite" // in the data folder

struct store;

struct store_metrics {
    uint64_t loaded_traces, running_loads, waiting_loads;
    uint64_t loads, failed_loads, index_loads, cache_hits; // since the start
    uint64_t stored_traces, stored_bytes;
};

// Copies the options. Unless `is_server` it touches nothing but the roots.
MUST_USE struct store *store_open(const struct store_options *options, struct error *err);

// Cancels loads, and finishes the indexes being written. No trace, upload or export may still be held.
void store_close(struct store *store);

const struct store_options *store_get_options(const struct store *store);
struct store_metrics store_get_metrics(struct store *store);
