// From a linker's name to the qualified name that a PDB's procedures use: "std::vector<int>::push_back".
#pragma once

#include "base/arena.h"

// Gives the name itself where it cannot be read. `is_x86` says that C names start with an underscore.
const char *demangle(struct arena *arena, const char *name, bool is_x86);
