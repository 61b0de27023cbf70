// Sends a file on this machine to a server by tus, so that a broken upload goes on from where it stopped.
#pragma once

#include "cli/remote/remote.h"
#include "store/upload.h"

// A trace on this machine. Close its file.
struct local_trace {
    const char *path; // resolved
    struct file *file;
    struct file_info info;
    char sha256[SHA256_TEXT_SIZE]; // after local_trace_hash
};

// Fails for a file that starts as neither ETL nor an archive, so that no other file leaves the machine.
MUST_USE bool local_trace_open(struct arena *arena, const char *path, struct local_trace *trace, struct error *err);
MUST_USE bool local_trace_hash(struct local_trace *trace, const struct progress *progress, struct error *err);

struct trace_upload {
    const struct remote *remote;
    const struct local_trace *trace; // hashed
    const char *name;                // NULL for the file's
    bool is_private;
    const char *state_folder; // where the next run finds an unfinished upload, or NULL
    unsigned retries;         // in a row that bring no byte further
    const struct progress *progress;
};

MUST_USE bool trace_upload_run(const struct trace_upload *upload, struct upload_result *result, struct error *err);
