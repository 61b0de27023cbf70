// What both systems' file code has in common.
#pragma once

#include "base/platform/file.h"

// `path` is for the message.
MUST_USE bool file_require_regular(struct file *file, const char *path, struct error *err);

// Sorts it, and fails if memory ran out while it was being filled.
MUST_USE bool folder_listing_finish(struct arena *arena, struct folder_listing *listing, struct error *err);
