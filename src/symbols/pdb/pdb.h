// Windows PDB files, native or managed.
#pragma once

#include "base/guid.h"
#include "base/platform/file.h"
#include "base/progress.h"
#include "symbols/table.h"

// The age is the one that the image asks for: tools that add to a PDB raise only the other.
MUST_USE bool pdb_read_identity(struct file *file, struct guid *guid, uint32_t *age, struct error *err);

// `image_size` may be 0. It settles where the sections are in a PDB that does not say, as NGEN's do not.
MUST_USE struct symbol_table *pdb_read_table(struct file *file, uint32_t image_size, const struct progress *progress,
                                             struct error *err);
