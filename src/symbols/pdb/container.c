#include "symbols/pdb/container.h"

#include "base/memory.h"
#include "base/sort.h"
#include "symbols/formats/table_builder.h"

static const char msf_signature[] = "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0";
static const char msfz_signature[] = "Microsoft MSFZ Container\r\n\032ALD\0";

bool container_has_signature(struct bytes start) {
    return start.size >= CONTAINER_SIGNATURE_SIZE &&
           (memcmp(start.data, msf_signature, CONTAINER_SIGNATURE_SIZE) == 0 ||
            memcmp(start.data, msfz_signature, CONTAINER_SIGNATURE_SIZE) == 0);
}

bool container_read_file(struct container *container, uint64_t offset, void *bytes, size_t size, struct error *err) {
    size_t got = 0;
    return (offset > container->file_size || file_read_at(container->file, offset, bytes, size, &got, err)) &&
           (got == size || fail_damaged(err, "last pages"));
}

void container_add_fragment(struct container *container, uint64_t location, uint64_t size, bool is_compressed) {
    struct stream *stream = &container->streams.items[container->streams.count - 1];
    struct fragment *last = stream->fragment_count ? &container->fragments.items[container->fragments.count - 1] : NULL;
    if (last && last->is_compressed == is_compressed && last->location + last->size == location) {
        last->size += size;
    } else if (ARRAY_PUSH(container->arena, &container->fragments,
                          (struct fragment){(int64_t)stream->size, size, location, is_compressed})) {
        stream->fragment_count++;
    }
    stream->size += size;
}

bool container_open(struct container *container, struct arena *arena, struct file *file, struct error *err) {
    *container = (struct container){.arena = arena, .file = file};
    struct file_info info;
    uint8_t signature[CONTAINER_SIGNATURE_SIZE];
    if (!file_get_info(file, &info, err)) {
        return false;
    }
    container->file_size = info.size;
    if (!container_read_file(container, 0, signature, sizeof signature, err)) {
        return false;
    }
    bool ok = memcmp(signature, msfz_signature, sizeof signature) == 0 ? msfz_read_directory(container, err)
                                                                       : msf_read_directory(container, err);
    return ok && (!arena->failed || fail_out_of_memory(err));
}

void container_close(struct container *container) {
    for (size_t i = 0; i < container->chunks.count; i++) {
        memory_free(container->chunks.items[i].unpacked);
        container->chunks.items[i].unpacked = NULL;
    }
    container->unpacked_size = 0;
}

uint64_t container_stream_size(const struct container *container, uint32_t stream) {
    return stream != NO_STREAM && stream < container->streams.count ? container->streams.items[stream].size : 0;
}

bool container_read(struct container *container, uint32_t stream, uint64_t offset, void *bytes, size_t size,
                    struct error *err) {
    uint64_t stream_size = container_stream_size(container, stream);
    if (offset > stream_size || size > stream_size - offset) {
        return fail_damaged(err, "streams");
    }
    if (!size) {
        return true;
    }
    const struct stream *row = &container->streams.items[stream];
    const struct fragment *fragment = container->fragments.items + row->first_fragment;
    fragment += search_first_at_least(fragment, row->fragment_count, sizeof *fragment,
                                      offsetof(struct fragment, stream_offset), (int64_t)offset + 1) -
                1;
    for (uint8_t *out = bytes; size; fragment++) {
        uint64_t skipped = offset - fragment->stream_offset;
        size_t count = MIN(size, fragment->size - skipped);
        if (!(fragment->is_compressed
                  ? msfz_read_unpacked(container, fragment->location + skipped, out, count, err)
                  : container_read_file(container, fragment->location + skipped, out, count, err))) {
            return false;
        }
        out += count;
        offset += count;
        size -= count;
    }
    return true;
}

bool container_read_all(struct container *container, uint32_t stream, struct cursor *content, struct error *err) {
    uint64_t size = container_stream_size(container, stream);
    if (size > UINT32_MAX) {
        return fail_damaged(err, "stream sizes");
    }
    uint8_t *bytes = arena_alloc(container->arena, size, 1);
    *content = cursor_over(bytes, size);
    return (bytes || fail_out_of_memory(err)) && container_read(container, stream, 0, bytes, size, err);
}

bool container_scan_records(struct container *container, uint32_t stream, uint64_t offset, uint64_t end,
                            record_visit *visit, void *context, struct error *err) {
    enum { WINDOW = 512 << 10, HEADER_SIZE = 4 }; // well above the largest record, of 64 KB
    uint8_t *window = memory_resize(NULL, WINDOW);
    bool ok = window || fail_out_of_memory(err);
    while (ok && offset + HEADER_SIZE <= end) {
        size_t size = MIN(end - offset, WINDOW), at = 0;
        ok = container_read(container, stream, offset, window, size, err);
        while (ok && at + HEADER_SIZE <= size) {
            size_t length = load_le16(window + at);
            if (length < 2 || at + 2 + length > size) {
                break;
            }
            visit(context, load_le16(window + at + 2), cursor_over(window + at + HEADER_SIZE, length - 2));
            at += 2 + length;
        }
        ok = ok && (at || fail_damaged(err, "records"));
        offset += at;
    }
    memory_free(window);
    return ok;
}
