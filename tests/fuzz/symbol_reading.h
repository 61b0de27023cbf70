#pragma once

#include "fuzz/fuzzing.h"
#include "symbols/symbol_file.h"

// Reads a PDB or a binary as the server does, and then asks its table about each function.
void read_symbol_file(struct arena *arena, struct bytes content);
