// The format: https://learn.microsoft.com/windows/win32/debug/pe-format
#include "symbols/formats/pe.h"

#include "symbols/formats/table_builder.h"

enum { HEADERS_SIZE = 8192, HEADER_POINTER_AT = 0x3C, SECTION_HEADER_SIZE = 40, SECTION_IS_CODE = 0x20000020 };
enum {
    SIGNATURE = 0x4550,
    MAGIC_64_BIT = 0x20B,
    IMAGE_SIZE_AT = 56,
    DIRECTORY_COUNT_AT_32 = 92,
    DIRECTORY_COUNT_AT_64 = 108
};

bool pe_has_signature(struct bytes start) {
    return start.size >= 2 && memcmp(start.data, "MZ", 2) == 0;
}

static bool read_optional_header(struct pe *pe, struct cursor in) {
    bool is_64_bit = cursor_u16(&in) == MAGIC_64_BIT;
    cursor_seek(&in, IMAGE_SIZE_AT);
    pe->image_size = cursor_u32(&in);
    cursor_seek(&in, is_64_bit ? DIRECTORY_COUNT_AT_64 : DIRECTORY_COUNT_AT_32);
    uint32_t count = cursor_u32(&in);
    for (size_t i = 0; i < MIN(count, COUNT_OF(pe->directories)); i++) {
        pe->directories[i].start = cursor_u32(&in);
        pe->directories[i].size = cursor_u32(&in);
    }
    return !in.failed;
}

static bool read_headers(struct pe *pe, struct cursor in, uint64_t file_size) {
    cursor_seek(&in, HEADER_POINTER_AT);
    cursor_seek(&in, cursor_u32(&in));
    uint32_t signature = cursor_u32(&in);
    pe->machine = cursor_u16(&in);
    pe->section_count = cursor_u16(&in);
    pe->timestamp = cursor_u32(&in);
    cursor_skip(&in, 8);
    uint16_t optional_size = cursor_u16(&in);
    cursor_skip(&in, 2);
    if (signature != SIGNATURE || pe->section_count > PE_MAX_SECTIONS ||
        !read_optional_header(pe, cursor_split(&in, optional_size))) {
        return false;
    }
    for (size_t i = 0; i < pe->section_count; i++) {
        const uint8_t *header = cursor_take(&in, SECTION_HEADER_SIZE);
        if (!header) {
            return false;
        }
        uint32_t loaded_size = load_le32(header + 8), stored_size = load_le32(header + 16);
        struct pe_section section = {load_le32(header + 12), loaded_size ? MIN(loaded_size, stored_size) : stored_size,
                                     load_le32(header + 20), load_le32(header + 36) & SECTION_IS_CODE};
        if (section.size && (uint64_t)section.file_offset + section.size > file_size) {
            return false;
        }
        pe->sections[i] = section;
    }
    return true;
}

bool pe_open(struct pe *pe, struct file *file, struct error *err) {
    *pe = (struct pe){.file = file};
    uint8_t headers[HEADERS_SIZE];
    size_t size;
    struct file_info info;
    return file_get_info(file, &info, err) && file_read_at(file, 0, headers, sizeof headers, &size, err) &&
           (read_headers(pe, cursor_over(headers, size), info.size) || fail_damaged(err, "headers or sections"));
}

const struct pe_section *pe_section_at(const struct pe *pe, uint32_t rva) {
    for (size_t i = 0; i < pe->section_count; i++) {
        if (rva >= pe->sections[i].start && rva - pe->sections[i].start < pe->sections[i].size) {
            return &pe->sections[i];
        }
    }
    return NULL;
}

bool pe_read(struct arena *arena, const struct pe *pe, uint32_t rva, uint32_t size, struct bytes *bytes,
             struct error *err) {
    const struct pe_section *section = pe_section_at(pe, rva);
    size = section ? MIN(size, section->size - (rva - section->start)) : 0;
    uint8_t *data = arena_alloc(arena, size, 1);
    *bytes = (struct bytes){data, 0};
    return (data || fail_out_of_memory(err)) &&
           (!size || file_read_at(pe->file, (uint64_t)section->file_offset + (rva - section->start), data, size,
                                  &bytes->size, err));
}
