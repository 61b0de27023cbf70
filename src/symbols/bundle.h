// A zip of symbol files laid out as a store, to carry to a machine with no internet.
#pragma once

#include "symbols/symbol_file.h"

struct bundle_file {
    const struct symbol_file_id *id;
    const char *path;
};

// `path` appears only once it is whole.
MUST_USE bool bundle_write(const char *path, const struct bundle_file *files, size_t count,
                           const struct progress *progress, struct error *err);
