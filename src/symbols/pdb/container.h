// The numbered streams of a PDB, in either container: paged MSF, or compressed MSFZ. One thread reads it.
#pragma once

#include "base/array.h"
#include "base/platform/file.h"

enum { CONTAINER_SIGNATURE_SIZE = 32, NO_STREAM = 0xFFFF };

// A run of a stream's bytes.
struct fragment {
    int64_t stream_offset;
    uint64_t size;
    uint64_t location; // in the file, or among the unpacked chunks laid end to end
    bool is_compressed;
};

struct stream {
    uint64_t size;
    size_t first_fragment, fragment_count;
};

struct chunk {
    int64_t start; // among the unpacked chunks
    uint64_t file_offset;
    uint32_t method, packed_size, size;
    uint8_t *unpacked; // or NULL
};

struct container {
    struct arena *arena;
    struct file *file;
    uint64_t file_size;
    ARRAY(struct stream) streams;
    ARRAY(struct fragment) fragments;
    ARRAY(struct chunk) chunks;
    uint64_t unpacked_size;    // of the chunks now in memory
    uint64_t unpacking_budget; // a file cannot make us unpack the same chunks without end
};

// Whether a file's first bytes are those of either container.
bool container_has_signature(struct bytes start);

// Close it even if this fails. The file stays the caller's.
MUST_USE bool container_open(struct container *container, struct arena *arena, struct file *file, struct error *err);
void container_close(struct container *container);

// 0 for a stream that is absent.
uint64_t container_stream_size(const struct container *container, uint32_t stream);

// Fails if the stream is shorter.
MUST_USE bool container_read(struct container *container, uint32_t stream, uint64_t offset, void *bytes, size_t size,
                             struct error *err);

// The whole stream, in the container's arena. An absent one is empty.
MUST_USE bool container_read_all(struct container *container, uint32_t stream, struct cursor *content,
                                 struct error *err);

// Calls `visit` with the kind and body of each length-prefixed record from `offset` to `end`, in little memory.
typedef void record_visit(void *context, uint16_t kind, struct cursor body);
MUST_USE bool container_scan_records(struct container *container, uint32_t stream, uint64_t offset, uint64_t end,
                                     record_visit *visit, void *context, struct error *err);

// For the two directory readers.
MUST_USE bool container_read_file(struct container *container, uint64_t offset, void *bytes, size_t size,
                                  struct error *err);
void container_add_fragment(struct container *container, uint64_t location, uint64_t size, bool is_compressed);
MUST_USE bool msf_read_directory(struct container *container, struct error *err);
MUST_USE bool msfz_read_directory(struct container *container, struct error *err);
MUST_USE bool msfz_read_unpacked(struct container *container, uint64_t location, uint8_t *bytes, size_t size,
                                 struct error *err);
