// The folders of what can be rebuilt from a trace. Any process may add or remove one at any time.
//
// A folder's key is an upload's id, or for a file PATHHASH-VERSIONHASH.
#pragma once

#include "store/trace_source.h"
#include "store/unpack.h"

struct derived_folder {
    const char *key;
    uint64_t size;
    int64_t used_unix_us;
};

struct derived_list ARRAY_OF(struct derived_folder);

// DATA/derived/KEY/name
const char *derived_path(const struct store *store, struct arena *arena, const char *key, const char *name);

// Creates the folder if need be, marks it as used now, and removes those of the file's earlier versions.
MUST_USE bool derived_prepare(const struct store *store, const char *key, struct error *err);

// Marks a folder that exists as used now.
void derived_touch(const struct store *store, const char *key);

// The source's archive, as it was unpacked before or is unpacked now, into the derived path "unpacked".
MUST_USE bool derived_unpack(const struct store *store, struct arena *arena, const struct trace_source *source,
                             const struct progress *progress, struct unpacked *unpacked, struct error *err);

// Least recently used first. On the way it removes the temporary files of writers that died.
struct derived_list derived_list(const struct store *store, struct arena *arena);

void derived_remove(const struct store *store, const char *key);

// The index alone, which a trace in memory can do without. Returns the bytes freed.
uint64_t derived_remove_index(const struct store *store, const char *key);
