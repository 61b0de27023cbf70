// Asking for symbol files. Searches run side by side in the background, and go on after a caller's wait has ended.
#pragma once

#include "symbols/attempt.h"
#include "symbols/service.h"
#include "symbols/symbol_file.h"

struct symbol_want {
    struct symbol_file_id file;
    struct symbol_file_id fallback; // if there is no such file. A binary is taken only from folders and caches
    bool needs_table;
    bool asks_no_server;
};

struct symbol_outcome {
    enum attempt_result result; // ATTEMPT_FOUND for the fallback too
    bool is_fallback;
    const char *path;           // of the file, on this machine
    struct symbol_table *table; // the caller releases it
    struct attempts attempts;
};

// Starts the searches in this order, and waits until the context's deadline. It fails only if cancelled or out of
// memory, and then gives no table. A file with no name is not found.
MUST_USE bool symbol_service_find(struct arena *arena, const struct symbol_context *context,
                                  const struct symbol_want *wants, size_t count, struct symbol_outcome *outcomes,
                                  struct error *err);

// Makes the next request search anew for files of this name, or with NULL for all.
void symbol_service_forget(struct symbol_service *service, const char *name);
