#include "base/platform/path.h"

#include "base/platform/file.h"

bool path_root_init(struct arena *arena, const char *folder, struct path_root *root, struct error *err) {
    root->given = path_normalize(arena, folder, err);
    root->resolved = root->given ? path_resolve(arena, root->given, err) : NULL;
    struct file_info info;
    if (!root->resolved || !path_get_info(root->resolved, &info, err)) {
        return false;
    }
    return info.is_folder || FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Name a folder.", "%s is not a folder.", folder);
}

const char *path_resolve_in_roots(struct arena *arena, const struct path_root *roots, size_t count, const char *path,
                                  struct error *err) {
    struct error failure = {0};
    for (size_t i = 0; i < count; i++) {
        const char *joined = path_is_absolute(path) ? path : arena_format(arena, "%s/%s", roots[i].resolved, path);
        const char *normal = arena->failed ? NULL : path_normalize(arena, joined, &failure);
        if (!normal) {
            break;
        }
        const char *relative = path_below(roots[i].resolved, normal);
        relative = relative ? relative : path_below(roots[i].given, normal);
        struct error attempt = {0};
        const char *resolved = relative ? path_resolve_below(arena, roots[i].resolved, relative, &attempt) : NULL;
        if (resolved) {
            return resolved;
        }
        if (failure.code == ERROR_CODE_NONE) {
            failure = attempt;
        }
    }
    if (arena->failed) {
        error_set_out_of_memory(err);
    } else if (failure.code != ERROR_CODE_NONE) {
        (void)FAIL(err, failure.code, failure.next_step, "%s", failure.cause);
    } else {
        (void)FAIL(err, ERROR_CODE_FORBIDDEN, "Name a file under one of them.",
                   "%s is outside the folders that this server may read.", path);
    }
    return NULL;
}
