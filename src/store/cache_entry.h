// The inside of the trace cache, shared by its loaders, its index writer and those who wait.
//
// One lock guards the cache and every entry's changing fields. Nothing is allocated while it is held, because an
// allocation may take it to reclaim memory.
#pragma once

#include <stdatomic.h>

#include "store/loaded_trace.h"
#include "store/trace_cache.h"
#include "store/trace_opening.h"

enum { MAX_LOADERS = 17, MAX_PHASES = 16 };

enum entry_state { ENTRY_QUEUED, ENTRY_LOADING, ENTRY_READY, ENTRY_FAILED };

struct phase {
    const char *name;
    uint64_t done, total;
};

struct attachment {
    struct attachment *next;
    const struct attachment_type *type;
    pthread_mutex_t lock;
    void *value;
};

struct cache_entry {
    struct cache_entry *next; // in the order of arrival
    struct arena arena;
    struct trace_source source;
    char owner[USER_NAME_SIZE]; // who asked first

    enum entry_state state;
    unsigned references; // of callers, a loader and the index writer
    unsigned waiters;
    bool is_wanted_later; // a wait timed out
    bool is_retired;      // no new caller finds it, and it goes with its last reference
    bool is_deleted;
    bool needs_index;
    bool must_load_alone; // it ran out of memory beside other work
    bool had_company;
    int64_t used_ns;    // when it was last asked for or released
    int64_t changed_ns; // when it came to its state
    atomic_bool is_cancelled;

    struct phase phases[MAX_PHASES];
    size_t phase_count;
    struct error failure;

    // These belong to the loader until the entry is ready.
    struct arena contents;
    struct opened_trace opened;

    struct attachment *attachments;
};

struct trace_cache {
    struct store *store;
    pthread_mutex_t lock;
    pthread_cond_t load_changed; // for waiters
    pthread_cond_t work_changed; // for loaders and the index writer
    struct cache_entry *entries;
    struct store_metrics counters;
    bool is_stopping;
    unsigned loader_count;
    pthread_t loaders[MAX_LOADERS];
    bool has_index_writer;
    pthread_t index_writer;
};

// A queued entry with a copy of the source, but not yet its file.
struct cache_entry *cache_entry_create(const struct trace_source *source, const char *owner);
void cache_entry_destroy(struct trace_cache *cache, struct cache_entry *entry);

// Releases the lock, and then destroys the entries that are retired or beyond the cache's size.
void cache_unlock_and_tidy(struct trace_cache *cache);

// These are called with the lock held.

// Makes sure that a thread will look at the queue. False if there is none and none can be started.
MUST_USE bool load_queue_wake(struct trace_cache *cache);
void index_writer_wake(struct trace_cache *cache);
// Stops the entry's load, and retires it.
void load_cancel(struct cache_entry *entry);
