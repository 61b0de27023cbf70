#include "symbols/find/cache_limit.h"

#include <string.h>

#include "base/platform/file.h"
#include "base/sort.h"
#include "symbols/service_state.h"

enum { MEASURES_PER_FILL = 64 }; // so that a download seldom pays for a walk through the caches

struct cached_file {
    const char *path;
    struct file_info info;
};
struct cached_files ARRAY_OF(struct cached_file);

static void collect(struct arena *arena, const char *folder, struct cached_files *files) {
    struct folder_listing listing = {0};
    bool exists = *folder && folder_list(arena, folder, &listing, &(struct error){0});
    for (size_t i = 0; exists && i < listing.count; i++) {
        const struct folder_entry *entry = &listing.items[i];
        struct cached_file file = {arena_format(arena, "%s/%s", folder, entry->name)};
        if (entry->is_link || strcmp(entry->name, ".staging") == 0) {
            continue;
        }
        if (entry->is_folder) {
            collect(arena, file.path, files);
        } else if (path_get_info(file.path, &file.info, &(struct error){0})) {
            ARRAY_PUSH(arena, files, file);
        }
    }
}

static int compare_newest_first(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct cached_file *)b)->info.modified_ns,
                   ((const struct cached_file *)a)->info.modified_ns);
}

void cache_limit_note(struct symbol_service *service, uint64_t size) {
    uint64_t limit = service->settings.cache_max_size;
    if (!limit || !size || atomic_fetch_sub(&service->cache_slack, (int64_t)size) > (int64_t)size) {
        return;
    }
    atomic_store(&service->cache_slack, (int64_t)(limit / MEASURES_PER_FILL));
    struct arena arena = {0};
    struct cached_files files = {0};
    collect(&arena, service->folders.cache, &files);
    collect(&arena, service->folders.unpacked, &files);
    collect(&arena, service->folders.source, &files);
    SORT_ARRAY(&arena, &files, compare_newest_first, NULL);
    uint64_t total = 0;
    for (size_t i = 0; i < files.count && !arena.failed; i++) {
        total += files.items[i].info.size;
        if (i && total > limit) {
            path_remove(files.items[i].path, &(struct error){0});
        }
    }
    arena_deinit(&arena);
}
