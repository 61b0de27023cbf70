// Decides which load runs when, and runs it.
#include "store/cache_entry.h"

#include "base/byte_size.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/timed_wait.h"

enum {
    SMALL_FILE_SIZE = 16 << 20, // one loader is kept for these, so that they never wait for large ones
    READER_SIZE = 24 << 20,     // what a load takes whatever its file, roughly
    QUEUE_POLL_MS = 50,
    LOADER_STACK_SIZE = 8 << 20,
};

// How long a load that needs all the memory waits for calls on other traces to end.
#define MAX_WAIT_FOR_CALLS_NS (INT64_C(30) * 1000000000)

struct load {
    struct trace_cache *cache;
    struct cache_entry *entry;
    uint64_t etl_size;
    double share_read;
};

static unsigned large_load_limit(const struct trace_cache *cache) {
    return MIN(MAX_LOADERS - 1, MAX(2, cache->store->options.workers / 2));
}

static unsigned count_loading(const struct trace_cache *cache, const char *owner) {
    unsigned count = 0;
    for (const struct cache_entry *entry = cache->entries; entry; entry = entry->next) {
        count += entry->state == ENTRY_LOADING && (!owner || strcmp(entry->owner, owner) == 0);
    }
    return count;
}

static bool others_hold_memory(const struct trace_cache *cache) {
    for (const struct cache_entry *entry = cache->entries; entry; entry = entry->next) {
        if (entry->state == ENTRY_READY && entry->references) {
            return true;
        }
    }
    return false;
}

static bool is_large(const struct cache_entry *entry) {
    return entry->source.info.size > SMALL_FILE_SIZE;
}

// The earliest of the user with the fewest running. One that must load alone holds back all others until it is done.
static struct cache_entry *next_to_load(const struct trace_cache *cache) {
    unsigned large = 0;
    uint64_t expected_memory = 0; // tables are seldom larger than their file
    for (struct cache_entry *entry = cache->entries; entry; entry = entry->next) {
        if (entry->must_load_alone && entry->state <= ENTRY_LOADING) {
            bool has_waited = system_monotonic_ns() - entry->changed_ns > MAX_WAIT_FOR_CALLS_NS;
            return !count_loading(cache, NULL) && (has_waited || !others_hold_memory(cache)) ? entry : NULL;
        }
        large += entry->state == ENTRY_LOADING && is_large(entry);
        expected_memory += entry->state == ENTRY_LOADING ? entry->source.info.size : 0;
    }
    struct cache_entry *best = NULL;
    unsigned fewest = UINT32_MAX;
    for (struct cache_entry *entry = cache->entries; entry && fewest; entry = entry->next) {
        bool fits = !memory_limit() || !large || expected_memory + entry->source.info.size <= memory_limit();
        if (entry->state != ENTRY_QUEUED || (is_large(entry) && (large == large_load_limit(cache) || !fits))) {
            continue;
        }
        unsigned running = count_loading(cache, entry->owner);
        best = running < fewest ? entry : best;
        fewest = MIN(running, fewest);
    }
    return best;
}

static void report_progress(void *context, const char *phase, uint64_t done, uint64_t total) {
    struct load *load = context;
    struct cache_entry *entry = load->entry;
    if (strcmp(phase, "reading") == 0 && total) {
        load->etl_size = total;
        load->share_read = (double)done / (double)total;
    }
    pthread_mutex_lock(&load->cache->lock);
    size_t count = entry->phase_count;
    if (count < MAX_PHASES && (!count || strcmp(entry->phases[count - 1].name, phase) != 0)) {
        entry->phase_count++;
        pthread_cond_broadcast(&load->cache->load_changed);
    }
    entry->phases[entry->phase_count - 1] = (struct phase){phase, done, total};
    pthread_mutex_unlock(&load->cache->lock);
}

static bool is_cancelled(void *context) {
    return ((struct load *)context)->entry->is_cancelled;
}

// What was read so far took all that there was. Early on that is mostly the reader's own buffers, and the file's size
// is the better guide. It errs high: a trace of small events with no stacks needs three times its size.
static void explain_lack_of_memory(const struct load *load, struct error *err) {
    size_t limit = memory_limit();
    if (!limit) {
        return;
    }
    double available = (double)(limit - MIN(limit, memory_in_use()));
    double to_read_all =
        load->share_read > 0.25 ? available / load->share_read : 2.0 * (double)load->etl_size + READER_SIZE;
    uint64_t needed = (uint64_t)(1.5 * MAX(to_read_all, (double)limit));
    *err = (struct error){0};
    (void)FAIL(err, ERROR_CODE_OUT_OF_MEMORY, "Raise --memory-limit, or record a shorter trace.",
               "Loading %s needs about %s of memory, and the limit is %s.", load->entry->source.name,
               byte_size_text(needed).chars, byte_size_text(limit).chars);
}

static void set_state(struct trace_cache *cache, struct cache_entry *entry, enum entry_state state) {
    entry->state = state;
    entry->changed_ns = system_monotonic_ns();
    pthread_cond_broadcast(&cache->load_changed);
    pthread_cond_broadcast(&cache->work_changed);
}

static void accept_trace(struct trace_cache *cache, struct cache_entry *entry) {
    const struct store_options *options = &cache->store->options;
    cache->counters.loads++;
    cache->counters.index_loads += entry->opened.is_from_index;
    entry->used_ns = system_monotonic_ns();
    entry->needs_index = options->data_dir && !options->skips_index_writing && !cache->is_stopping &&
                         !entry->opened.is_from_index && entry->opened.is_stable;
    if (entry->needs_index) {
        index_writer_wake(cache);
    }
    set_state(cache, entry, ENTRY_READY);
}

static void accept_failure(const struct load *load, const struct error *err) {
    struct trace_cache *cache = load->cache;
    struct cache_entry *entry = load->entry;
    if (err->code == ERROR_CODE_OUT_OF_MEMORY && !entry->must_load_alone && !entry->is_cancelled &&
        (entry->had_company || others_hold_memory(cache))) {
        entry->must_load_alone = true;
        set_state(cache, entry, ENTRY_QUEUED);
        return;
    }
    entry->failure = *err;
    if (err->code == ERROR_CODE_OUT_OF_MEMORY) {
        explain_lack_of_memory(load, &entry->failure);
    }
    cache->counters.failed_loads += !entry->is_cancelled;
    set_state(cache, entry, ENTRY_FAILED);
}

// Called with the lock held, and returns without it.
static void run_load(struct trace_cache *cache, struct cache_entry *entry) {
    bool is_alone = !count_loading(cache, NULL);
    entry->state = ENTRY_LOADING;
    entry->references++;
    for (struct cache_entry *other = cache->entries; other && !is_alone; other = other->next) {
        other->had_company |= other->state == ENTRY_LOADING;
    }
    pthread_mutex_unlock(&cache->lock);

    struct load load = {.cache = cache, .entry = entry, .etl_size = entry->source.info.size};
    struct progress progress = {report_progress, is_cancelled, &load};
    struct error err = {0};
    bool loaded = trace_open(cache->store, &entry->contents, &entry->source, &progress, &entry->opened, &err);
    log_event(LOG_LEVEL_INFO, loaded ? "trace loaded" : "trace not loaded", "trace", entry->source.reference, "error",
              loaded ? NULL : err.cause, NULL);
    if (!loaded) {
        arena_deinit(&entry->contents);
        entry->contents = (struct arena){0};
    }

    pthread_mutex_lock(&cache->lock);
    entry->references--;
    if (loaded) {
        accept_trace(cache, entry);
    } else {
        accept_failure(&load, &err);
    }
    cache_unlock_and_tidy(cache);
}

static size_t count_unfinished(const struct trace_cache *cache) {
    size_t count = 0;
    for (const struct cache_entry *entry = cache->entries; entry; entry = entry->next) {
        count += entry->state <= ENTRY_LOADING;
    }
    return count;
}

static void *run_loader(void *context) {
    struct trace_cache *cache = context;
    pthread_mutex_lock(&cache->lock);
    while (!cache->is_stopping) {
        struct cache_entry *entry = next_to_load(cache);
        if (entry) {
            run_load(cache, entry);
            pthread_mutex_lock(&cache->lock);
        } else if (count_unfinished(cache) > count_loading(cache, NULL)) {
            cond_wait_ms(&cache->work_changed, &cache->lock, QUEUE_POLL_MS);
        } else {
            pthread_cond_wait(&cache->work_changed, &cache->lock);
        }
    }
    pthread_mutex_unlock(&cache->lock);
    return NULL;
}

bool load_queue_wake(struct trace_cache *cache) {
    if (cache->loader_count < MIN(count_unfinished(cache), large_load_limit(cache) + 1)) {
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, LOADER_STACK_SIZE);
        cache->loader_count +=
            pthread_create(&cache->loaders[cache->loader_count], &attributes, run_loader, cache) == 0;
        pthread_attr_destroy(&attributes);
    }
    pthread_cond_broadcast(&cache->work_changed);
    return cache->loader_count > 0;
}

void load_cancel(struct cache_entry *entry) {
    entry->is_cancelled = true;
    entry->is_retired = true;
    if (entry->state == ENTRY_QUEUED) {
        entry->state = ENTRY_FAILED;
        (void)FAIL(&entry->failure, ERROR_CODE_CANCELLED, "Call again to start it anew.", "The load was cancelled.");
    }
}
