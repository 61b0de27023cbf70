// Reading symbol files and running LLVM's tools in tests. Results last until the test ends.
#pragma once

#include <criterion/criterion.h>

#include "support/shared_files.h"
#include "symbols/symbol_file.h"

// The path of a public PDB by its name; "basic32.pdb" is unpacked first.
const char *public_pdb(const char *name);

// The first gives NULL and the error; the second fails the test.
struct symbol_table *try_table(const char *path, struct error *err);
struct symbol_table *read_table(const char *path);

// The output of a shell command, which must succeed.
char *output_of(const char *format, ...) PRINTF_LIKE(1, 2);

// Cuts off and returns the text's next line, or NULL at its end.
char *next_line(char **text);

// The name of the function that holds the address, not of one inlined there; "" if there is none.
const char *outer_name(const struct symbol_table *table, uint32_t address);

// The same function's line and file there.
struct symbol_frame outer_frame(const struct symbol_table *table, uint32_t address);
const char *file_name_of(const struct symbol_table *table, const struct symbol_frame *frame);

// Reads and uses seeded, damaged copies of a symbol file or a processed one. Some must still be readable.
unsigned count_refused_damage(const char *path, bool is_processed);
