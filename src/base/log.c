#include "base/log.h"

#include <stdio.h>

#include "base/json_writer.h"
#include "base/platform/system.h"
#include "base/timestamp.h"

static enum log_level lowest_level = LOG_LEVEL_WARNING;
static void (*line_sink)(enum log_level level, const char *line);
static _Thread_local char request_id[LOG_REQUEST_ID_SIZE];

void log_set_level(enum log_level level) {
    lowest_level = level;
}

void log_set_sink(void (*sink)(enum log_level level, const char *line)) {
    line_sink = sink;
}

void log_set_request_id(const char *id) {
    (void)snprintf(request_id, sizeof request_id, "%s", id ? id : "");
}

const char *log_request_id(void) {
    return request_id;
}

static void emit(enum log_level level, struct text *line) {
    if (line_sink) {
        line_sink(level, text_chars(line));
        return;
    }
    text_add_char(line, '\n');
    (void)fwrite(text_chars(line), 1, line->size, stderr); // one write, so that threads do not interleave
    (void)fflush(stderr);
}

void log_event(enum log_level level, const char *message, ...) {
    static const char *const level_names[] = {"debug", "info", "warning", "error"};
    if (level < lowest_level || level >= LOG_LEVEL_OFF) {
        return;
    }
    struct arena arena = {0};
    struct json_writer line = {.text.arena = &arena};
    json_begin_object(&line, NULL);
    json_string(&line, "time", timestamp_text(system_unix_us()).chars);
    json_string(&line, "level", level_names[level]);
    json_string(&line, "message", message);
    json_optional_string(&line, "requestId", request_id);
    va_list fields;
    va_start(fields, message);
    for (const char *name = va_arg(fields, const char *); name; name = va_arg(fields, const char *)) {
        json_optional_string(&line, name, va_arg(fields, const char *));
    }
    va_end(fields);
    json_end_object(&line);
    if (!arena.failed) {
        emit(level, &line.text);
    }
    arena_deinit(&arena);
}
