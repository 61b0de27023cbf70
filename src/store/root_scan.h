// Finds the files under the trace roots that are named like traces. It follows no link.
#pragma once

#include "store/state.h"
#include "store/traces.h"

struct root_file {
    const char *path;
    struct file_info info;
};

struct root_files ARRAY_OF(struct root_file);

// False if some were missed: a folder could not be read, or a limit was reached. Roots that overlap give repeats.
bool scan_roots(const struct store *store, const struct caller *caller, struct arena *arena, struct root_files *files);
