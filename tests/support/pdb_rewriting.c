#include "support/pdb_rewriting.h"

#include <zlib.h>
#include <zstd.h>

#include "symbols/pdb/container.h"

bool read_pdb_streams(struct arena *arena, const char *path, struct streams *streams, struct error *err) {
    struct container container = {0};
    struct file *file = file_open(path, FILE_MODE_READ, err);
    bool ok = file && container_open(&container, arena, file, err);
    for (struct cursor content; ok && streams->count < container.streams.count;) {
        ok = container_read_all(&container, streams->count, &content, err) && ARRAY_PUSH(arena, streams, content);
    }
    container_close(&container);
    file_close(file);
    return ok;
}

static size_t add_packed(struct text *out, uint32_t method, const char *bytes, size_t size) {
    size_t room = size * 2 + 128, packed_size;
    uint8_t *packed = arena_alloc(out->arena, room, 1);
    if (method == 1) {
        packed_size = ZSTD_compress(packed, room, bytes, size, 1);
    } else { // without zlib's header of 2 bytes and trailer of 4
        uLongf whole_size = room;
        compress2(packed, &whole_size, (const Bytef *)bytes, size, 1);
        packed += 2;
        packed_size = whole_size - 6;
    }
    text_add_bytes(out, packed, packed_size);
    return packed_size;
}

struct bytes msfz_of(struct arena *arena, struct streams streams, size_t chunk_size) {
    enum { HEADER_SIZE = 80 };
    struct text body = {arena}, directory = {arena}, unpacked = {arena}, chunks = {arena};
    for (size_t i = 0; i < streams.count; i++) {
        struct cursor stream = streams.items[i];
        size_t plain = chunk_size ? stream.size / 3 : stream.size;
        if (plain) {
            add_number(&directory, plain, 4);
            add_number(&directory, HEADER_SIZE + body.size, 8);
            text_add_bytes(&body, stream.bytes, plain);
        }
        if (stream.size > plain) {
            add_number(&directory, stream.size - plain, 4);
            add_number(&directory,
                       UINT64_C(1) << 63 | (uint64_t)(unpacked.size / chunk_size) << 32 | unpacked.size % chunk_size,
                       8);
            text_add_bytes(&unpacked, stream.bytes + plain, stream.size - plain);
        }
        add_number(&directory, stream.size || i % 2 ? 0 : UINT32_MAX, 4);
    }
    for (size_t at = 0; at < unpacked.size; at += chunk_size) {
        uint32_t method = 1 + at / chunk_size % 2;
        size_t size = MIN(unpacked.size - at, chunk_size);
        add_number(&chunks, HEADER_SIZE + body.size, 8);
        add_number(&chunks, method, 4);
        add_number(&chunks, add_packed(&body, method, unpacked.chars + at, size), 4);
        add_number(&chunks, size, 4);
    }
    size_t directory_at = HEADER_SIZE + body.size, packed_size = add_packed(&body, 1, directory.chars, directory.size);
    struct text file = {arena};
    text_add_bytes(&file, "Microsoft MSFZ Container\r\n\032ALD\0", 32);
    const uint64_t fields[] = {0,           directory_at,   HEADER_SIZE + body.size, streams.count, 1,
                               packed_size, directory.size, chunks.size / 20,        chunks.size};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        add_number(&file, fields[i], i < 3 ? 8 : 4);
    }
    text_add_bytes(&file, body.chars, body.size);
    text_add_bytes(&file, chunks.chars, chunks.size);
    return (struct bytes){(const uint8_t *)file.chars, file.size};
}
