#include "symbols/service.h"

#include "base/memory.h"
#include "base/platform/system.h"
#include "base/utf8.h"
#include "base/worker_pool.h"
#include "symbols/find/staging.h"
#include "symbols/lookup.h"
#include "symbols/public_servers.h"
#include "symbols/service_state.h"

enum { MAX_CALLER_PATHS = 10000, MIN_WORKERS = 2, MAX_WORKERS = 8 };

struct caller_path {
    struct caller_path *next;
    char *user, *text;
};

static struct symbol_folders name_folders(struct arena *arena, const char *data_folder) {
    if (!data_folder) {
        return (struct symbol_folders){"", "", "", "", "", "", ""};
    }
    const char *top = symbol_folder_spelling(arena, arena_format(arena, "%s/symbols", data_folder));
    return (struct symbol_folders){
        .store = arena_format(arena, "%s/store", top),
        .private = arena_format(arena, "%s/private", top),
        .cache = arena_format(arena, "%s/cache", top),
        .unpacked = arena_format(arena, "%s/unpacked", top),
        .processed = arena_format(arena, "%s/processed", top),
        .failures = arena_format(arena, "%s/failures", top),
        .source = arena_format(arena, "%s/source", top),
    };
}

static bool read_own_path(struct symbol_service *service, struct error *err) {
    struct arena *arena = &service->arena;
    const struct symbol_settings *settings = &service->settings;
    const char *cache = service->folders.cache;
    for (size_t i = 0; i < settings->path.count; i++) {
        if (!symbol_path_parse(arena, settings->path.items[i], cache, &service->path, err)) {
            return false;
        }
    }
    const char *inherited = settings->uses_environment ? system_environment(arena, "_NT_SYMBOL_PATH") : NULL;
    if (inherited && !symbol_path_parse(arena, inherited, cache, &service->path, err)) {
        error_suggest(err, "Correct _NT_SYMBOL_PATH, or ignore it with --no-nt-symbol-path.");
        return false;
    }
    const char *public_entry = arena_format(arena, "SRV*%s*%s", cache, public_servers[PUBLIC_SERVER_MICROSOFT].url);
    return !settings->uses_public_server || symbol_path_parse(arena, public_entry, cache, &service->path, err);
}

struct symbol_service *symbol_service_create(const struct symbol_settings *settings, struct error *err) {
    struct symbol_service *service = memory_alloc(sizeof *service);
    if (!service) {
        error_set_out_of_memory(err);
        return NULL;
    }
    pthread_mutex_init(&service->lock, NULL);
    pthread_cond_init(&service->lookup_ended, NULL);
    pthread_cond_init(&service->turn_ended, NULL);
    service->settings = *settings;
    service->folders = name_folders(&service->arena, settings->data_folder);
    if (read_own_path(service, err) &&
        permits_init(&service->arena, settings, &service->path, &service->permits, err)) {
        service->pool = worker_pool_create(MAX(MIN_WORKERS, MIN(system_processor_count(), MAX_WORKERS)), 0, err);
    }
    if (!service->pool) {
        symbol_service_destroy(service);
        return NULL;
    }
    return service;
}

static void free_caller_path(struct caller_path *path) {
    if (path) {
        memory_free(path->user);
        memory_free(path->text);
        memory_free(path);
    }
}

void symbol_service_destroy(struct symbol_service *service) {
    if (!service) {
        return;
    }
    atomic_store(&service->is_stopping, true);
    if (service->pool) {
        worker_pool_destroy(service->pool);
    }
    symbol_service_forget(service, NULL);
    for (struct caller_path *path; (path = service->caller_paths);) {
        service->caller_paths = path->next;
        free_caller_path(path);
    }
    pthread_cond_destroy(&service->lookup_ended);
    pthread_cond_destroy(&service->turn_ended);
    pthread_mutex_destroy(&service->lock);
    arena_deinit(&service->arena);
    memory_free(service);
}

static const char *user_of(const struct symbol_context *context) {
    return context->user ? context->user : "";
}

// With the lock held. The link to the caller's path, or the list's end.
static struct caller_path **find_caller_path(const struct symbol_context *context, size_t *passed) {
    struct caller_path **link = &context->service->caller_paths;
    for (*passed = 0; *link && strcmp((*link)->user, user_of(context)) != 0; ++*passed) {
        link = &(*link)->next;
    }
    return link;
}

static struct symbol_entries entries_of(struct arena *arena, const struct symbol_service *service,
                                        const struct caller_path *path) {
    struct symbol_entries entries = {0};
    for (size_t i = 0; !path && i < service->path.count; i++) {
        ARRAY_PUSH(arena, &entries, service->path.items[i]);
    }
    arena->failed |=
        path && !symbol_path_parse(arena, path->text, service->folders.cache, &entries, &(struct error){0});
    return entries;
}

struct symbol_entries symbol_service_entries(struct arena *arena, const struct symbol_context *context) {
    struct symbol_service *service = context->service;
    if (!service) {
        return (struct symbol_entries){0};
    }
    pthread_mutex_lock(&service->lock);
    struct symbol_entries entries = entries_of(arena, service, *find_caller_path(context, &(size_t){0}));
    pthread_mutex_unlock(&service->lock);
    return entries;
}

const char *symbol_service_path(struct arena *arena, const struct symbol_context *context) {
    struct symbol_entries entries = symbol_service_entries(arena, context);
    return symbol_path_shown(arena, &entries);
}

bool symbol_service_has_server(struct arena *arena, const struct symbol_context *context, const char *url) {
    struct symbol_entries entries = symbol_service_entries(arena, context);
    for (size_t i = 0; i < entries.count; i++) {
        for (size_t at = 0; at < entries.items[i].locations.count; at++) {
            if (symbol_location_equal(url, entries.items[i].locations.items[at])) {
                return true;
            }
        }
    }
    return false;
}

bool symbol_service_check_folder(struct arena *arena, const struct symbol_service *service, const char *folder,
                                 struct error *err) {
    return service->settings.trusts_callers ||
           permits_path(arena, &service->permits, symbol_folder_spelling(arena, folder)) ||
           fail_not_permitted(arena, "That names the folder", folder, err);
}

static bool admit_entry(struct arena *arena, const struct symbol_service *service, struct symbol_entry *entry,
                        struct error *err) {
    // One of the server's own, copied from an answer, gets back the secrets that the answer left out.
    for (size_t i = 0; i < service->path.count; i++) {
        if (strcmp(service->path.items[i].shown, entry->text) == 0) {
            *entry = service->path.items[i];
            return true;
        }
    }
    for (size_t i = 0; i < entry->locations.count && !service->settings.trusts_callers; i++) {
        const char *location = entry->locations.items[i];
        if (url_is_web(location) && !permits_url(arena, &service->permits, location)) {
            return fail_not_permitted(arena, "That names the server", location, err);
        }
        if (!url_is_web(location) && strcmp(location, service->folders.cache) != 0 &&
            !symbol_service_check_folder(arena, service, location, err)) {
            error_suggest(err, "Name a folder under a trace root, leave out the cache to use the server's, or upload "
                               "the PDBs with PUT /symbols/NAME. An administrator can allow it with --symbol-allow.");
            return false;
        }
    }
    return true;
}

// With the lock held.
static bool keep_caller_path(const struct symbol_context *context, const char *text, struct error *err) {
    size_t passed;
    struct caller_path **link = find_caller_path(context, &passed);
    if (passed == MAX_CALLER_PATHS) {
        return FAIL(err, ERROR_CODE_TOO_LARGE, "Use the server's own symbol path.",
                    "%d users have symbol paths of their own already.", MAX_CALLER_PATHS);
    }
    struct caller_path *path = memory_alloc(sizeof *path);
    if (path) {
        *path = (struct caller_path){*link ? (*link)->next : NULL, memory_copy_string(user_of(context)),
                                     memory_copy_string(text)};
    }
    if (!path || !path->user || !path->text) {
        free_caller_path(path);
        return fail_out_of_memory(err);
    }
    free_caller_path(*link);
    *link = path;
    return true;
}

bool symbol_service_set_path(struct arena *arena, const struct symbol_context *context, const char *text, bool appends,
                             struct error *err) {
    struct symbol_service *service = context->service;
    struct symbol_entries added = {0}, entries = {0};
    bool ok = symbol_path_parse(arena, text, service->folders.cache, &added, err);
    for (size_t i = 0; ok && i < added.count; i++) {
        ok = admit_entry(arena, service, &added.items[i], err);
    }
    pthread_mutex_lock(&service->lock);
    if (ok && appends) {
        entries = entries_of(arena, service, *find_caller_path(context, &(size_t){0}));
    }
    ok = ok && symbol_path_parse(arena, symbol_path_text(arena, &added), service->folders.cache, &entries, err);
    const char *whole = symbol_path_text(arena, &entries);
    ok = ok && (!arena->failed || fail_out_of_memory(err)) && keep_caller_path(context, whole, err);
    pthread_mutex_unlock(&service->lock);
    return ok;
}

const char *symbol_service_cache_folder(const struct symbol_service *service) {
    return service ? service->folders.cache : "";
}

const char *symbol_service_store_folder(const struct symbol_service *service) {
    return service->folders.store;
}

const char *symbol_service_private_folder(struct arena *arena, const struct symbol_service *service, const char *user) {
    const char *top = service->folders.private;
    return *top ? arena_format(arena, "%s/%s", top, stable_name(arena, user ? user : "")) : "";
}

const struct symbol_settings *symbol_service_settings(const struct symbol_service *service) {
    return &service->settings;
}

static void write_texts(struct json_writer *out, const char *key, const struct symbol_texts *texts) {
    json_begin_array(out, key);
    for (size_t i = 0; i < texts->count; i++) {
        json_string(out, NULL, texts->items[i]);
    }
    json_end_array(out);
}

void symbol_service_write_configuration(const struct symbol_context *context, struct json_writer *out,
                                        const char *key) {
    const char *path = symbol_service_path(out->text.arena, context);
    json_begin_object(out, key);
    json_string(out, "symbolPath", path);
    if (context->service) {
        const struct symbol_settings *settings = &context->service->settings;
        json_bool(out, "isOffline", settings->is_offline);
        json_bool(out, "searchesSubfolders", settings->searches_subfolders);
        json_real(out, "minimumSharePct", settings->minimum_share_pct);
        json_bool(out, "downloadsSource", settings->downloads_source);
        write_texts(out, "sourcePath", &settings->source_folders);
        write_texts(out, "binaryPath", &settings->binary_folders);
        write_texts(out, "acceptedBinaries", &settings->accepted_binaries);
    }
    json_end_object(out);
}

bool symbol_file_name_is_wanted(const char *name) {
    static const char *const endings[] = {".pdb", ".pd_", ".pdz", ".dll", ".dl_", ".exe", ".ex_", ".sys", ".sy_"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (fold_ends_with(name, endings[i])) {
            return true;
        }
    }
    return false;
}
