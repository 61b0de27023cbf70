// The compressed files of a store, such as app.pd_: a cabinet or a zip that holds one file.
#pragma once

#include "base/progress.h"
#include "symbols/find/staging.h"

#define SYMBOL_FILE_MAX_SIZE (UINT64_C(32) << 30)

bool packed_file_has_signature(struct file *file);

// Writes the first file in it to `to`.
MUST_USE bool packed_file_unpack(struct file *file, struct staged_file *to, const struct progress *progress,
                                 struct error *err);
