#include "store/loaded_trace.h"

#include "base/memory.h"
#include "base/timed_wait.h"
#include "base/worker_pool.h"
#include "store/audit.h"
#include "store/cache_entry.h"
#include "store/usage.h"

enum { REPORT_INTERVAL_MS = 50, MAX_UNFINISHED_LOADS_PER_USER = 64 };

static const struct phase queued_phase = {.name = "waiting for other loads"};

struct hold {
    struct loaded_trace loaded;
    struct trace_cache *cache;
    struct cache_entry *entry;
};

// The name is part of an entry, since errors cite it and one user's name for an upload may be private.
static struct cache_entry *find_entry(const struct trace_cache *cache, const struct trace_source *source) {
    for (struct cache_entry *entry = cache->entries; entry; entry = entry->next) {
        if (!entry->is_retired && strcmp(entry->source.key, source->key) == 0 &&
            strcmp(entry->source.name, source->name) == 0) {
            return entry;
        }
    }
    return NULL;
}

static bool enqueue(struct trace_cache *cache, struct cache_entry *newcomer, struct error *err) {
    unsigned unfinished = 0;
    struct cache_entry **link = &cache->entries;
    for (; *link; link = &(*link)->next) {
        struct cache_entry *entry = *link;
        bool is_outdated = strcmp(entry->source.reference, newcomer->source.reference) == 0 &&
                           strcmp(entry->source.key, newcomer->source.key) != 0;
        if (is_outdated && (entry->state == ENTRY_READY || entry->waiters)) {
            entry->is_retired = true;
        } else if (is_outdated) {
            load_cancel(entry);
        }
        unfinished += entry->state <= ENTRY_LOADING && strcmp(entry->owner, newcomer->owner) == 0;
    }
    *link = newcomer;
    newcomer->changed_ns = system_monotonic_ns();
    if (unfinished >= MAX_UNFINISHED_LOADS_PER_USER) {
        (void)FAIL(err, ERROR_CODE_RATE_LIMITED, "Wait for one to finish, or stop one with unload_trace.",
                   "You have %u traces waiting to be loaded, which is the limit for one user.", unfinished);
    } else if (!load_queue_wake(cache)) {
        (void)FAIL(err, ERROR_CODE_UNAVAILABLE, "Try again shortly.", "No thread could be started for the load.");
    } else {
        return true;
    }
    load_cancel(newcomer);
    return false;
}

// A file that is still being recorded has a new key at each call, and a caller whose wait timed out must get an answer.
static struct cache_entry *find_awaited_entry(const struct trace_cache *cache, const struct trace_source *source) {
    for (struct cache_entry *entry = cache->entries; entry; entry = entry->next) {
        if (!entry->is_retired && entry->is_wanted_later && !source->is_upload && !source->is_archive &&
            strcmp(entry->source.reference, source->reference) == 0 && entry->source.info.id == source->info.id &&
            entry->source.info.size < source->info.size &&
            (entry->state <= ENTRY_LOADING ||
             (entry->state == ENTRY_READY && entry->opened.trace->health.is_unfinished))) {
            return entry;
        }
    }
    return NULL;
}

// Takes a reference, counts a waiter, and starts the load if there is none. A new entry takes the source's file.
static struct cache_entry *join(struct trace_cache *cache, const struct caller *caller, struct trace_source *source,
                                bool *was_loaded, struct error *err) {
    struct cache_entry *newcomer = NULL;
    pthread_mutex_lock(&cache->lock);
    struct cache_entry *entry = find_entry(cache, source);
    entry = entry ? entry : find_awaited_entry(cache, source);
    if (!entry) {
        pthread_mutex_unlock(&cache->lock);
        newcomer = cache_entry_create(source, caller->name);
        if (!newcomer) {
            error_set_out_of_memory(err);
            return NULL;
        }
        pthread_mutex_lock(&cache->lock);
        entry = find_entry(cache, source);
    }
    if (!entry) {
        newcomer->source.file = source->file;
        source->file = NULL;
        entry = enqueue(cache, newcomer, err) ? newcomer : NULL;
        newcomer = NULL;
    }
    if (entry) {
        entry->references++;
        entry->waiters++;
        entry->used_ns = system_monotonic_ns();
        *was_loaded = entry->state == ENTRY_READY;
        cache->counters.cache_hits += *was_loaded;
    }
    cache_unlock_and_tidy(cache);
    if (newcomer) {
        cache_entry_destroy(cache, newcomer);
    }
    return entry;
}

static void report(struct load_wait *wait, const struct phase *phase) {
    wait->phase = phase->name;
    wait->done = phase->done;
    wait->total = phase->total;
    if (wait->progress && wait->progress->report) {
        wait->progress->report(wait->progress->context, phase->name, phase->done, phase->total);
    }
}

// Replays every phase, however quickly it passed. False if the wait ended before the load did.
static bool follow_load(struct trace_cache *cache, struct cache_entry *entry, struct load_wait *wait,
                        struct error *err) {
    size_t seen = 0;
    for (bool is_first = true;; is_first = false) {
        struct phase phases[MAX_PHASES];
        int64_t left_ms = wait->deadline_ns ? (wait->deadline_ns - system_monotonic_ns()) / 1000000 : INT64_MAX;
        pthread_mutex_lock(&cache->lock);
        if (entry->state <= ENTRY_LOADING && entry->phase_count == seen && left_ms > 0) {
            cond_wait_ms(&cache->load_changed, &cache->lock, MIN(left_ms, REPORT_INTERVAL_MS));
        }
        enum entry_state state = entry->state;
        size_t count = entry->phase_count;
        memcpy(phases, entry->phases, sizeof phases);
        pthread_mutex_unlock(&cache->lock);

        for (size_t i = seen ? seen - 1 : 0; i < count; i++) {
            report(wait, &phases[i]);
        }
        seen = count;
        if (state == ENTRY_QUEUED && !is_first) {
            report(wait, &queued_phase);
        }
        if (state > ENTRY_LOADING) {
            return true;
        }
        if (progress_is_cancelled(wait->progress)) {
            return FAIL(err, ERROR_CODE_CANCELLED, "Call again to start it anew.", "The call was cancelled.");
        }
        if (left_ms <= 0) {
            return FAIL(err, ERROR_CODE_TIMED_OUT, "Call again; the load goes on.", "%s is still loading.",
                        entry->source.name);
        }
    }
}

// Stops being a waiter, and keeps the reference only if the trace is there.
static bool leave(struct trace_cache *cache, struct cache_entry *entry, bool has_ended, struct error *err) {
    pthread_mutex_lock(&cache->lock);
    entry->waiters--;
    bool is_ready = has_ended && entry->state == ENTRY_READY;
    if (is_ready) {
        entry->is_wanted_later = false;
    } else if (has_ended && entry->is_deleted) {
        (void)FAIL(err, ERROR_CODE_NOT_FOUND, "Upload it again.", "%s was deleted while it loaded.",
                   entry->source.name);
    } else if (has_ended) {
        *err = entry->failure;
        entry->is_retired = true;
    } else if (err->code == ERROR_CODE_TIMED_OUT) {
        entry->is_wanted_later = true;
    } else if (!entry->waiters && !entry->is_wanted_later && entry->state != ENTRY_READY) {
        load_cancel(entry);
    }
    entry->references -= !is_ready;
    cache_unlock_and_tidy(cache);
    return is_ready;
}

static bool hold_source(struct trace_cache *cache, const struct caller *caller, struct trace_source *source,
                        struct load_wait *wait, struct hold *hold, struct error *err) {
    bool was_loaded = false;
    struct cache_entry *entry = join(cache, caller, source, &was_loaded, err);
    file_close(source->file);
    if (!entry) {
        return false;
    }
    bool has_ended = was_loaded;
    if (!was_loaded) {
        wait->phase = queued_phase.name;
        wait->done = wait->total = 0;
        worker_begin_wait();
        has_ended = follow_load(cache, entry, wait, err);
        worker_end_wait();
    }
    if (!leave(cache, entry, has_ended, err)) {
        return false;
    }
    const struct opened_trace *opened = &entry->opened;
    hold->cache = cache;
    hold->entry = entry;
    hold->loaded = (struct loaded_trace){
        .trace = opened->trace,
        .reference = entry->source.reference,
        .name = entry->source.name,
        .is_upload = entry->source.is_upload,
        .was_in_memory = was_loaded,
        .trace_file = entry->source.is_upload ? NULL : entry->source.path,
        .unpacked_folder = opened->unpacked_folder,
        .folders = opened->manifest_folders.items,
        .folder_count = opened->manifest_folders.count,
        .warnings = opened->unpacked.warnings.items,
        .warning_count = opened->unpacked.warnings.count,
    };
    return true;
}

struct loaded_trace *store_load_trace(struct store *store, const struct caller *caller, const char *name,
                                      struct load_wait *wait, struct error *err) {
    struct arena arena = {0};
    struct trace_entry located;
    struct trace_source source;
    struct hold *hold = memory_alloc(sizeof *hold);
    bool held = (hold || fail_out_of_memory(err)) && trace_locate(store, caller, name, &arena, &located, err) &&
                trace_source_open(store, &located, &arena, &source, err);
    if (held) {
        usage_note(store, source.reference);
        audit_record(store, caller, "read", "trace", source.reference, NULL);
        held = hold_source(store->cache, caller, &source, wait ? wait : &(struct load_wait){0}, hold, err);
    }
    arena_deinit(&arena);
    if (!held) {
        memory_free(hold);
        return NULL;
    }
    return &hold->loaded;
}

void loaded_trace_release(struct loaded_trace *loaded) {
    if (!loaded) {
        return;
    }
    struct hold *hold = (struct hold *)loaded;
    pthread_mutex_lock(&hold->cache->lock);
    hold->entry->references--;
    hold->entry->used_ns = system_monotonic_ns();
    cache_unlock_and_tidy(hold->cache);
    memory_free(hold);
}

bool store_unload_trace(struct store *store, const struct caller *caller, const char *name, bool *was_in_memory,
                        struct error *err) {
    struct arena arena = {0};
    struct trace_entry located;
    bool found = trace_locate(store, caller, name, &arena, &located, err);
    *was_in_memory = found && trace_cache_drop(store->cache, located.reference, false);
    arena_deinit(&arena);
    return found;
}

static struct attachment *find_attachment(const struct hold *hold, const struct attachment_type *type) {
    struct attachment *spare = memory_alloc(sizeof *spare);
    pthread_mutex_lock(&hold->cache->lock);
    struct attachment *attachment = hold->entry->attachments;
    while (attachment && attachment->type != type) {
        attachment = attachment->next;
    }
    if (!attachment && spare) {
        *spare = (struct attachment){.next = hold->entry->attachments, .type = type};
        pthread_mutex_init(&spare->lock, NULL);
        hold->entry->attachments = attachment = spare;
        spare = NULL;
    }
    pthread_mutex_unlock(&hold->cache->lock);
    memory_free(spare);
    return attachment;
}

void *loaded_trace_attachment(const struct loaded_trace *loaded, const struct attachment_type *type, void *argument,
                              struct error *err) {
    struct attachment *attachment = find_attachment((const struct hold *)loaded, type);
    if (!attachment) {
        error_set_out_of_memory(err);
        return NULL;
    }
    pthread_mutex_lock(&attachment->lock);
    attachment->value = attachment->value ? attachment->value : type->create(loaded, argument, err);
    void *value = attachment->value;
    pthread_mutex_unlock(&attachment->lock);
    return value;
}
