// Where a PDB says that a source file can be had: Source Link, and the stream of a source server.
#pragma once

#include "symbols/table.h"

// NULL if no link covers the file. The format: accepted/2020/diagnostics/source-link.md in dotnet/designs.
const char *source_link_url(struct arena *arena, const struct symbol_table *table, const char *file);

struct source_server_entry {
    const char *location; // a web address or a path; NULL if there is none
    bool is_base64;
    bool needs_command; // which is never run
};

// `stream` is the text of a PDB's "srcsrv" stream.
struct source_server_entry source_server_find(struct arena *arena, const char *stream, const char *file);
