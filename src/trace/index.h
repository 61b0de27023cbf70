// The index: a trace's tables in a file that is mapped, not parsed.
#pragma once

#include "trace/load.h"

// `source_key` is any text that changes when the ETL files do. The file appears whole or not at all.
MUST_USE bool trace_index_write(const struct trace *trace, const char *path, const char *source_key,
                                const struct progress *progress, struct error *err);

// NULL, with the reason, if the index is missing, stale, cut, damaged or from another build: then load the trace and
// write it again. The trace takes over the request's files only on success.
MUST_USE struct trace *trace_index_open(const char *path, const char *source_key, const struct load_request *request,
                                        struct error *err);

// A digest of the sources that fill the tables, which the build makes. So no change can meet an index from before it.
extern const char trace_code_version[];
