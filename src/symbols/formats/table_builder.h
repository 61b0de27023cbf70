// Filling a symbol table. Readers push rows to its arrays; a failure shows in its arena's `failed`.
#pragma once

#include "base/error.h"
#include "symbols/address_rows.h"
#include "symbols/table.h"

// Empty, with one holder.
MUST_USE struct symbol_table *symbol_table_create(struct error *err);

// The offset of a copy, followed by a zero byte. The first makes any bytes valid UTF-8; the second keeps them.
uint32_t symbol_table_add_text(struct symbol_table *table, struct bytes text);
uint32_t symbol_table_add_bytes(struct symbol_table *table, struct bytes bytes);

// Returns the new row.
uint32_t symbol_table_add_file(struct symbol_table *table, struct bytes name, enum checksum_kind kind,
                               struct bytes checksum);

// Sorts the functions and the blocks. Of several at one address, as a linker folds identical code, the first stays.
void symbol_table_sort(struct symbol_table *table);

// Sorts it for the last time. If memory ran out it releases the table and returns NULL.
MUST_USE struct symbol_table *symbol_table_finish(struct symbol_table *table, struct error *err);

// The error for a file that cannot be read as what it claims to be. `part` is the piece that is wrong.
void error_set_damaged(struct error *err, const char *part);

static inline bool fail_damaged(struct error *err, const char *part) {
    error_set_damaged(err, part);
    return false;
}
