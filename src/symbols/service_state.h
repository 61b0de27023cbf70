// The inside of the symbol service, for the files of this layer.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "symbols/find/permits.h"
#include "symbols/service.h"

enum { LOOKUP_BUCKETS = 1024 };

// All are "" where there is no data folder.
struct symbol_folders {
    const char *store;     // what was uploaded
    const char *private;   // the same, in a folder for each user
    const char *cache;     // downloads
    const char *unpacked;  // compressed files of local folders
    const char *processed; // tables
    const char *failures;
    const char *source;
};

struct symbol_service {
    struct arena arena;
    struct symbol_settings settings;
    struct symbol_folders folders;
    struct symbol_entries path;
    struct permits permits;
    struct worker_pool *pool;
    atomic_bool is_stopping;
    atomic_uint failures_written;
    atomic_int_least64_t cache_slack; // bytes that may be cached before the caches are measured again

    pthread_mutex_t lock; // for all below
    pthread_cond_t lookup_ended, turn_ended;
    struct caller_path *caller_paths;
    struct server_queue *server_queues;
    struct lookup *lookups[LOOKUP_BUCKETS];
    uint64_t lookup_clock;
};

// The caller's own path, or else the server's. Empty, with the arena's `failed` set, when memory runs out.
struct symbol_entries symbol_service_entries(struct arena *arena, const struct symbol_context *context);
