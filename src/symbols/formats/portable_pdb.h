// Portable PDB files, which give the source lines of managed code.
#pragma once

#include "base/guid.h"
#include "base/platform/file.h"
#include "symbols/table.h"

bool portable_pdb_has_signature(struct bytes start);
MUST_USE bool portable_pdb_read_identity(struct file *file, struct guid *guid, struct error *err);
MUST_USE struct symbol_table *portable_pdb_read_table(struct file *file, struct error *err);

// The text that such a file holds for one of its documents. False if it has none, or that is damaged.
MUST_USE bool portable_pdb_embedded_source(struct arena *arena, const struct symbol_table *table,
                                           const struct symbol_source_file *file, size_t limit, struct bytes *text);
