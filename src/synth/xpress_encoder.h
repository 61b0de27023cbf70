// Compresses with XPRESS ("plain LZ77" in [MS-XCA]), as Windows does for ETL buffers.
#pragma once

#include "base/cursor.h"

// The most that `size` bytes can become.
static inline size_t xpress_encoded_limit(size_t size) {
    return size + size / 8 + 8;
}

// Returns how many bytes of `out` it filled.
size_t xpress_encode(struct bytes input, uint8_t *out);
