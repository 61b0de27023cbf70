// Public symbols: all that a stripped, NGEN or ReadyToRun PDB has. They have no sizes, so each is taken to end at the
// next symbol, or at the end of the piece that its object file gave to the section.
#include "base/sort.h"
#include "symbols/pdb/reading.h"

enum { S_PUB32 = 0x110E, PUBLIC_IS_CODE = 3 };
#define CONTRIBUTIONS_WITH_COFF_SECTION (UINT32_C(0xEFFE0000) + 20140516)

struct publics {
    struct pdb_reading *pdb;
    ARRAY(struct symbol_function) found;
    struct code_spans contributions;
};

// NGEN adds "$#Assembly#Token" to a method's name.
static struct bytes without_method_token(struct bytes name) {
    for (size_t at = name.size; at-- > 1;) {
        if (name.data[at - 1] == '$' && name.data[at] == '#' && memchr(name.data + at + 1, '#', name.size - at - 1)) {
            return (struct bytes){name.data, at - 1};
        }
    }
    return name;
}

static void note_public(void *context, uint16_t kind, struct cursor in) {
    struct publics *publics = context;
    struct pdb_reading *pdb = publics->pdb;
    if (kind != S_PUB32) {
        return;
    }
    struct symbol_function function = {.flags = FUNCTION_IS_DECORATED};
    uint32_t flags = cursor_u32(&in);
    uint32_t offset = cursor_u32(&in);
    uint16_t section_number = cursor_u16(&in);
    if (in.failed || !pdb_address(pdb, section_number, offset, &function.start)) {
        return;
    }
    const struct pdb_section *section = &pdb->sections.items[section_number - 1];
    if (offset >= section->size || !(flags & PUBLIC_IS_CODE || section->is_code)) {
        return;
    }
    const struct symbol_function *before = LAST_AT_OR_BEFORE(pdb->table->functions, function.start);
    if (before && function.start - before->start < before->size) {
        return;
    }
    function.size = section->size - offset;
    function.name = symbol_table_add_text(pdb->table, without_method_token(cursor_string(&in)));
    if (function.name) {
        ARRAY_PUSH(pdb->scratch, &publics->found, function);
    }
}

static void read_contributions(struct publics *publics) {
    struct pdb_reading *pdb = publics->pdb;
    struct cursor in = pdb->dbi.contributions;
    size_t entry_size = cursor_u32(&in) == CONTRIBUTIONS_WITH_COFF_SECTION ? 32 : 28;
    for (const uint8_t *entry; (entry = cursor_take(&in, entry_size));) {
        struct code_span span = {.size = load_le32(entry + 8)};
        if (span.size && pdb_address(pdb, load_le16(entry), load_le32(entry + 4), &span.start)) {
            ARRAY_PUSH(pdb->scratch, &publics->contributions, span);
        }
    }
    SORT_ARRAY(pdb->scratch, &publics->contributions, compare_starts, NULL);
}

bool pdb_read_publics(struct pdb_reading *pdb) {
    struct symbol_table *table = pdb->table;
    struct publics publics = {.pdb = pdb};
    uint64_t size = container_stream_size(&pdb->container, pdb->dbi.record_stream);
    if (!container_scan_records(&pdb->container, pdb->dbi.record_stream, 0, size, note_public, &publics, pdb->err)) {
        return false;
    }
    if (!publics.found.count) {
        return true;
    }
    read_contributions(&publics);
    for (size_t i = 0; i < publics.found.count; i++) {
        struct symbol_function function = publics.found.items[i];
        const struct code_span *piece = LAST_AT_OR_BEFORE(publics.contributions, function.start);
        if (piece && function.start - piece->start < piece->size) {
            function.size = MIN(function.size, piece->size - (function.start - piece->start));
        }
        ARRAY_PUSH(&table->arena, &table->functions, function);
    }
    symbol_table_sort(table);
    for (size_t i = 0; i + 1 < table->functions.count; i++) {
        struct symbol_function *function = &table->functions.items[i];
        if (function->flags & FUNCTION_IS_DECORATED) {
            function->size = MIN(function->size, function[1].start - function->start);
        }
    }
    return true;
}
