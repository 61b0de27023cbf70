#include "store/derived.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/platform/system.h"
#include "base/sort.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/whole_file.h"

enum { MAX_CONTENTS_SIZE = 64 << 20, CONTENTS_VERSION = 2 };

// Longer than any unpacking or index write takes.
#define ABANDONED_AFTER_US (6 * US_PER_HOUR)

const char *derived_path(const struct store *store, struct arena *arena, const char *key, const char *name) {
    return store_path(store, arena, "derived", arena_format(arena, "%s/%s", key, name));
}

void derived_touch(const struct store *store, const char *key) {
    struct arena arena = {0};
    struct error err = {0};
    struct file *marker = file_open(derived_path(store, &arena, key, "used"), FILE_MODE_REPLACE, &err);
    (void)(marker && file_write(marker, "\n", 1, &err));
    file_close(marker);
    arena_deinit(&arena);
}

void derived_remove(const struct store *store, const char *key) {
    struct arena arena = {0};
    if (key[0]) {
        remove_quietly(store_path(store, &arena, "derived", key));
    }
    arena_deinit(&arena);
}

uint64_t derived_remove_index(const struct store *store, const char *key) {
    struct arena arena = {0};
    struct error err = {0};
    struct file_info info;
    const char *path = derived_path(store, &arena, key, "index");
    bool removed = path_get_info(path, &info, &err) && path_remove(path, &err);
    arena_deinit(&arena);
    return removed ? info.size : 0;
}

static struct folder_listing list_quietly(struct arena *arena, const char *path) {
    struct folder_listing listing;
    return folder_list(arena, path, &listing, &(struct error){0}) ? listing : (struct folder_listing){0};
}

static void remove_other_versions(const struct store *store, struct arena *arena, const char *key) {
    const char *dash = strchr(key, '-');
    if (!dash) {
        return;
    }
    struct folder_listing all = list_quietly(arena, store_path(store, arena, "derived", NULL));
    for (size_t i = 0; i < all.count; i++) {
        if (strncmp(all.items[i].name, key, (size_t)(dash - key) + 1) == 0 && strcmp(all.items[i].name, key) != 0) {
            derived_remove(store, all.items[i].name);
        }
    }
}

bool derived_prepare(const struct store *store, const char *key, struct error *err) {
    struct arena arena = {0};
    const char *folder = arena_format(&arena, "derived/%s", key);
    bool made = arena.failed ? fail_out_of_memory(err) : store_make_folder(store, folder, err);
    if (made) {
        derived_touch(store, key);
        remove_other_versions(store, &arena, key);
    }
    arena_deinit(&arena);
    return made;
}

// The file "contents" lists what was unpacked: a version, then three counted lists, of 64-bit numbers and C strings,
// and a checksum. A file's time of change is listed with its size, so that one that was written to is not trusted.

static void add_number(struct text *out, uint64_t number) {
    text_add_bytes(out, &number, sizeof number);
}

static void add_string(struct text *out, const char *string) {
    text_add_bytes(out, string, strlen(string) + 1);
}

static bool examine(struct arena *arena, const char *folder, const struct unpacked_file *file, struct file_info *info,
                    struct error *err) {
    const char *path = arena_format(arena, "%s/%s", folder, file->path);
    return arena->failed ? fail_out_of_memory(err) : path_get_info(path, info, err);
}

static bool add_files(struct text *out, const char *folder, const struct unpacked_files *files, struct error *err) {
    add_number(out, files->count);
    for (size_t i = 0; i < files->count; i++) {
        struct file_info info;
        if (!examine(out->arena, folder, &files->items[i], &info, err)) {
            return false;
        }
        add_string(out, files->items[i].path);
        add_string(out, files->items[i].name);
        add_number(out, files->items[i].size);
        add_number(out, (uint64_t)info.modified_ns);
    }
    return true;
}

static bool write_contents(struct arena *arena, const char *folder, const struct unpacked *unpacked,
                           struct error *err) {
    struct text out = {.arena = arena};
    add_number(&out, CONTENTS_VERSION);
    if (!add_files(&out, folder, &unpacked->etl_files, err) || !add_files(&out, folder, &unpacked->other_files, err)) {
        return false;
    }
    add_number(&out, unpacked->warnings.count);
    for (size_t i = 0; i < unpacked->warnings.count; i++) {
        add_string(&out, unpacked->warnings.items[i]);
    }
    add_number(&out, XXH3_64bits(text_chars(&out), out.size));
    const char *path = arena_format(arena, "%s/contents", folder);
    return arena->failed ? fail_out_of_memory(err) : whole_file_write(path, out.chars, out.size, err);
}

static const char *take_string(struct cursor *in) {
    struct bytes string = cursor_string(in);
    return in->failed ? "" : (const char *)string.data;
}

// False unless each file is there, as it was left.
static bool take_files(struct arena *arena, struct cursor *in, const char *folder, struct unpacked_files *files) {
    for (uint64_t left = cursor_u64(in); left && !in->failed; left--) {
        struct unpacked_file file = {.path = take_string(in)};
        file.name = take_string(in);
        file.size = cursor_u64(in);
        struct file_info info;
        if (!examine(arena, folder, &file, &info, &(struct error){0}) || info.size != file.size ||
            (uint64_t)info.modified_ns != cursor_u64(in) || !ARRAY_PUSH(arena, files, file)) {
            return false;
        }
    }
    return !in->failed;
}

static bool read_contents(struct arena *arena, const char *folder, struct unpacked *unpacked, struct error *err) {
    *unpacked = (struct unpacked){0};
    struct bytes contents;
    if (!whole_file_read(arena, arena_format(arena, "%s/contents", folder), MAX_CONTENTS_SIZE, &contents, err)) {
        return false;
    }
    struct cursor in = cursor_over(contents.data, contents.size - MIN(contents.size, sizeof(uint64_t)));
    if (!in.size || load_le64(in.bytes + in.size) != XXH3_64bits(in.bytes, in.size) ||
        cursor_u64(&in) != CONTENTS_VERSION || !take_files(arena, &in, folder, &unpacked->etl_files) ||
        !take_files(arena, &in, folder, &unpacked->other_files)) {
        return false;
    }
    for (uint64_t left = cursor_u64(&in); left && !in.failed; left--) {
        ARRAY_PUSH(arena, &unpacked->warnings, take_string(&in));
    }
    return !in.failed && unpacked->etl_files.count;
}

bool derived_unpack(const struct store *store, struct arena *arena, const struct trace_source *source,
                    const struct progress *progress, struct unpacked *unpacked, struct error *err) {
    const char *folder = derived_path(store, arena, source->key, "unpacked");
    bool existed = path_exists(folder);
    struct error unusable = {0};
    if (existed && read_contents(arena, folder, unpacked, &unusable) && !arena->failed) {
        derived_touch(store, source->key);
        return true;
    }
    struct unpack_request request = {store, source->file, source->name, temporary_path_beside(arena, folder), progress};
    if (arena->failed || unusable.code == ERROR_CODE_OUT_OF_MEMORY) {
        return fail_out_of_memory(err);
    }
    if (existed) {
        remove_quietly(folder);
    }
    bool ok = derived_prepare(store, source->key, err) && unpack_archive(arena, &request, unpacked, err) &&
              write_contents(arena, request.target, unpacked, err);
    struct error refusal = {0};
    if (ok && !path_rename(request.target, folder, &refusal) &&
        !read_contents(arena, folder, unpacked, &(struct error){0})) { // another process may have been quicker
        *err = refusal;
        ok = false;
    }
    remove_quietly(request.target);
    return ok;
}

static uint64_t measure(struct arena *arena, const char *folder, int64_t now_us) {
    uint64_t size = 0;
    struct folder_listing listing = list_quietly(arena, folder);
    for (size_t i = 0; i < listing.count && !arena->failed; i++) {
        const char *path = arena_format(arena, "%s/%s", folder, listing.items[i].name);
        struct file_info info;
        if (listing.items[i].is_link || !path_get_info(path, &info, &(struct error){0})) {
            continue;
        }
        if (fold_ends_with(path, ".tmp") && info.modified_ns / 1000 < now_us - ABANDONED_AFTER_US) {
            remove_quietly(path);
        } else {
            size += info.is_folder ? measure(arena, path, now_us) : info.size;
        }
    }
    return size;
}

static int compare_use(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct derived_folder *)a)->used_unix_us, ((const struct derived_folder *)b)->used_unix_us);
}

struct derived_list derived_list(const struct store *store, struct arena *arena) {
    struct derived_list list = {0};
    int64_t now_us = system_unix_us();
    struct folder_listing all = list_quietly(arena, store_path(store, arena, "derived", NULL));
    for (size_t i = 0; i < all.count; i++) {
        struct arena scratch = {0};
        const char *key = all.items[i].name;
        const char *folder = store_path(store, &scratch, "derived", key);
        struct file_info info;
        if (path_get_info(derived_path(store, &scratch, key, "used"), &info, &(struct error){0}) ||
            path_get_info(folder, &info, &(struct error){0})) {
            ARRAY_PUSH(arena, &list,
                       (struct derived_folder){key, measure(&scratch, folder, now_us), info.modified_ns / 1000});
        }
        arena_deinit(&scratch);
    }
    return SORT_ARRAY(arena, &list, compare_use, NULL) ? list : (struct derived_list){0};
}
