// Writes the indexes of freshly loaded traces, one at a time. A server lets their first answer out before.
#include "store/cache_entry.h"

#include "base/log.h"
#include "base/timed_wait.h"
#include "store/retention.h"

enum { QUIET_MS = 100, MAX_DELAY_MS = 3000 };

static bool is_cancelled(void *context) {
    return ((struct cache_entry *)context)->is_cancelled;
}

static struct cache_entry *next_to_index(const struct trace_cache *cache, bool *has_more) {
    int64_t now_ns = system_monotonic_ns();
    *has_more = false;
    for (struct cache_entry *entry = cache->entries; entry; entry = entry->next) {
        if (!entry->needs_index || entry->is_retired) {
            continue;
        }
        bool is_quiet = !entry->references && (now_ns - entry->used_ns) / 1000000 >= QUIET_MS;
        bool may_end_soon = cache->is_stopping || !cache->store->options.is_server;
        if (is_quiet || may_end_soon || (now_ns - entry->changed_ns) / 1000000 >= MAX_DELAY_MS) {
            return entry;
        }
        *has_more = true;
    }
    return NULL;
}

static void write_index(struct trace_cache *cache, struct cache_entry *entry) {
    struct progress progress = {.is_cancelled = is_cancelled, .context = entry};
    struct error err = {0};
    if (trace_save_index(cache->store, entry->source.key, entry->opened.trace, &progress, &err)) {
        log_event(LOG_LEVEL_INFO, "index written", "trace", entry->source.reference, NULL);
    } else if (!entry->is_cancelled) {
        log_event(cache->store->options.is_server ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO, "index not written", "trace",
                  entry->source.reference, "error", err.cause, NULL);
    }
    retention_apply(cache->store, entry->source.reference);
}

static void *run_index_writer(void *context) {
    struct trace_cache *cache = context;
    pthread_mutex_lock(&cache->lock);
    for (;;) {
        bool has_more;
        struct cache_entry *entry = next_to_index(cache, &has_more);
        if (entry) {
            entry->needs_index = false;
            entry->references++;
            pthread_mutex_unlock(&cache->lock);
            write_index(cache, entry);
            pthread_mutex_lock(&cache->lock);
            entry->references--;
            cache_unlock_and_tidy(cache);
            pthread_mutex_lock(&cache->lock);
        } else if (cache->is_stopping) {
            break;
        } else if (has_more) {
            cond_wait_ms(&cache->work_changed, &cache->lock, QUIET_MS / 2);
        } else {
            pthread_cond_wait(&cache->work_changed, &cache->lock);
        }
    }
    pthread_mutex_unlock(&cache->lock);
    return NULL;
}

void index_writer_wake(struct trace_cache *cache) {
    cache->has_index_writer =
        cache->has_index_writer || pthread_create(&cache->index_writer, NULL, run_index_writer, cache) == 0;
    pthread_cond_broadcast(&cache->work_changed);
}
