// Blocks whose size is known beforehand. Each is false unless the input yields exactly `size` bytes.
#pragma once

#include "base/cursor.h"

MUST_USE bool decompress_deflate(struct bytes packed, void *out, size_t size);
MUST_USE bool decompress_zstd(struct bytes packed, void *out, size_t size);
