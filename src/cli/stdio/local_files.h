// The files on this machine that a bridge's tool calls name. Each is uploaded once, on a thread of its own, so that it
// goes on between the calls of a client that cannot wait for it.
#pragma once

#include "cli/remote/remote.h"

struct local_files;

MUST_USE struct local_files *local_files_create(const struct remote *remote, const struct settings *settings,
                                                struct error *err);

// Stops the uploads, which a later run resumes. Takes NULL.
void local_files_destroy(struct local_files *files);

struct local_file_wait {
    const struct progress *progress;
    int64_t deadline_ns;
    bool only_identifies; // for a call that would delete or unload it, so that an upload would be for nothing

    // Where it stood at the deadline.
    const char *phase;
    uint64_t done, total;
};

// How the server names the trace: `name` itself unless that is a trace on this machine which the server cannot read in
// place. NULL on failure, and with no error at the deadline.
MUST_USE const char *local_files_translate(struct local_files *files, struct arena *arena, const char *name,
                                           struct local_file_wait *wait, struct error *err);
