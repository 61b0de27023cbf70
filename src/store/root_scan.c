#include "store/root_scan.h"

#include "base/utf8.h"
#include "store/trace_source.h"

struct scan {
    const struct store *store;
    const struct caller *caller;
    struct arena *arena;
    struct root_files *files;
    size_t entries;
    bool is_whole;
};

static bool is_named_like_trace(const char *name) {
    static const char *const endings[] = {".etl", ".zip", ".7z", ".tar", ".gz", ".tgz", ".zst", ".diagsession"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (fold_ends_with(name, endings[i])) {
            return true;
        }
    }
    return false;
}

static void scan_folder(struct scan *scan, const char *folder, unsigned depth) {
    struct arena scratch = {0};
    struct folder_listing listing;
    if (depth > ROOT_SCAN_MAX_DEPTH || !folder_list(&scratch, folder, &listing, &(struct error){0})) {
        scan->is_whole = false;
        listing.count = 0;
    }
    const char *separator = fold_ends_with(folder, "/") ? "" : "/";
    for (size_t i = 0; i < listing.count; i++) {
        const struct folder_entry *entry = &listing.items[i];
        struct root_file file = {.path = arena_format(&scratch, "%s%s%s", folder, separator, entry->name)};
        if (++scan->entries > ROOT_SCAN_MAX_ENTRIES || scratch.failed) {
            scan->is_whole = false;
            break;
        }
        if (entry->is_link || !caller_may_read_path(scan->store, scan->caller, file.path)) {
            continue;
        }
        if (entry->is_folder) {
            scan_folder(scan, file.path, depth + 1);
        } else if (is_named_like_trace(entry->name) && path_get_info(file.path, &file.info, &(struct error){0}) &&
                   file.info.is_regular) {
            file.path = arena_string(scan->arena, file.path);
            ARRAY_PUSH(scan->arena, scan->files, file);
        }
    }
    arena_deinit(&scratch);
}

bool scan_roots(const struct store *store, const struct caller *caller, struct arena *arena, struct root_files *files) {
    struct scan scan = {store, caller, arena, files, .is_whole = true};
    for (size_t i = 0; i < store->options.trace_root_count; i++) {
        scan_folder(&scan, store->roots[i].resolved, 0);
    }
    return scan.is_whole;
}
