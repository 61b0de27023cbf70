// Finds, downloads and keeps symbols for every request of one server. All of it is thread-safe.
#pragma once

#include "base/json_writer.h"
#include "base/progress.h"
#include "symbols/settings.h"

struct symbol_service;

// Who is asking, about which trace, and for how long they will wait. All zero finds no symbols.
struct symbol_context {
    struct symbol_service *service;
    const char *user;            // NULL or "" where there are no tokens
    const char *trace_file;      // a trace read in place: its folder and WPR's folders beside it are searched
    const char *unpacked_folder; // the files of a trace's archive, searched at any depth
    int64_t deadline_ns;         // by system_monotonic_ns; 0 waits to the end
    const struct progress *progress;
};

// Creates no file and starts no thread until one is needed.
MUST_USE struct symbol_service *symbol_service_create(const struct symbol_settings *settings, struct error *err);

// Stops the downloads. No request may still be running.
void symbol_service_destroy(struct symbol_service *service);

// The caller's symbol path, without secrets; "" if there is none.
const char *symbol_service_path(struct arena *arena, const struct symbol_context *context);

// Changes the caller's path alone. It fails, changing nothing, for a server or folder that is not allowed.
MUST_USE bool symbol_service_set_path(struct arena *arena, const struct symbol_context *context, const char *text,
                                      bool appends, struct error *err);

bool symbol_service_has_server(struct arena *arena, const struct symbol_context *context, const char *url);

// Fails for a folder that callers may not name.
MUST_USE bool symbol_service_check_folder(struct arena *arena, const struct symbol_service *service, const char *folder,
                                          struct error *err);

// Where downloads go unless the path says otherwise, and where uploads do. "" without a data folder.
const char *symbol_service_cache_folder(const struct symbol_service *service);
const char *symbol_service_store_folder(const struct symbol_service *service);
// For uploads that only this user's calls find.
const char *symbol_service_private_folder(struct arena *arena, const struct symbol_service *service, const char *user);

const struct symbol_settings *symbol_service_settings(const struct symbol_service *service);

// The caller's path and the options that can change an answer, as an object without secrets.
void symbol_service_write_configuration(const struct symbol_context *context, struct json_writer *out, const char *key);

// Whether an archive's entry of this name is worth unpacking for its symbols or code.
bool symbol_file_name_is_wanted(const char *name);
