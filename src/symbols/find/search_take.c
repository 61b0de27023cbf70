// Accepting a file. It reaches a cache only after it has proved to be of the right build, and readable.
#include <inttypes.h>

#include "base/log.h"
#include "symbols/find/cache_limit.h"
#include "symbols/find/failures.h"
#include "symbols/find/packed_file.h"
#include "symbols/find/search.h"
#include "symbols/processed.h"

static void log_unwritable(const char *cache, const struct error *err) {
    log_event(LOG_LEVEL_WARNING, "a symbol cache cannot be written", "folder", cache, "cause", err->cause, NULL);
}

bool search_begin_file(struct search *search, const struct place *place, struct staged_file *staged,
                       struct error *err) {
    for (size_t i = 0; i < place->caches.count; i++) {
        struct error refusal = {0};
        if (staged_file_begin(&search->scratch, place->caches.items[i], staged, &refusal)) {
            return true;
        }
        log_unwritable(place->caches.items[i], &refusal);
    }
    *staged = (struct staged_file){0};
    const char *last_resort = place->own_cache ? place->own_cache : search->plan->service->folders.unpacked;
    return *last_resort ? staged_file_begin(&search->scratch, last_resort, staged, err)
                        : FAIL(err, ERROR_CODE_UNAVAILABLE, "Give --data-dir.", "There is no folder to keep it in.");
}

static const char *name_in_store(struct search *search, const char *store) {
    struct arena *arena = &search->scratch;
    const char *path = symbol_file_store_path(arena, search->id);
    bool has_tiers = path_exists(arena_format(arena, "%s/index2.txt", store));
    return has_tiers ? arena_format(arena, "%s/%s", symbol_file_tier(arena, search->id), path) : path;
}

// `except` has the file already.
static void copy_to_caches(struct search *search, const struct place *place, const char *except) {
    struct file *file = place->caches.count ? file_open(search->path, FILE_MODE_READ, &(struct error){0}) : NULL;
    for (size_t i = 0; file && i < place->caches.count; i++) {
        const char *cache = place->caches.items[i];
        struct staged_file copy = {0};
        struct error err = {0};
        if (cache != except &&
            !(staged_file_begin(&search->scratch, cache, &copy, &err) && staged_file_copy(&copy, file, &err) &&
              staged_file_publish(&copy, name_in_store(search, cache), &err))) {
            log_unwritable(cache, &err);
        }
        staged_file_discard(&copy);
    }
    file_close(file);
}

static bool examine(struct search *search, struct file *file, struct error *err) {
    if (!symbol_file_verify(file, search->id, err)) {
        return false;
    }
    search->table = search->want.needs_table ? symbol_file_read(file, search->id, &search->progress, err) : NULL;
    return search->table || !search->want.needs_table;
}

static bool accept_staged(struct search *search, const struct place *place, struct staged_file *staged,
                          struct error *err) {
    const char *name = name_in_store(search, staged->folder);
    const char *path = arena_format(&search->scratch, "%s/%s", staged->folder, name);
    if (!examine(search, staged->file, err) || !staged_file_publish(staged, name, err) ||
        !path_get_info(path, &search->info, err)) {
        symbol_table_release(search->table);
        search->table = NULL;
        return false;
    }
    search->path = path;
    copy_to_caches(search, place, staged->folder);
    cache_limit_note(search->plan->service, search->info.size);
    return true;
}

static bool accept_packed(struct search *search, const struct place *place, struct file *packed, struct error *err) {
    struct staged_file plain;
    bool ok = search_begin_file(search, place, &plain, err) &&
              packed_file_unpack(packed, &plain, &search->progress, err) && accept_staged(search, place, &plain, err);
    staged_file_discard(&plain);
    return ok;
}

static struct attempt conclude(struct search *search, bool is_accepted, const char *shown, const struct error *err) {
    return is_accepted ? (struct attempt){ATTEMPT_FOUND, shown} : attempt_at_file(&search->scratch, shown, err);
}

struct attempt search_take_download(struct search *search, const struct place *place, struct staged_file *staged,
                                    const char *shown) {
    struct error err = {0};
    bool ok = packed_file_has_signature(staged->file) ? accept_packed(search, place, staged->file, &err)
                                                      : accept_staged(search, place, staged, &err);
    return conclude(search, ok, shown, &err);
}

// Only a file that was verified has a processed form, so that needs no second look.
static bool accept_in_place(struct search *search, struct file *file, const char *path, const struct file_info *info,
                            struct error *err) {
    const struct symbol_service *service = search->plan->service;
    if (search->want.needs_table && service->settings.caches_processed && *service->folders.processed) {
        search->table =
            processed_open(service->folders.processed, processed_name(&search->scratch, search->id, path, info));
        search->table_is_processed = search->table != NULL;
    }
    if (!search->table && !examine(search, file, err)) {
        return false;
    }
    search->path = path;
    search->info = *info;
    return true;
}

// What it unpacks to is kept under a name of its own, so only those who can reach the packed file get it.
static struct attempt take_packed(struct search *search, const struct place *place, struct file *file, const char *path,
                                  const struct file_info *info, const char *shown) {
    struct arena *arena = &search->scratch;
    struct symbol_service *service = search->plan->service;
    const char *name = symbol_file_store_path(arena, search->id);
    const char *subject =
        arena_format(arena, "%s %" PRIu64 " %" PRId64 " %s", name, info->size, info->modified_ns, path);
    struct place home = {PLACE_FOLDER, path, .caches = place->caches, .own_cache = ""};
    struct attempt attempt;
    if (*service->folders.unpacked) {
        home.own_cache = arena_format(arena, "%s/%s", service->folders.unpacked, stable_name(arena, subject));
        struct error absent = {0};
        const char *kept = arena_format(arena, "%s/%s", home.own_cache, name);
        struct file *plain = file_open(kept, FILE_MODE_READ, &absent);
        struct file_info plain_info;
        bool ok = plain && file_get_info(plain, &plain_info, &absent) &&
                  accept_in_place(search, plain, kept, &plain_info, &absent);
        file_close(plain);
        if (ok) {
            return (struct attempt){ATTEMPT_FOUND, shown};
        }
    }
    if (!failure_recall(arena, service, subject, &attempt)) {
        struct error err = {0};
        attempt = conclude(search, accept_packed(search, &home, file, &err), shown, &err);
        if (attempt.result == ATTEMPT_BAD_FILE || attempt.result == ATTEMPT_MISMATCH) {
            failure_remember(service, subject, &attempt);
        }
    }
    return attempt;
}

struct attempt search_take_file(struct search *search, const struct place *place, const char *path, const char *shown) {
    struct error err = {0};
    struct file_info info;
    struct file *file = file_open(path, FILE_MODE_READ, &err);
    bool is_open = file && file_get_info(file, &info, &err);
    struct attempt attempt;
    if (is_open && packed_file_has_signature(file)) {
        attempt = take_packed(search, place, file, path, &info, shown);
    } else {
        attempt = conclude(search, is_open && accept_in_place(search, file, path, &info, &err), shown, &err);
        if (attempt.result == ATTEMPT_FOUND && !search->want.asks_no_server) {
            copy_to_caches(search, place, NULL);
            cache_limit_note(search->plan->service, place->caches.count ? search->info.size : 0);
        }
    }
    file_close(file);
    return attempt;
}
