#pragma once

#include "fuzz/fuzzing.h"
#include "symbols/symbol_file.h"

// The path of what build-programs.sh made for one processor: `extension` is "dll" or "pdb".
const char *built_program(struct arena *arena, unsigned machine, const char *extension);
enum { MACHINE_COUNT = 3 };

void add_file_seed(struct arena *arena, const char *path);

// Reads a PDB or a binary as the server does, and then asks its table about each function and source file.
void read_symbol_file(struct arena *arena, struct bytes content);
