#include <limits.h>
#include <unistd.h>

#include "base/platform/file.h"
#include "base/platform/path.h"
#include "base/platform/path_parts.h"

bool path_is_absolute(const char *path) {
    return path[0] == '/';
}

const char *path_normalize(struct arena *arena, const char *path, struct error *err) {
    char current[PATH_MAX] = "";
    if (!path_is_absolute(path) && !getcwd(current, sizeof current)) {
        (void)FAIL(err, ERROR_CODE_NOT_FOUND, "Give an absolute path.", "The current folder is gone.");
        return NULL;
    }
    struct text normal = {.arena = arena};
    path_add_parts(&normal, arena_format(arena, "%s/%s", current, path));
    if (arena->failed) {
        error_set_out_of_memory(err);
        return NULL;
    }
    return normal.size ? normal.chars : "/";
}

const char *path_below(const char *folder, const char *path) {
    return strncmp(path, folder, strlen(folder)) == 0 ? path_after_folder(folder, path) : NULL;
}

// Resolves one name at a time, so that a missing file behind a link that leaves the folder is refused like one that
// exists.
const char *path_resolve_below(struct arena *arena, const char *folder, const char *relative, struct error *err) {
    const char *resolved = folder;
    for (const char *name = relative; *name;) {
        size_t size = strcspn(name, "/");
        resolved = path_resolve(arena, arena_format(arena, "%s/%.*s", resolved, (int)size, name), err);
        if (!resolved) {
            return NULL;
        }
        if (!path_below(folder, resolved)) {
            (void)FAIL(err, ERROR_CODE_FORBIDDEN, "Copy the file into the folder.",
                       "A link in %s leads outside %s, which is the folder that this server may read.", relative,
                       folder);
            return NULL;
        }
        name += size + (name[size] == '/');
    }
    return resolved;
}
