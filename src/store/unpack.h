// Takes the ETL files, symbols and manifests out of an archive, and out of the archives inside it.
//
// No entry's folder is used and no link is made, so nothing can land outside the target:
//   etl/N            the Nth ETL file
//   files/N/NAME     a PDB, a binary or a manifest
#pragma once

#include "base/array.h"
#include "base/progress.h"
#include "store/state.h"

enum {
    UNPACK_MAX_ENTRIES = 100000,
    UNPACK_MAX_DEPTH = 4,       // archives inside one another, the outermost included
    UNPACK_MAX_EXPANSION = 200, // times the archive's size, but at least UNPACK_MIN_ALLOWANCE
};

#define UNPACK_MIN_ALLOWANCE (UINT64_C(1) << 30)

struct unpacked_file {
    const char *path; // below the target
    const char *name; // of an ETL file: as in the archive
    uint64_t size;
};

struct unpacked_files ARRAY_OF(struct unpacked_file);

struct unpacked {
    struct unpacked_files etl_files; // by name; at least one
    struct unpacked_files other_files;
    ARRAY(const char *) warnings;
};

struct unpack_request {
    const struct store *store;
    struct file *file;
    const char *name;   // for messages
    const char *target; // a new folder in the data folder, which a failure leaves for the caller to remove
    const struct progress *progress;
};

MUST_USE bool unpack_archive(struct arena *arena, const struct unpack_request *request, struct unpacked *unpacked,
                             struct error *err);

bool is_manifest_name(const char *name);

// The last part of a name from outside, as valid UTF-8 that every file system takes: at most 200 bytes, with its
// ending.
const char *safe_file_name(struct arena *arena, const char *name);
