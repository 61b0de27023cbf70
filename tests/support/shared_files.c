#include "support/shared_files.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/platform/file.h"
#include "base/whole_file.h"

static struct arena arena;
static char scratch_folder[4096];

__attribute__((destructor)) static void clean_up(void) {
    if (scratch_folder[0]) {
        (void)path_remove(scratch_folder, &(struct error){0});
    }
    arena_deinit(&arena);
}

struct arena *test_arena(void) {
    return &arena;
}

const char *shared_file(const char *name) {
    const char *path = arena_format(&arena, "%s/../shared/%s", PROJECT_FOLDER, name);
    struct file_info info;
    if (!path_get_info(path, &info, &(struct error){0})) {
        cr_assert_null(getenv("CI"), "%s is missing, and CI may skip nothing", path);
        cr_log_warn("Skipped: the public sample file %s is not there.", path);
        cr_skip_test("%s is not there", path);
    }
    return path;
}

const char *project_file(const char *name) {
    return arena_format(&arena, "%s/%s", PROJECT_FOLDER, name);
}

const char *built_file(const char *name) {
    return arena_format(&arena, "%s/%s", BUILD_FOLDER, name);
}

const char *scratch_file(const char *name) {
    if (!scratch_folder[0]) {
        const char *parent = getenv("TMPDIR");
        (void)snprintf(scratch_folder, sizeof scratch_folder, "%s/etwlens-test-XXXXXX", parent ? parent : "/tmp");
        cr_assert_not_null(mkdtemp(scratch_folder));
    }
    return arena_format(&arena, "%s/%s", scratch_folder, name);
}

struct bytes bytes_of(const char *text) {
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

struct bytes read_file(const char *path) {
    struct bytes content = {0};
    struct error err = {0};
    cr_assert(whole_file_read(test_arena(), path, INT32_MAX, &content, &err), "%s", err.cause);
    return content;
}

const char *save_file(const char *path, struct bytes content) {
    struct error err = {0};
    const char *folder = arena_format(test_arena(), "%.*s", (int)(strrchr(path, '/') - path), path);
    struct file *file = folder_create(folder, &err) ? file_open(path, FILE_MODE_REPLACE, &err) : NULL;
    cr_assert(file && file_write(file, content.data, content.size, &err), "%s", err.cause);
    file_close(file);
    return path;
}

const char *save_bytes(const char *name, const void *bytes, size_t size) {
    return save_file(scratch_file(name), (struct bytes){bytes, size});
}

uint64_t random_below(uint64_t *state, uint64_t bound) {
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return (value ^ value >> 31) % bound;
}
