// Small files, read or written in one call.
#pragma once

#include "base/platform/file.h"

// The bytes are followed by a zero byte. A file above `limit` fails with ERROR_CODE_TOO_LARGE.
MUST_USE bool whole_file_read(struct arena *arena, const char *path, size_t limit, struct bytes *content,
                              struct error *err);

// Readers see the old file or the new one, never a part, even after a power cut.
MUST_USE bool whole_file_write(const char *path, const void *bytes, size_t size, struct error *err);

// A name beside `path` that no other writer uses. It ends in ".tmp".
const char *temporary_path_beside(struct arena *arena, const char *path);
