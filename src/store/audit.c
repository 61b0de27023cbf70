#include "store/audit.h"

#include "base/json_writer.h"
#include "base/log.h"
#include "base/platform/system.h"
#include "base/timestamp.h"
#include "store/state.h"

// The file is opened for each line, so that it can be moved away at any time and other processes can add to it.
static bool append_line(struct store *store, const char *path, const struct text *line, struct error *err) {
    pthread_mutex_lock(&store->audit_lock);
    struct file *file = file_open(path, FILE_MODE_APPEND, &(struct error){0});
    if (!file && store_make_folder(store, "audit", err)) {
        file = file_open(path, FILE_MODE_APPEND, err);
    }
    bool written = file && file_write(file, line->chars, line->size, err);
    file_close(file);
    pthread_mutex_unlock(&store->audit_lock);
    return written;
}

void audit_record(struct store *store, const struct caller *caller, const char *action, ...) {
    if (caller && !store->options.is_server) {
        return;
    }
    struct arena arena = {0};
    struct json_writer out = {.text.arena = &arena};
    struct timestamp_text now = timestamp_text(system_unix_us());
    json_begin_object(&out, NULL);
    json_string(&out, "time", now.chars);
    json_string(&out, "action", action);
    if (caller) {
        json_string(&out, "user", caller->name);
        json_optional_string(&out, "credential", caller->credential);
    }
    va_list pairs;
    va_start(pairs, action);
    for (const char *name = va_arg(pairs, const char *); name; name = va_arg(pairs, const char *)) {
        json_optional_string(&out, name, va_arg(pairs, const char *));
    }
    va_end(pairs);
    json_end_object(&out);
    text_add_char(&out.text, '\n');

    struct error err = {0};
    const char *path = store_path(store, &arena, "audit", arena_format(&arena, "%.7s.jsonl", now.chars));
    if (arena.failed ? !fail_out_of_memory(&err) : !append_line(store, path, &out.text, &err)) {
        log_event(LOG_LEVEL_ERROR, "the audit log was not written", "action", action, "user",
                  caller ? caller->name : NULL, "error", err.cause, NULL);
    }
    arena_deinit(&arena);
}
