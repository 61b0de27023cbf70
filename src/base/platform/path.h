// The spelling of paths on this system, and keeping a caller's path inside the folders that it may use.
#pragma once

#include "base/arena.h"
#include "base/error.h"

// Whether the path starts at the top of a file system, a drive or a share.
bool path_is_absolute(const char *path);

// Absolute, with '/' separators and no "." or "..". It works on the text alone and opens nothing.
// On Windows it refuses device names and alternate streams.
MUST_USE const char *path_normalize(struct arena *arena, const char *path, struct error *err);

// What follows `folder` in `path`, without a leading '/', or NULL if `path` is not in it. Both are normalized.
// Letter case matters where it does to the system.
const char *path_below(const char *folder, const char *path);

// As path_resolve of `folder`/`relative`, where `folder` is already resolved, but a link cannot lead outside it.
// On Windows no link below `folder` is followed at all, since it could name a share.
MUST_USE const char *path_resolve_below(struct arena *arena, const char *folder, const char *relative,
                                        struct error *err);

// A folder that callers may name files in, by either spelling.
struct path_root {
    const char *given;
    const char *resolved;
};

// The folder must exist.
MUST_USE bool path_root_init(struct arena *arena, const char *folder, struct path_root *root, struct error *err);

// Resolves a caller's path, which may be relative to any of the roots. One outside them fails with
// ERROR_CODE_FORBIDDEN before anything is opened, so it neither contacts a share nor tells what exists.
MUST_USE const char *path_resolve_in_roots(struct arena *arena, const struct path_root *roots, size_t count,
                                           const char *path, struct error *err);
