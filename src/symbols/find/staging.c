#include "symbols/find/staging.h"

#include <openssl/sha.h>

#include "base/hex.h"
#include "base/memory.h"
#include "base/platform/system.h"
#include "base/text.h"
#include "base/whole_file.h"

enum { ABANDONED_AFTER_S = 86400, COPY_SIZE = 1 << 20, STABLE_NAME_BYTES = 12 };

static void remove_abandoned(const char *folder) {
    struct arena arena = {0};
    struct folder_listing listing = {0};
    bool exists = folder_list(&arena, folder, &listing, &(struct error){0});
    for (size_t i = 0; exists && i < listing.count; i++) {
        const char *path = arena_format(&arena, "%s/%s", folder, listing.items[i].name);
        struct file_info info;
        if (path_get_info(path, &info, &(struct error){0}) && info.is_regular &&
            system_unix_us() / 1000000 - info.modified_ns / 1000000000 > ABANDONED_AFTER_S) {
            path_remove(path, &(struct error){0});
        }
    }
    arena_deinit(&arena);
}

bool staged_file_begin(struct arena *arena, const char *folder, struct staged_file *staged, struct error *err) {
    *staged = (struct staged_file){.arena = arena, .folder = folder};
    const char *staging = arena_format(arena, "%s/.staging", folder);
    const char *path = temporary_path_beside(arena, arena_format(arena, "%s/part", staging));
    if (arena->failed) {
        return fail_out_of_memory(err);
    }
    remove_abandoned(staging);
    staged->file = folder_create(staging, err) ? file_open(path, FILE_MODE_CREATE_NEW, err) : NULL;
    staged->path = staged->file ? path : NULL;
    return staged->file != NULL;
}

bool staged_file_publish(struct staged_file *staged, const char *name, struct error *err) {
    const char *target = arena_format(staged->arena, "%s/%s", staged->folder, name);
    const char *parent = arena_format(staged->arena, "%.*s", (int)(path_file_name(target) - target), target);
    bool ok = (!staged->arena->failed || fail_out_of_memory(err)) && file_sync(staged->file, err);
    file_close(staged->file);
    staged->file = NULL;
    ok = ok && folder_create(parent, err) && path_rename(staged->path, target, err);
    staged->path = ok ? NULL : staged->path;
    return ok;
}

void staged_file_discard(struct staged_file *staged) {
    file_close(staged->file);
    if (staged->path) {
        path_remove(staged->path, &(struct error){0});
    }
    staged->file = NULL;
    staged->path = NULL;
}

bool staged_file_copy(struct staged_file *staged, struct file *from, struct error *err) {
    uint8_t *buffer = memory_resize(NULL, COPY_SIZE);
    bool ok = buffer || fail_out_of_memory(err);
    size_t got = COPY_SIZE;
    for (uint64_t offset = 0; ok && got == COPY_SIZE; offset += got) {
        ok = file_read_at(from, offset, buffer, COPY_SIZE, &got, err) && file_write(staged->file, buffer, got, err);
    }
    memory_free(buffer);
    return ok;
}

const char *stable_name(struct arena *arena, const char *text) {
    uint8_t digest[SHA256_DIGEST_LENGTH];
    char name[2 * STABLE_NAME_BYTES + 1];
    arena->failed |= !SHA256((const uint8_t *)text, strlen(text), digest);
    hex_encode(digest, STABLE_NAME_BYTES, name);
    return arena_string(arena, name);
}
