// What both systems' spellings of a path have in common. Pure text.
#pragma once

#include "base/text.h"

// Appends "/name" for each name in `parts`, which '/' separates. "." is dropped, and ".." takes back one name, but
// nothing that `path` held before the call.
void path_add_parts(struct text *path, const char *parts);

// As path_below, given that the first strlen(folder) bytes of `path` match `folder`.
const char *path_after_folder(const char *folder, const char *path);
