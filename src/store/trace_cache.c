#include "store/cache_entry.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/platform/system.h"

// How long a failure is kept for a caller whose wait had timed out.
#define FAILURE_LIFETIME_NS (INT64_C(600) * 1000000000)

struct cache_entry *cache_entry_create(const struct trace_source *source, const char *owner) {
    struct cache_entry *entry = memory_alloc(sizeof *entry);
    if (!entry) {
        return NULL;
    }
    entry->source = *source;
    entry->source.file = NULL;
    entry->source.reference = arena_string(&entry->arena, source->reference);
    entry->source.name = arena_string(&entry->arena, source->name);
    entry->source.path = arena_string(&entry->arena, source->path);
    (void)snprintf(entry->owner, sizeof entry->owner, "%s", owner);
    if (entry->arena.failed) {
        arena_deinit(&entry->arena);
        memory_free(entry);
        return NULL;
    }
    return entry;
}

void cache_entry_destroy(struct trace_cache *cache, struct cache_entry *entry) {
    while (entry->attachments) {
        struct attachment *attachment = entry->attachments;
        entry->attachments = attachment->next;
        if (attachment->value) {
            attachment->type->destroy(attachment->value);
        }
        pthread_mutex_destroy(&attachment->lock);
        memory_free(attachment);
    }
    if (entry->opened.trace) {
        trace_destroy(entry->opened.trace);
    }
    file_close(entry->source.file);
    // Its load or its index may have been written after the delete.
    if (entry->is_deleted && !path_exists(entry->source.path)) {
        derived_remove(cache->store, entry->source.key);
    }
    arena_deinit(&entry->contents);
    arena_deinit(&entry->arena);
    memory_free(entry);
}

static bool is_cached(const struct cache_entry *entry) {
    return entry->state == ENTRY_READY && !entry->is_retired;
}

static struct cache_entry *least_recently_used(const struct trace_cache *cache, bool only_idle, size_t *count) {
    struct cache_entry *oldest = NULL;
    *count = 0;
    for (struct cache_entry *entry = cache->entries; entry; entry = entry->next) {
        *count += is_cached(entry);
        if (is_cached(entry) && !(only_idle && entry->references) && (!oldest || entry->used_ns < oldest->used_ns)) {
            oldest = entry;
        }
    }
    return oldest;
}

static void unlink_entry(struct trace_cache *cache, const struct cache_entry *entry) {
    struct cache_entry **link = &cache->entries;
    while (*link != entry) {
        link = &(*link)->next;
    }
    *link = entry->next;
}

void cache_unlock_and_tidy(struct trace_cache *cache) {
    size_t count;
    for (struct cache_entry *oldest = least_recently_used(cache, false, &count);
         oldest && count > cache->store->options.cache_size; oldest = least_recently_used(cache, false, &count)) {
        oldest->is_retired = true;
    }
    int64_t now_ns = system_monotonic_ns();
    struct cache_entry *unwanted = NULL;
    for (struct cache_entry **link = &cache->entries; *link;) {
        struct cache_entry *entry = *link;
        bool is_stale = entry->state == ENTRY_FAILED && now_ns - entry->changed_ns > FAILURE_LIFETIME_NS;
        if ((entry->is_retired || is_stale) && !entry->references) {
            *link = entry->next;
            entry->next = unwanted;
            unwanted = entry;
        } else {
            link = &entry->next;
        }
    }
    pthread_mutex_unlock(&cache->lock);
    while (unwanted) {
        struct cache_entry *entry = unwanted;
        unwanted = entry->next;
        cache_entry_destroy(cache, entry);
    }
}

static bool reclaim_memory(void *context) {
    struct trace_cache *cache = context;
    size_t count;
    pthread_mutex_lock(&cache->lock);
    struct cache_entry *oldest = least_recently_used(cache, true, &count);
    if (oldest) {
        unlink_entry(cache, oldest);
    }
    pthread_mutex_unlock(&cache->lock);
    if (oldest) {
        cache_entry_destroy(cache, oldest);
    }
    return oldest != NULL;
}

struct trace_cache *trace_cache_create(struct store *store) {
    struct trace_cache *cache = memory_alloc(sizeof *cache);
    if (cache) {
        cache->store = store;
        pthread_mutex_init(&cache->lock, NULL);
        pthread_cond_init(&cache->load_changed, NULL);
        pthread_cond_init(&cache->work_changed, NULL);
        memory_set_reclaimer(reclaim_memory, cache);
    }
    return cache;
}

void trace_cache_destroy(struct trace_cache *cache) {
    if (!cache) {
        return;
    }
    pthread_mutex_lock(&cache->lock);
    cache->is_stopping = true;
    for (struct cache_entry *entry = cache->entries; entry; entry = entry->next) {
        if (entry->state != ENTRY_READY) {
            load_cancel(entry);
        }
    }
    pthread_cond_broadcast(&cache->work_changed);
    pthread_mutex_unlock(&cache->lock);
    for (unsigned i = 0; i < cache->loader_count; i++) {
        pthread_join(cache->loaders[i], NULL);
    }
    if (cache->has_index_writer) {
        pthread_join(cache->index_writer, NULL);
    }
    memory_set_reclaimer(NULL, NULL);
    while (cache->entries) {
        struct cache_entry *entry = cache->entries;
        cache->entries = entry->next;
        cache_entry_destroy(cache, entry);
    }
    pthread_cond_destroy(&cache->work_changed);
    pthread_cond_destroy(&cache->load_changed);
    pthread_mutex_destroy(&cache->lock);
    memory_free(cache);
}

bool trace_cache_holds(struct trace_cache *cache, const char *reference) {
    bool holds = false;
    pthread_mutex_lock(&cache->lock);
    for (const struct cache_entry *entry = cache->entries; entry && !holds; entry = entry->next) {
        holds = is_cached(entry) && strcmp(entry->source.reference, reference) == 0;
    }
    pthread_mutex_unlock(&cache->lock);
    return holds;
}

bool trace_cache_uses(struct trace_cache *cache, const char *key) {
    bool uses = false;
    pthread_mutex_lock(&cache->lock);
    for (const struct cache_entry *entry = cache->entries; entry && !uses; entry = entry->next) {
        uses = entry->state != ENTRY_FAILED && strcmp(entry->source.key, key) == 0;
    }
    pthread_mutex_unlock(&cache->lock);
    return uses;
}

bool trace_cache_drop(struct trace_cache *cache, const char *reference, bool was_deleted) {
    bool was_loaded = false;
    pthread_mutex_lock(&cache->lock);
    for (struct cache_entry *entry = cache->entries; entry; entry = entry->next) {
        if (strcmp(entry->source.reference, reference) != 0) {
            continue;
        }
        was_loaded |= is_cached(entry);
        entry->is_deleted |= was_deleted;
        if (was_deleted || (entry->state != ENTRY_READY && !entry->waiters)) {
            load_cancel(entry);
        }
        entry->is_retired |= entry->state == ENTRY_READY;
    }
    cache_unlock_and_tidy(cache);
    return was_loaded;
}

struct store_metrics trace_cache_get_metrics(struct trace_cache *cache) {
    pthread_mutex_lock(&cache->lock);
    struct store_metrics metrics = cache->counters;
    for (const struct cache_entry *entry = cache->entries; entry; entry = entry->next) {
        metrics.loaded_traces += is_cached(entry);
        metrics.running_loads += entry->state == ENTRY_LOADING;
        metrics.waiting_loads += entry->state == ENTRY_QUEUED;
    }
    pthread_mutex_unlock(&cache->lock);
    return metrics;
}
