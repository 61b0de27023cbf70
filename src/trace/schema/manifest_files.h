// Finds the manifests in folders.
#pragma once

#include "trace/schema/catalog.h"

enum { MANIFEST_FOLDER_DEPTH = 4, MANIFEST_MAX_FILES = 10000 };

struct manifest_files {
    ARRAY(const char *) paths;    // by folder and then by name
    ARRAY(const char *) problems; // sentences
};

// Files that end in .man or .xml. Links to folders are not followed.
struct manifest_files manifest_files_find(struct arena *arena, const struct schema_library *library);

// A number that changes when any of those files does.
uint64_t manifest_files_stamp(struct arena *arena, const struct schema_library *library);
