#include "store/usage.h"

#include "base/memory.h"
#include "base/platform/system.h"
#include "store/catalog.h"

enum { MAX_UNSAVED = 256 };

struct usage {
    pthread_mutex_t lock;
    pthread_mutex_t saving; // so that a reader who has saved sees what another thread was saving
    struct batch {
        size_t count;
        struct {
            char *reference;
            int64_t unix_us;
        } uses[MAX_UNSAVED];
    } unsaved;
};

static void free_batch(struct batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        memory_free(batch->uses[i].reference);
    }
}

struct usage *usage_create(void) {
    struct usage *usage = memory_alloc(sizeof *usage);
    if (usage) {
        pthread_mutex_init(&usage->lock, NULL);
        pthread_mutex_init(&usage->saving, NULL);
    }
    return usage;
}

void usage_destroy(struct usage *usage) {
    if (usage) {
        free_batch(&usage->unsaved);
        pthread_mutex_destroy(&usage->saving);
        pthread_mutex_destroy(&usage->lock);
        memory_free(usage);
    }
}

void usage_note(struct store *store, const char *reference) {
    struct batch *batch = &store->usage->unsaved;
    pthread_mutex_lock(&store->usage->lock);
    size_t at = 0;
    while (at < batch->count && strcmp(batch->uses[at].reference, reference) != 0) {
        at++;
    }
    if (at == batch->count && at < MAX_UNSAVED) {
        batch->uses[at].reference = memory_copy_string(reference);
        batch->count += batch->uses[at].reference != NULL;
    }
    if (at < batch->count) {
        batch->uses[at].unix_us = system_unix_us();
    }
    bool is_full = batch->count == MAX_UNSAVED;
    pthread_mutex_unlock(&store->usage->lock);
    if (is_full) {
        usage_save(store);
    }
}

static void save_batch(struct store *store, const struct batch *batch) {
    struct arena arena = {0};
    struct error err = {0};
    struct transaction tx = transaction_begin(store, CATALOG_WRITE, &arena, &err);
    for (size_t i = 0; i < batch->count; i++) {
        struct parameter reference = sql_text(batch->uses[i].reference);
        if (path_is_absolute(reference.text)) {
            SQL(&tx, "INSERT OR IGNORE INTO traces (reference) VALUES (?1)", reference);
        }
        SQL(&tx, "UPDATE traces SET used_us = max(used_us, ?2) WHERE reference = ?1", reference,
            sql_int(batch->uses[i].unix_us));
    }
    transaction_end_or_log(&tx, "saving when traces were used");
    arena_deinit(&arena);
}

void usage_save(struct store *store) {
    struct usage *usage = store->usage;
    pthread_mutex_lock(&usage->saving);
    pthread_mutex_lock(&usage->lock);
    struct batch batch = usage->unsaved;
    usage->unsaved.count = 0;
    pthread_mutex_unlock(&usage->lock);
    if (batch.count && store->options.data_dir) {
        save_batch(store, &batch);
    }
    pthread_mutex_unlock(&usage->saving);
    free_batch(&batch);
}
