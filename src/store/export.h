// Files that a tool writes for download, at BASE/exports/ID/NAME. One is for its maker, while they can see its trace,
// and for admins. It counts toward the maker's quota, and goes with its trace or after EXPORT_LIFETIME_HOURS.
#pragma once

#include "base/platform/file.h"
#include "store/loaded_trace.h"

enum { EXPORT_LIFETIME_HOURS = 24 };

#define EXPORT_MAX_SIZE (UINT64_C(16) << 30)

struct export;

struct export_info {
    const char *id;
    const char *name;
    const char *content_type;
    const char *url;  // empty in process
    const char *path; // on this machine: show it only where there is no URL
    uint64_t size;
    int64_t expires_unix_us;
};

// Characters of `name` other than ASCII letters, digits, '.' and '-' become '_'. The export lives in the arena.
MUST_USE struct export *export_begin(struct store *store, const struct caller *caller, const struct loaded_trace *from,
                                     const char *name, const char *content_type, struct arena *arena,
                                     struct error *err);

// Buffered, so small pieces are fine.
MUST_USE bool export_write(struct export *export, const void *bytes, size_t size, struct error *err);
MUST_USE bool export_finish(struct export *export, struct export_info *info, struct error *err);

// Discards an export that was not finished. Takes NULL.
void export_close(struct export *export);

MUST_USE struct file *export_open(struct store *store, const struct caller *caller, const char *id, struct arena *arena,
                                  struct export_info *info, struct error *err);
