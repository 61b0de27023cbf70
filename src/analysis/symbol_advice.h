// What to add to the symbol path for a trace's modules, and which symbol files they need.
#pragma once

#include "symbols/service.h"
#include "trace/trace.h"

// {ntSymbolPath?, cacheDir, warning?, recommendations[]}. It asks no server.
void symbol_status_write(struct json_writer *out, const char *key, const struct trace *trace,
                         const struct symbol_context *context);

// An array of {module, pdbName, pdbSignature, pdbAge}, for each module that is on a stack and names a PDB.
void symbol_identities_write(struct json_writer *out, const char *key, const struct trace *trace);
