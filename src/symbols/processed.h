// The processed cache: symbol tables in files that are mapped, not parsed.
#pragma once

#include "symbols/symbol_file.h"

#define PROCESSED_CACHE_MAX_SIZE (UINT64_C(16) << 30)

// The name for what was read from this very file. A stripped PDB has the identity of the full one, so that is not
// enough.
const char *processed_name(struct arena *arena, const struct symbol_file_id *id, const char *path,
                           const struct file_info *info);

// NULL if it is absent, cut or from another version of etwlens.
struct symbol_table *processed_open(const char *folder, const char *name);

// Removes the oldest files when the cache is above its limit.
MUST_USE bool processed_write(const char *folder, const char *name, const struct symbol_table *table,
                              struct error *err);

struct processed_file {
    const char *name;
    struct file_info info;
};
struct processed_files ARRAY_OF(struct processed_file);

// By name.
struct processed_files processed_list(struct arena *arena, const char *folder);
