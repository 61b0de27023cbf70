// Where each section was in the image as it was linked, and how a later tool moved its code (OMAP).
#include "base/sort.h"
#include "symbols/pdb/reading.h"

enum { DEBUG_MOVES_TO_SOURCE = 3, DEBUG_SECTIONS = 5, DEBUG_ORIGINAL_SECTIONS = 10 };
enum { SECTION_HEADER_SIZE = 40, SECTION_IS_CODE = 0x20000020, MAP_ENTRY_SIZE = 20, MAP_IS_ABSOLUTE = 0x200 };
enum { PAGE_SIZE = 0x1000, MAX_SECTION_ALIGNMENT = 0x10000 };

static bool read_debug_stream(struct pdb_reading *pdb, unsigned index, struct cursor *content) {
    struct cursor numbers = pdb->dbi.debug_streams;
    cursor_seek(&numbers, index * 2);
    uint16_t stream = cursor_u16(&numbers);
    return container_read_all(&pdb->container, stream ? stream : NO_STREAM, content, pdb->err);
}

static void add_section_headers(struct pdb_reading *pdb, struct cursor headers) {
    for (const uint8_t *header; (header = cursor_take(&headers, SECTION_HEADER_SIZE));) {
        uint32_t size = load_le32(header + 8) ? load_le32(header + 8) : load_le32(header + 16);
        struct pdb_section section = {load_le32(header + 12), size, load_le32(header + 36) & SECTION_IS_CODE};
        ARRAY_PUSH(pdb->scratch, &pdb->sections, section);
    }
}

// Lays the sections end to end after the headers, and returns the image's size.
static uint64_t place_sections(struct pdb_reading *pdb, uint64_t alignment) {
    uint64_t next = alignment;
    for (size_t i = 0; i < pdb->sections.count; i++) {
        pdb->sections.items[i].start = (uint32_t)next;
        next += (pdb->sections.items[i].size + alignment - 1) / alignment * alignment;
    }
    return next;
}

// The section map gives sizes but no addresses.
static void add_mapped_sections(struct pdb_reading *pdb, uint32_t image_size) {
    struct cursor map = pdb->dbi.section_map;
    cursor_skip(&map, 4);
    for (const uint8_t *entry; (entry = cursor_take(&map, MAP_ENTRY_SIZE));) {
        if (!(load_le16(entry) & MAP_IS_ABSOLUTE)) {
            ARRAY_PUSH(pdb->scratch, &pdb->sections, (struct pdb_section){.size = load_le32(entry + 16)});
        }
    }
    if (!pdb->sections.count) { // a managed PDB has none, and numbers its one section all the same
        ARRAY_PUSH(pdb->scratch, &pdb->sections, (struct pdb_section){0});
    }
    for (uint64_t alignment = PAGE_SIZE; alignment <= MAX_SECTION_ALIGNMENT; alignment *= 2) {
        if (place_sections(pdb, alignment) == image_size) {
            return;
        }
    }
    place_sections(pdb, PAGE_SIZE);
}

bool pdb_read_sections(struct pdb_reading *pdb, uint32_t image_size) {
    struct symbol_table *table = pdb->table;
    struct cursor moves, headers = {0};
    if (!read_debug_stream(pdb, DEBUG_MOVES_TO_SOURCE, &moves) ||
        (moves.size && !read_debug_stream(pdb, DEBUG_ORIGINAL_SECTIONS, &headers)) ||
        (!headers.size && !read_debug_stream(pdb, DEBUG_SECTIONS, &headers))) {
        return false;
    }
    for (const uint8_t *move; (move = cursor_take(&moves, sizeof(struct symbol_move)));) {
        ARRAY_PUSH(&table->arena, &table->moves, (struct symbol_move){load_le32(move), load_le32(move + 4)});
    }
    SORT_ARRAY(&table->arena, &table->moves, compare_starts, NULL);
    if (headers.size) {
        add_section_headers(pdb, headers);
    } else {
        add_mapped_sections(pdb, image_size);
    }
    return true;
}
