// Takes a PDB apart and writes it in the MSFZ container. The fuzz targets use it too, so it needs no test framework.
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"

struct streams ARRAY_OF(struct cursor);

MUST_USE bool read_pdb_streams(struct arena *arena, const char *path, struct streams *streams, struct error *err);

// Each stream has a plain fragment and a compressed one. Chunks take turns at the two methods, and fragments span them.
// With a `chunk_size` of 0 the streams are all plain.
struct bytes msfz_of(struct arena *arena, struct streams streams, size_t chunk_size);

// Its lowest `size` bytes, little-endian.
static inline void add_number(struct text *out, uint64_t value, size_t size) {
    text_add_bytes(out, &value, size);
}
