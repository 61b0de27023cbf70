// The compressed container, as docs/pdb/msfz.md in microsoft/pdb-rs specifies it.
#include <inttypes.h>

#include "base/memory.h"
#include "base/sort.h"
#include "symbols/formats/decompress.h"
#include "symbols/formats/table_builder.h"
#include "symbols/pdb/container.h"

enum { HEADER_SIZE = 80, CHUNK_ENTRY_SIZE = 20, METHOD_NONE = 0, METHOD_ZSTD = 1, METHOD_DEFLATE = 2 };
enum {
    MAX_CHUNK_SIZE = 1 << 30,
    MAX_DIRECTORY_SIZE = 64 << 20,
    MAX_UNPACKED_IN_MEMORY = 128 << 20,
    MAX_REUNPACKING = 32
};
#define MAX_UNPACKED_SIZE (UINT64_C(64) << 30)
#define FILE_OFFSET_MASK ((UINT64_C(1) << 48) - 1)

static bool unpack(struct container *container, const struct chunk *chunk, uint8_t *out, struct error *err) {
    if (chunk->method == METHOD_NONE) {
        return container_read_file(container, chunk->file_offset, out, chunk->size, err);
    }
    uint8_t *bytes = memory_alloc(chunk->packed_size + (size_t)1);
    struct bytes packed = {bytes, chunk->packed_size};
    bool ok = (bytes || fail_out_of_memory(err)) &&
              container_read_file(container, chunk->file_offset, bytes, packed.size, err) &&
              ((chunk->method == METHOD_ZSTD ? decompress_zstd : decompress_deflate)(packed, out, chunk->size) ||
               fail_damaged(err, "compressed chunks"));
    memory_free(bytes);
    return ok;
}

static bool is_in_file(const struct container *container, uint64_t offset, uint64_t size) {
    return offset <= container->file_size && size <= container->file_size - offset;
}

static bool is_sound(const struct container *container, const struct chunk *chunk) {
    return chunk->method <= METHOD_DEFLATE && chunk->size <= MAX_CHUNK_SIZE &&
           is_in_file(container, chunk->file_offset, chunk->packed_size);
}

static bool read_whole(struct container *container, const struct chunk *chunk, struct cursor *content,
                       struct error *err) {
    if (!is_sound(container, chunk) || chunk->size > MAX_DIRECTORY_SIZE) {
        return fail_damaged(err, "header");
    }
    uint8_t *bytes = arena_alloc(container->arena, chunk->size, 1);
    *content = cursor_over(bytes, chunk->size);
    return (bytes || fail_out_of_memory(err)) && unpack(container, chunk, bytes, err);
}

static bool add_chunks(struct container *container, struct cursor table, uint64_t *total, struct error *err) {
    while (cursor_left(&table) >= CHUNK_ENTRY_SIZE) {
        struct chunk chunk = {.start = (int64_t)*total};
        chunk.file_offset = cursor_u64(&table);
        chunk.method = cursor_u32(&table);
        chunk.packed_size = cursor_u32(&table);
        chunk.size = cursor_u32(&table);
        *total += chunk.size;
        if (!is_sound(container, &chunk) || *total > MAX_UNPACKED_SIZE) {
            return fail_damaged(err, "chunk table");
        }
        if (!ARRAY_PUSH(container->arena, &container->chunks, chunk)) {
            return fail_out_of_memory(err);
        }
    }
    container->unpacking_budget = *total * MAX_REUNPACKING;
    return true;
}

static bool add_fragment(struct container *container, uint32_t size, uint64_t location, uint64_t unpacked_total) {
    if (!(location >> 63)) {
        container_add_fragment(container, location & FILE_OFFSET_MASK, size, false);
        return is_in_file(container, location & FILE_OFFSET_MASK, size);
    }
    size_t chunk = location >> 32 & INT32_MAX;
    if (chunk >= container->chunks.count) {
        return false;
    }
    uint64_t start = container->chunks.items[chunk].start + (location & UINT32_MAX);
    container_add_fragment(container, start, size, true);
    return start + size <= unpacked_total;
}

static bool add_streams(struct container *container, uint32_t count, struct cursor directory, uint64_t unpacked_total,
                        struct error *err) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < count && !directory.failed; i++) {
        if (!ARRAY_PUSH(container->arena, &container->streams,
                        (struct stream){.first_fragment = container->fragments.count})) {
            return fail_out_of_memory(err);
        }
        for (uint32_t size = cursor_u32(&directory); size && size != UINT32_MAX; size = cursor_u32(&directory)) {
            total += size;
            if (!add_fragment(container, size, cursor_u64(&directory), unpacked_total) ||
                total > unpacked_total + container->file_size) {
                return fail_damaged(err, "stream directory");
            }
        }
    }
    return !directory.failed || fail_damaged(err, "stream directory");
}

bool msfz_read_directory(struct container *container, struct error *err) {
    uint8_t header[HEADER_SIZE];
    if (!container_read_file(container, 0, header, sizeof header, err)) {
        return false;
    }
    if (load_le64(header + 32)) {
        return FAIL(err, ERROR_CODE_BAD_SYMBOLS, "Convert it to a plain PDB with pdbtool.",
                    "The file uses version %" PRIu64 " of the MSFZ container, and only version 0 is known.",
                    load_le64(header + 32));
    }
    struct chunk directory_chunk = {.file_offset = load_le64(header + 40),
                                    .method = load_le32(header + 60),
                                    .packed_size = load_le32(header + 64),
                                    .size = load_le32(header + 68)};
    struct chunk table_chunk = {.file_offset = load_le64(header + 48), .size = load_le32(header + 76)};
    struct cursor directory, table;
    uint64_t unpacked_total = 0;
    return read_whole(container, &table_chunk, &table, err) && add_chunks(container, table, &unpacked_total, err) &&
           read_whole(container, &directory_chunk, &directory, err) &&
           add_streams(container, load_le32(header + 56), directory, unpacked_total, err);
}

static bool keep_unpacked(struct container *container, struct chunk *chunk, struct error *err) {
    if (chunk->size > container->unpacking_budget) {
        return fail_damaged(err, "order of chunks");
    }
    container->unpacking_budget -= chunk->size;
    if (container->unpacked_size + chunk->size > MAX_UNPACKED_IN_MEMORY) {
        container_close(container);
    }
    uint8_t *bytes = memory_alloc(chunk->size + (size_t)1);
    if (!(bytes || fail_out_of_memory(err)) || !unpack(container, chunk, bytes, err)) {
        memory_free(bytes);
        return false;
    }
    chunk->unpacked = bytes;
    container->unpacked_size += chunk->size;
    return true;
}

bool msfz_read_unpacked(struct container *container, uint64_t location, uint8_t *bytes, size_t size,
                        struct error *err) {
    while (size) {
        struct chunk *chunk =
            &container->chunks.items[FIRST_AT_LEAST(&container->chunks, start, (int64_t)location + 1) - 1];
        if (!chunk->unpacked && !keep_unpacked(container, chunk, err)) {
            return false;
        }
        size_t skipped = location - chunk->start, count = MIN(size, chunk->size - skipped);
        memcpy(bytes, chunk->unpacked + skipped, count);
        bytes += count;
        location += count;
        size -= count;
    }
    return true;
}
