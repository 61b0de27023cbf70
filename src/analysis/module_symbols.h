// The symbol files that a trace's modules ask for.
#pragma once

#include "symbols/lookup.h"
#include "trace/trace.h"

// Each has an empty name where the trace does not identify the file, or names it in a way that no file could be.
struct symbol_file_id module_pdb_id(const struct trace *trace, uint32_t module);
struct symbol_file_id module_binary_id(const struct trace *trace, uint32_t module);

// What names native code: the PDB, or else the binary's exports.
struct symbol_want module_native_want(const struct trace *trace, uint32_t module);

// What gives the lines of .NET methods.
struct symbol_want module_managed_want(const struct trace *trace, uint32_t module);

// Whether --symbol-min-share leaves out a module of this weight.
bool module_is_too_light(const struct symbol_context *context, uint64_t weight, uint64_t total_weight);
