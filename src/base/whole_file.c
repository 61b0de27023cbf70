#include "base/whole_file.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "base/platform/system.h"

static bool read_open_file(struct arena *arena, struct file *file, const char *path, size_t limit,
                           struct bytes *content, struct error *err) {
    struct file_info info;
    if (!file_get_info(file, &info, err)) {
        return false;
    }
    if (info.size > limit) {
        return FAIL(err, ERROR_CODE_TOO_LARGE, "Check that it is the right file.",
                    "%s has %" PRIu64 " bytes, and the limit is %zu.", path, info.size, limit);
    }
    uint8_t *bytes = ARENA_NEW(arena, uint8_t, info.size + 1);
    content->data = bytes;
    return bytes ? file_read_at(file, 0, bytes, info.size, &content->size, err) : fail_out_of_memory(err);
}

bool whole_file_read(struct arena *arena, const char *path, size_t limit, struct bytes *content, struct error *err) {
    struct file *file = file_open(path, FILE_MODE_READ, err);
    bool read = file && read_open_file(arena, file, path, limit, content, err);
    file_close(file);
    return read;
}

const char *temporary_path_beside(struct arena *arena, const char *path) {
    static atomic_uint serial;
    return arena_format(arena, "%s.%" PRIx32 "-%" PRIx64 "-%x.tmp", path, system_process_id(),
                        (uint64_t)system_unix_us(), atomic_fetch_add(&serial, 1));
}

bool whole_file_write(const char *path, const void *bytes, size_t size, struct error *err) {
    struct arena arena = {0};
    const char *temporary = temporary_path_beside(&arena, path);
    if (arena.failed) {
        arena_deinit(&arena);
        return fail_out_of_memory(err);
    }
    struct file *file = file_open(temporary, FILE_MODE_CREATE_NEW, err);
    bool written = file && file_write(file, bytes, size, err) && file_sync(file, err);
    file_close(file);
    written = written && path_rename(temporary, path, err);
    if (!written) {
        (void)path_remove(temporary, &(struct error){0});
    }
    arena_deinit(&arena);
    return written;
}
