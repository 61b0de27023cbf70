#include "symbols/formats/table_builder.h"

#include "base/memory.h"
#include "base/sort.h"
#include "base/text.h"
#include "base/utf8.h"

struct symbol_table *symbol_table_create(struct error *err) {
    struct symbol_table *table = memory_alloc(sizeof *table);
    if (table) {
        atomic_init(&table->holders, 1);
        ARRAY_PUSH(&table->arena, &table->chars, '\0');
        ARRAY_PUSH(&table->arena, &table->files, (struct symbol_source_file){0});
    }
    if (!table || table->arena.failed) {
        symbol_table_release(table);
        error_set_out_of_memory(err);
        return NULL;
    }
    return table;
}

uint32_t symbol_table_add_bytes(struct symbol_table *table, struct bytes bytes) {
    size_t offset = table->chars.count;
    table->arena.failed |= bytes.size >= UINT32_MAX - offset;
    if (!bytes.size || table->arena.failed || !ARRAY_RESERVE(&table->arena, &table->chars, bytes.size + 1)) {
        return 0;
    }
    memcpy(table->chars.items + offset, bytes.data, bytes.size);
    table->chars.items[offset + bytes.size] = '\0';
    table->chars.count += bytes.size + 1;
    return (uint32_t)offset;
}

uint32_t symbol_table_add_text(struct symbol_table *table, struct bytes text) {
    uint8_t high_bits = 0;
    for (size_t i = 0; i < text.size; i++) {
        high_bits |= text.data[i];
    }
    if (high_bits < 0x80 || utf8_is_valid(text.data, text.size)) {
        return symbol_table_add_bytes(table, text);
    }
    struct text valid = {.arena = &table->arena};
    text_add_ansi(&valid, text);
    return symbol_table_add_bytes(table, (struct bytes){(const uint8_t *)valid.chars, valid.size});
}

uint32_t symbol_table_add_file(struct symbol_table *table, struct bytes name, enum checksum_kind kind,
                               struct bytes checksum) {
    static const size_t sizes[] = {[CHECKSUM_MD5] = 16, [CHECKSUM_SHA1] = 20, [CHECKSUM_SHA256] = 32};
    struct symbol_source_file file = {.name = symbol_table_add_text(table, name)};
    if (kind && kind < COUNT_OF(sizes) && checksum.size == sizes[kind]) {
        file.checksum_kind = kind;
        memcpy(file.checksum, checksum.data, checksum.size);
    }
    return ARRAY_PUSH(&table->arena, &table->files, file) ? (uint32_t)table->files.count - 1 : 0;
}

static size_t sort_distinct(struct arena *arena, void *items, size_t count, size_t size) {
    sort_stable(arena, items, count, size, compare_starts, NULL);
    uint8_t *rows = items;
    size_t kept = MIN(count, 1);
    for (size_t i = 1; i < count; i++) {
        if (load_le32(rows + i * size) != load_le32(rows + (kept - 1) * size)) {
            memmove(rows + kept++ * size, rows + i * size, size);
        }
    }
    return kept;
}

void symbol_table_sort(struct symbol_table *table) {
    table->functions.count =
        sort_distinct(&table->arena, table->functions.items, table->functions.count, sizeof(struct symbol_function));
    table->blocks.count =
        sort_distinct(&table->arena, table->blocks.items, table->blocks.count, sizeof(struct symbol_block));
}

struct symbol_table *symbol_table_finish(struct symbol_table *table, struct error *err) {
    symbol_table_sort(table);
#define SHRINK_PART(type, name)                             \
    table->arena.failed |= table->name.count >= UINT32_MAX; \
    table->name.items =                                     \
        array_shrink(&table->arena, table->name.items, &table->name.capacity, table->name.count, sizeof(type));
    SYMBOL_TABLE_PARTS(SHRINK_PART)
#undef SHRINK_PART
    if (table->arena.failed) {
        symbol_table_release(table);
        error_set_out_of_memory(err);
        return NULL;
    }
    return table;
}

void error_set_damaged(struct error *err, const char *part) {
    error_set(err, ERROR_CODE_BAD_SYMBOLS, "The file is cut or damaged, in its %s.", part);
    error_suggest(err, "Get a whole copy of it from the build.");
}
