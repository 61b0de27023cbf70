#include "symbols/find/plan.h"

#include "base/memory.h"
#include "base/platform/path.h"
#include "symbols/find/staging.h"

enum { SUBFOLDER_DEPTH = 3, ARCHIVE_DEPTH = 8 };

struct planning {
    struct search_plan *plan;
    const struct symbol_context *context;
    bool has_trace_folder;
};

static void add_place(struct planning *job, struct place place) {
    if (*place.location) {
        ARRAY_PUSH(&job->plan->arena, &job->plan->places, place);
    }
}

static void add_trace_folder(struct planning *job) {
    const char *file = job->context->trace_file;
    if (file && !job->has_trace_folder) {
        int size = (int)MAX(path_file_name(file) - file - 1, 1);
        add_place(job, (struct place){PLACE_FOLDER, arena_format(&job->plan->arena, "%.*s", size, file)});
    }
    job->has_trace_folder = true;
}

static bool is_on_own_path(const struct symbol_service *service, const char *location) {
    for (size_t i = 0; i < service->path.count; i++) {
        for (size_t at = 0; at < service->path.items[i].locations.count; at++) {
            if (symbol_location_equal(location, service->path.items[i].locations.items[at])) {
                return true;
            }
        }
    }
    return false;
}

// What only one user asked for must not land where it would change the answers of others.
static struct symbol_texts usable_caches(struct planning *job, const char *location, const struct symbol_texts *named) {
    const struct symbol_service *service = job->plan->service;
    bool is_private = job->context->user && *job->context->user && !is_on_own_path(service, location);
    struct symbol_texts caches = {0};
    for (size_t i = 0; i < named->count; i++) {
        const char *cache = named->items[i];
        bool is_shared = strcmp(cache, service->folders.cache) == 0 || is_on_own_path(service, cache);
        if (path_is_absolute(cache) && !(is_private && is_shared) && !symbol_location_equal(cache, location)) {
            ARRAY_PUSH(&job->plan->arena, &caches, cache);
        }
    }
    return caches;
}

static void add_server(struct planning *job, const char *url, struct symbol_texts *caches) {
    struct arena *arena = &job->plan->arena;
    const char *cache = job->plan->service->folders.cache;
    if (!caches->count && *cache) {
        add_place(job, (struct place){PLACE_FOLDER, cache, .is_cache = true});
        ARRAY_PUSH(arena, caches, cache);
    }
    add_trace_folder(job);
    add_place(job, (struct place){PLACE_SERVER, url, url_for_display(arena, url), usable_caches(job, url, caches),
                                  *cache ? arena_format(arena, "%s/.servers/%s", cache, stable_name(arena, url)) : "",
                                  .is_on_path = true});
}

// `inherited` holds the folders of the CACHE* entries so far.
static void add_entry(struct planning *job, const struct symbol_entry *entry, struct symbol_texts *inherited) {
    struct arena *arena = &job->plan->arena;
    struct symbol_texts caches = {0};
    for (size_t i = 0; i < inherited->count; i++) {
        ARRAY_PUSH(arena, &caches, inherited->items[i]);
    }
    for (size_t i = 0; i < entry->locations.count; i++) {
        const char *location = entry->locations.items[i];
        if (url_is_web(location)) {
            add_server(job, location, &caches);
            continue;
        }
        bool is_deep = entry->kind == SYMBOL_ENTRY_FOLDER && job->plan->service->settings.searches_subfolders;
        add_place(job, (struct place){PLACE_FOLDER, location, .caches = usable_caches(job, location, &caches),
                                      .depth = is_deep ? SUBFOLDER_DEPTH : 0, .is_on_path = true,
                                      .is_cache = entry->kind == SYMBOL_ENTRY_CACHE || i + 1 < entry->locations.count});
        ARRAY_PUSH(arena, &caches, location);
        if (entry->kind == SYMBOL_ENTRY_CACHE) {
            ARRAY_PUSH(arena, inherited, location);
        }
    }
}

static void add_places(struct planning *job) {
    const struct symbol_context *context = job->context;
    const struct symbol_service *service = context->service;
    struct arena *arena = &job->plan->arena;
    if (context->unpacked_folder) {
        add_place(job, (struct place){PLACE_FOLDER, arena_string(arena, context->unpacked_folder),
                                      "(the trace's archive)", .depth = ARCHIVE_DEPTH});
    }
    if (context->trace_file) {
        add_place(job, (struct place){PLACE_BESIDE_TRACE, arena_string(arena, context->trace_file),
                                      .depth = SUBFOLDER_DEPTH});
    }
    const char *own_store = symbol_service_private_folder(arena, service, context->user);
    own_store = *own_store && path_get_info(own_store, &(struct file_info){0}, &(struct error){0}) ? own_store : "";
    add_place(job, (struct place){PLACE_FOLDER, own_store, "(your private store)"});
    add_place(job, (struct place){PLACE_FOLDER, service->folders.store, "(the server's store)"});
    for (size_t i = 0; i < service->settings.binary_folders.count; i++) {
        add_place(job,
                  (struct place){PLACE_FOLDER, symbol_folder_spelling(arena, service->settings.binary_folders.items[i]),
                                 .depth = service->settings.searches_subfolders ? SUBFOLDER_DEPTH : 0,
                                 .is_on_path = true, .holds_only_binaries = true});
    }
    struct symbol_entries entries = symbol_service_entries(arena, context);
    struct symbol_texts inherited = {0};
    for (size_t i = 0; i < entries.count; i++) {
        add_entry(job, &entries.items[i], &inherited);
    }
    add_trace_folder(job);
    const char *whole = arena_format(arena, "%s\n%s\n%s\n%s", symbol_path_text(arena, &entries), own_store,
                                     context->trace_file ? context->trace_file : "",
                                     context->unpacked_folder ? context->unpacked_folder : "");
    job->plan->signature = stable_name(arena, whole);
}

struct search_plan *search_plan_create(const struct symbol_context *context) {
    struct search_plan *plan = memory_alloc(sizeof *plan);
    if (!plan) {
        return NULL;
    }
    plan->service = context->service;
    atomic_init(&plan->holders, 1);
    folder_index_init(&plan->index);
    add_places(&(struct planning){plan, context});
    if (plan->arena.failed) {
        search_plan_release(plan);
        return NULL;
    }
    return plan;
}

struct search_plan *search_plan_hold(struct search_plan *plan) {
    atomic_fetch_add(&plan->holders, 1);
    return plan;
}

void search_plan_release(struct search_plan *plan) {
    if (plan && atomic_fetch_sub(&plan->holders, 1) == 1) {
        folder_index_deinit(&plan->index);
        arena_deinit(&plan->arena);
        memory_free(plan);
    }
}
