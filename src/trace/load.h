// From ETL files to a trace.
#pragma once

#include "base/platform/file.h"
#include "base/progress.h"
#include "trace/trace.h"

enum { TRACE_MAX_FILES = 256, ETL_SIGNATURE_SIZE = 80 };

struct trace_file {
    struct file *file;
    const char *name; // for messages
};

struct load_request {
    // The files of one recording. The trace takes them over, and they are closed if the load fails.
    const struct trace_file *files;
    size_t file_count;
    unsigned threads; // the tables do not depend on it
    // Phases: "indexing buffers", "reading" (in bytes), "resolving" and "building tables".
    const struct progress *progress;
};

// Whether a file that begins with these bytes is an ETL file. It needs ETL_SIGNATURE_SIZE of them.
bool etl_has_signature(struct bytes start);

// A cut or damaged file loads as far as it is whole; see the trace's `health`.
MUST_USE struct trace *trace_load(const struct load_request *request, struct error *err);

// The same for one file, by its path.
MUST_USE struct trace *trace_load_path(const char *path, unsigned threads, struct error *err);

// The last step of a load, and of opening an index.
MUST_USE bool trace_take_files(struct trace *trace, const struct load_request *request, struct error *err);
