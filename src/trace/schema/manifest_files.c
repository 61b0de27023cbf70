#include "trace/schema/manifest_files.h"

#include "base/hash.h"
#include "base/platform/file.h"
#include "base/text.h"
#include "base/utf8.h"

static void find_in(struct arena *arena, const char *folder, unsigned depth, struct manifest_files *files) {
    struct folder_listing listing = {0};
    struct error err = {0};
    if (!folder_list(arena, folder, &listing, &err)) {
        arena->failed |= err.code == ERROR_CODE_OUT_OF_MEMORY;
        const char *problem = arena_format(arena, "The manifest folder %s cannot be listed (%s).",
                                           path_file_name(folder), error_code_name(err.code));
        ARRAY_PUSH(arena, &files->problems, problem);
        return;
    }
    for (size_t i = 0; i < listing.count && files->paths.count <= MANIFEST_MAX_FILES; i++) {
        const struct folder_entry *entry = &listing.items[i];
        if (entry->is_folder && depth < MANIFEST_FOLDER_DEPTH) {
            find_in(arena, arena_format(arena, "%s/%s", folder, entry->name), depth + 1, files);
        } else if (!entry->is_folder && (fold_ends_with(entry->name, ".man") || fold_ends_with(entry->name, ".xml"))) {
            ARRAY_PUSH(arena, &files->paths, arena_format(arena, "%s/%s", folder, entry->name));
        }
    }
}

struct manifest_files manifest_files_find(struct arena *arena, const struct schema_library *library) {
    struct manifest_files files = {0};
    for (size_t i = 0; library && i < library->folder_count; i++) {
        find_in(arena, library->folders[i], 0, &files);
    }
    if (files.paths.count > MANIFEST_MAX_FILES) {
        files.paths.count = MANIFEST_MAX_FILES;
        ARRAY_PUSH(arena, &files.problems,
                   arena_format(arena, "Only the first %d manifest files are read.", MANIFEST_MAX_FILES));
    }
    return files;
}

uint64_t manifest_files_stamp(struct arena *arena, const struct schema_library *library) {
    struct manifest_files files = manifest_files_find(arena, library);
    uint64_t stamp = files.problems.count;
    for (size_t i = 0; i < files.paths.count; i++) {
        const char *path = files.paths.items[i];
        struct file_info info = {0};
        if (path_get_info(path, &info, &(struct error){0})) {
            stamp = hash_pair(hash_pair(stamp, hash_bytes(path, strlen(path))),
                              hash_pair(info.size, (uint64_t)info.modified_ns));
        }
    }
    return stamp;
}
