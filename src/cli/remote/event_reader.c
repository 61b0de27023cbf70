#include "cli/remote/event_reader.h"

#include <string.h>

#include "base/utf8.h"

static bool is_stream(const struct net_response *response) {
    const char *type = net_response_header(response, "Content-Type");
    return type && fold_starts_with(type, "text/event-stream");
}

static bool dispatch(struct event_reader *reader, const char *unnamed, struct error *err) {
    const char *name = reader->name.size ? reader->name.chars : unnamed;
    bool ok = !reader->data.size || reader->take(reader->context, name, reader->data.chars, err);
    text_truncate(&reader->name, 0);
    text_truncate(&reader->data, 0);
    return ok;
}

// The data is JSON, in which a line break means no more than a space.
static void add_data(struct event_reader *reader, const char *line) {
    text_add(&reader->data, reader->data.size && *line ? " " : "");
    text_add(&reader->data, line);
}

static bool end_line(struct event_reader *reader, bool is_of_stream, struct error *err) {
    const char *line = text_chars(&reader->line);
    if (reader->line.size && line[reader->line.size - 1] == '\r') {
        text_truncate(&reader->line, reader->line.size - 1);
    }
    bool ends_event = is_of_stream && !*line;
    if (!is_of_stream) {
        add_data(reader, line);
    } else if (strncmp(line, "data:", 5) == 0) {
        add_data(reader, line + 5 + (line[5] == ' '));
    } else if (strncmp(line, "event:", 6) == 0) {
        text_truncate(&reader->name, 0);
        text_add(&reader->name, line + 6 + (line[6] == ' '));
    }
    text_truncate(&reader->line, 0);
    return reader->arena->failed ? fail_out_of_memory(err) : !ends_event || dispatch(reader, "message", err);
}

bool event_reader_feed(void *context, const struct net_response *response, struct bytes chunk, struct error *err) {
    struct event_reader *reader = context;
    reader->line.arena = reader->name.arena = reader->data.arena = reader->arena;
    bool is_of_stream = is_stream(response);
    for (size_t at = 0; at < chunk.size;) {
        const uint8_t *end = memchr(chunk.data + at, '\n', chunk.size - at);
        size_t size = end ? (size_t)(end - chunk.data) - at : chunk.size - at;
        text_add_bytes(&reader->line, chunk.data + at, size);
        if (reader->line.size + reader->data.size > EVENT_MAX_SIZE) {
            return FAIL(err, ERROR_CODE_TOO_LARGE, "Ask for fewer rows.", "The server's answer passes %d MB.",
                        EVENT_MAX_SIZE >> 20);
        }
        if (end && !end_line(reader, is_of_stream, err)) {
            return false;
        }
        at += size + 1;
    }
    return true;
}

// An event that a stream left unfinished is dropped, as the standard says.
bool event_reader_finish(struct event_reader *reader, const struct net_response *response, struct error *err) {
    return !response->size || is_stream(response) || (end_line(reader, false, err) && dispatch(reader, "", err));
}
