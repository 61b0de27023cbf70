#include "symbols/find/folder_index.h"

#include "base/platform/file.h"
#include "base/platform/path.h"
#include "base/sort.h"
#include "base/utf8.h"

enum { MAX_FOUND = 256 };

void folder_index_init(struct folder_index *index) {
    *index = (struct folder_index){.folders.arena = &index->arena};
    pthread_mutex_init(&index->lock, NULL);
}

void folder_index_deinit(struct folder_index *index) {
    pthread_mutex_destroy(&index->lock);
    arena_deinit(&index->arena);
}

// Level by level, so that the limit costs the deepest files.
static struct indexed_files list_files(struct arena *arena, const char *root, unsigned depth) {
    struct indexed_files files = {0};
    struct symbol_texts folders = {0};
    ARRAY_PUSH(arena, &folders, root);
    for (size_t next = 0, level_end = 1, level = 0; next < folders.count; next++) {
        if (next == level_end) {
            level_end = folders.count;
            level++;
        }
        struct folder_listing listing = {0};
        const char *folder = folders.items[next];
        bool exists = (!next || files.count + folders.count < FOLDER_INDEX_MAX_FILES) &&
                      folder_list(arena, folder, &listing, &(struct error){0});
        for (size_t i = 0; exists && i < listing.count; i++) {
            const struct folder_entry *entry = &listing.items[i];
            const char *path = depth ? arena_format(arena, "%s/%s", folder, entry->name) : NULL;
            if (!depth || !entry->is_folder) {
                ARRAY_PUSH(arena, &files, (struct indexed_file){entry->name, path});
            } else if (level < depth) {
                ARRAY_PUSH(arena, &folders, path);
            }
        }
    }
    return files;
}

static int compare_names(const void *a, const void *b, UNUSED const void *context) {
    return fold_compare(((const struct indexed_file *)a)->name, ((const struct indexed_file *)b)->name);
}

// With no depth they are the folder's own files and folders, without paths.
static struct indexed_files entries_named(struct folder_index *index, struct arena *arena, const char *folder,
                                          unsigned depth, const char *name) {
    const char *key = arena_format(arena, "%u %s", depth, folder);
    pthread_mutex_lock(&index->lock);
    uint32_t number = string_pool_add_text(&index->folders, key);
    if (number > index->listings.count && !index->arena.failed) {
        struct indexed_files listed = list_files(&index->arena, folder, depth);
        SORT_ARRAY(&index->arena, &listed, compare_names, NULL);
        ARRAY_PUSH(&index->arena, &index->listings, listed);
    }
    arena->failed |= index->arena.failed;
    struct indexed_files files =
        number && !arena->failed ? index->listings.items[number - 1] : (struct indexed_files){0};
    pthread_mutex_unlock(&index->lock);

    size_t first = 0, end = files.count;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (fold_compare(files.items[middle].name, name) < 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    while (end < files.count && fold_equal(files.items[end].name, name)) {
        end++;
    }
    return end > first ? (struct indexed_files){files.items + first, end - first} : (struct indexed_files){0};
}

static void add_found(struct arena *arena, struct symbol_texts *found, const char *path) {
    for (size_t i = 0; i < found->count; i++) {
        if (strcmp(found->items[i], path) == 0) {
            return;
        }
    }
    if (found->count < MAX_FOUND) {
        ARRAY_PUSH(arena, found, path);
    }
}

static bool system_ignores_case(void) {
    return path_below("/a", "/A/b") != NULL;
}

void folder_index_match(struct folder_index *index, struct arena *arena, const char *folder, const char *relative,
                        struct symbol_texts *found) {
    if (system_ignores_case()) { // listing a large store on a share would take minutes
        const char *path = arena_format(arena, "%s/%s", folder, relative);
        if (path_exists(path)) {
            add_found(arena, found, path);
        }
        return;
    }
    int size = (int)strcspn(relative, "/");
    struct indexed_files entries = entries_named(index, arena, folder, 0, arena_format(arena, "%.*s", size, relative));
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = arena_format(arena, "%s/%s", folder, entries.items[i].name);
        if (relative[size]) {
            folder_index_match(index, arena, path, relative + size + 1, found);
        } else {
            add_found(arena, found, path);
        }
    }
}

void folder_index_find_below(struct folder_index *index, struct arena *arena, const char *folder, unsigned depth,
                             const char *name, struct symbol_texts *found) {
    struct indexed_files entries = depth ? entries_named(index, arena, folder, depth, name) : (struct indexed_files){0};
    for (size_t i = 0; i < entries.count; i++) {
        add_found(arena, found, arena_string(arena, entries.items[i].path));
    }
}
