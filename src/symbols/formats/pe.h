// Windows binaries: their identity, their code bytes and their exported names.
#pragma once

#include "base/platform/file.h"
#include "symbols/table.h"

enum { PE_MAX_SECTIONS = 96, PE_EXPORTS = 0, PE_EXCEPTIONS = 3 };
enum pe_machine { PE_MACHINE_X86 = 0x14C, PE_MACHINE_X64 = 0x8664, PE_MACHINE_ARM64 = 0xAA64 };

struct pe_section {
    uint32_t start, size; // of the part that is in the file
    uint32_t file_offset;
    bool is_code;
};

struct pe {
    struct file *file; // stays the caller's
    uint16_t machine;
    uint32_t timestamp, image_size;
    struct code_span directories[PE_EXCEPTIONS + 1];
    struct pe_section sections[PE_MAX_SECTIONS];
    size_t section_count;
};

bool pe_has_signature(struct bytes start);
MUST_USE bool pe_open(struct pe *pe, struct file *file, struct error *err);

// The section that holds an address, or NULL.
const struct pe_section *pe_section_at(const struct pe *pe, uint32_t rva);

// Up to `size` bytes of the loaded image. There are fewer, or none, where the section ends.
MUST_USE bool pe_read(struct arena *arena, const struct pe *pe, uint32_t rva, uint32_t size, struct bytes *bytes,
                      struct error *err);

// The exported functions, each with its true end, so that the code between them stays unnamed.
MUST_USE struct symbol_table *pe_read_exports(struct file *file, struct error *err);
