#include "store/retention.h"

#include "base/byte_size.h"
#include "base/log.h"
#include "base/platform/system.h"
#include "store/audit.h"
#include "store/derived.h"
#include "store/trace_cache.h"
#include "store/trace_rows.h"
#include "store/usage.h"

// On Windows a file that is open may refuse to go.
static bool remove_files_of(struct store *store, struct transaction *tx, const char *reference) {
    struct error refusal = {0};
    trace_cache_drop(store->cache, reference, true);
    struct rows exports =
        SQL(tx, "DELETE FROM exports WHERE reference = ?1 RETURNING id || '-' || name", sql_text(reference));
    for (size_t i = 0; i < exports.count; i++) {
        remove_quietly(store_path(store, tx->arena, "exports", row_at(exports, i)->text));
    }
    return path_remove(store_path(store, tx->arena, "traces", reference), &refusal) &&
           path_remove(store_path(store, tx->arena, "derived", reference), &refusal);
}

// Inside the transaction, no upload of the same bytes can be committed.
void discards_remove(struct store *store) {
    struct arena arena = {0};
    struct error err = {0};
    struct transaction tx = transaction_begin(store, CATALOG_WRITE, &arena, &err);
    struct rows discards =
        transaction_run(&tx, "SELECT reference, reference IN (SELECT reference FROM traces) FROM discards", NULL, 0);
    for (size_t i = 0; i < discards.count && transaction_ok(&tx); i++) {
        const struct cell *discard = row_at(discards, i);
        if (discard[1].number || remove_files_of(store, &tx, discard[0].text)) {
            SQL(&tx, "DELETE FROM discards WHERE reference = ?1", sql_text(discard[0].text));
        }
    }
    transaction_end_or_log(&tx, "removing deleted traces");
    arena_deinit(&arena);
}

static bool is_orphan(const struct store *store, struct arena *arena, const char *key) {
    struct error absence = {0};
    return !strchr(key, '-') &&
           !path_get_info(store_path(store, arena, "traces", key), &(struct file_info){0}, &absence) &&
           absence.code == ERROR_CODE_NOT_FOUND && !arena->failed;
}

static void prune_derived(struct store *store, struct arena *arena, uint64_t max_size, int64_t now_us) {
    unsigned days = store->options.retention_days;
    int64_t too_old_us = now_us - (days ? MIN(days, DERIVED_MAX_IDLE_DAYS) : DERIVED_MAX_IDLE_DAYS) * US_PER_DAY;
    struct derived_list folders = derived_list(store, arena);
    uint64_t size = 0;
    for (size_t i = 0; i < folders.count; i++) {
        size += folders.items[i].size;
    }
    for (size_t i = 0; i < folders.count; i++) {
        const struct derived_folder *folder = &folders.items[i];
        if (trace_cache_uses(store->cache, folder->key)) {
            derived_touch(store, folder->key); // so that other processes spare it too
        } else if (size > max_size || folder->used_unix_us < too_old_us || is_orphan(store, arena, folder->key)) {
            derived_remove(store, folder->key);
            size -= folder->size;
        }
    }
    for (size_t i = 0; i < folders.count && size > max_size; i++) {
        uint64_t freed = derived_remove_index(store, folders.items[i].key);
        size -= MIN(size, freed);
    }
}

static uint64_t stored_size(struct store *store, struct arena *arena) {
    struct error err = {0};
    struct transaction tx = transaction_begin(store, CATALOG_SCAN, arena, &err);
    struct rows size = transaction_run(&tx,
                                       "SELECT sum(size) FROM (SELECT size FROM traces GROUP BY reference"
                                       "  UNION ALL SELECT size FROM exports)",
                                       NULL, 0);
    transaction_end_or_log(&tx, "measuring the stored traces");
    return (uint64_t)first_number(size);
}

// Deletes the upload that was used longest ago, if that was before the given time.
static bool expire_one(struct store *store, struct arena *arena, const char *spared, int64_t before_us,
                       const char *reason) {
    struct error err = {0};
    struct transaction tx = transaction_begin(store, CATALOG_WRITE, arena, &err);
    struct rows oldest = SQL(&tx,
                             "SELECT reference, name FROM traces t WHERE sha256 != '' AND reference != ?1"
                             "  AND NOT EXISTS (SELECT 1 FROM traces WHERE baseline = t.reference) "
                             "GROUP BY reference HAVING max(used_us) < ?2 AND NOT max(is_pinned)"
                             "  AND NOT max(EXISTS (SELECT 1 FROM citations WHERE trace = t.id)) "
                             "ORDER BY max(used_us) LIMIT 1",
                             sql_text(spared), sql_int(before_us));
    if (oldest.count) {
        trace_rows_delete(&tx, oldest.cells[0].text, NULL);
    }
    transaction_end_or_log(&tx, "applying retention");
    if (!oldest.count || err.code != ERROR_CODE_NONE) {
        return false;
    }
    audit_record(store, NULL, "expire", "trace", oldest.cells[0].text, "name", oldest.cells[1].text, "reason", reason,
                 NULL);
    discards_remove(store);
    return true;
}

// No upload is deleted to make room for what can be rebuilt, which gets only the room that the uploads leave.
static void keep_within_size(struct store *store, struct arena *arena, const char *spared, int64_t now_us) {
    uint64_t limit = store->options.retention_size;
    uint64_t size = stored_size(store, arena);
    while (size > limit && expire_one(store, arena, spared, INT64_MAX, "size")) {
        size = stored_size(store, arena);
    }
    if (size > limit) {
        log_event(LOG_LEVEL_WARNING, "the traces that must be kept exceed --retention-size", "size",
                  byte_size_text(size).chars, NULL);
    }
    prune_derived(store, arena, limit - MIN(size, limit), now_us);
}

void retention_apply_at(struct store *store, const char *spared, int64_t now_us) {
    const struct store_options *options = &store->options;
    struct arena arena = {0};
    pthread_mutex_lock(&store->retention_lock);
    if (options->is_server) {
        usage_save(store);
    }
    while (options->is_server && options->retention_days &&
           expire_one(store, &arena, spared, now_us - options->retention_days * US_PER_DAY, "age")) {
    }
    if (options->is_server && options->retention_size) {
        keep_within_size(store, &arena, spared, now_us);
    } else {
        prune_derived(store, &arena, options->retention_size ? options->retention_size : DERIVED_DEFAULT_MAX_SIZE,
                      now_us);
    }
    pthread_mutex_unlock(&store->retention_lock);
    arena_deinit(&arena);
}

void retention_apply(struct store *store, const char *spared) {
    retention_apply_at(store, spared, system_unix_us());
}
