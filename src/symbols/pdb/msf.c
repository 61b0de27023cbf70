// The paged container: https://llvm.org/docs/PDB/MsfFile.html
#include "symbols/formats/table_builder.h"
#include "symbols/pdb/container.h"

enum { HEADER_SIZE = 52, MIN_PAGE_SIZE = 512, MAX_PAGE_SIZE = 1 << 20 };

struct pages {
    uint32_t size, count;
};

static size_t pages_for(struct pages pages, uint64_t size) {
    return (size + pages.size - 1) / pages.size;
}

// Adds a stream of `size` bytes, whose page numbers come next in `numbers`.
static bool add_stream(struct container *container, struct pages pages, uint32_t size, struct cursor *numbers,
                       struct error *err) {
    if (!ARRAY_PUSH(container->arena, &container->streams,
                    (struct stream){.first_fragment = container->fragments.count})) {
        return fail_out_of_memory(err);
    }
    for (uint64_t done = 0; done < size; done += pages.size) {
        uint32_t page = cursor_u32(numbers);
        if (numbers->failed || page >= pages.count) {
            return fail_damaged(err, "stream directory");
        }
        container_add_fragment(container, (uint64_t)page * pages.size, MIN(size - done, pages.size), false);
    }
    return !container->arena->failed || fail_out_of_memory(err);
}

// The directory, and the list of its own pages, are stored as streams are but have no number.
static bool read_unnumbered(struct container *container, struct pages pages, uint32_t size, struct cursor numbers,
                            struct cursor *content, struct error *err) {
    bool ok = add_stream(container, pages, size, &numbers, err) && container_read_all(container, 0, content, err);
    container->streams.count = container->fragments.count = 0;
    return ok;
}

static bool add_streams(struct container *container, struct pages pages, struct cursor directory, struct error *err) {
    uint32_t count = cursor_u32(&directory);
    struct cursor sizes = cursor_split(&directory, (size_t)count * 4);
    uint64_t total = 0;
    while (cursor_left(&sizes)) {
        uint32_t size = cursor_u32(&sizes);
        size = size == UINT32_MAX ? 0 : size;
        total += size;
        if (total > container->file_size) {
            return fail_damaged(err, "stream directory");
        }
        if (!add_stream(container, pages, size, &directory, err)) {
            return false;
        }
    }
    return !directory.failed || fail_damaged(err, "stream directory");
}

bool msf_read_directory(struct container *container, struct error *err) {
    uint8_t header[MIN_PAGE_SIZE];
    if (!container_read_file(container, 0, header, sizeof header, err)) {
        return false;
    }
    struct pages pages = {.size = load_le32(header + 32), .count = load_le32(header + 40)};
    uint32_t directory_size = load_le32(header + 44);
    if (pages.size < MIN_PAGE_SIZE || pages.size > MAX_PAGE_SIZE || (pages.size & (pages.size - 1)) ||
        directory_size > container->file_size) {
        return fail_damaged(err, "header");
    }
    if ((uint64_t)pages.count * pages.size > container->file_size) {
        return fail_damaged(err, "last pages");
    }
    struct cursor map_pages = cursor_over(header + HEADER_SIZE, sizeof header - HEADER_SIZE), map, directory;
    return read_unnumbered(container, pages, pages_for(pages, directory_size) * 4, map_pages, &map, err) &&
           read_unnumbered(container, pages, directory_size, map, &directory, err) &&
           add_streams(container, pages, directory, err);
}
