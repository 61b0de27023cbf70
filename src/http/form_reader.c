#include "http/form_reader.h"

#include <string.h>

#include "base/text_encoding.h"
#include "base/utf8.h"

#define LINE_END "\r\n"

static bool fail_malformed(const char *fault, struct error *err) {
    return FAIL(err, ERROR_CODE_INVALID_ARGUMENT,
                "Use curl -F file=@app.etl, or send the bare bytes with PUT /traces/NAME.", "The form %s.", fault);
}

// The value of `; name=value` in a header, or NULL. Browsers and curl escape nothing with a backslash.
static const char *parameter_of(struct arena *arena, const char *header, const char *name) {
    for (const char *at = strchr(header, ';'); at; at = strchr(at, ';')) {
        at += strspn(at, "; \t");
        size_t name_size = strcspn(at, "=; \t");
        bool is_wanted = name_size == strlen(name) && fold_starts_with(at, name);
        at += name_size + strspn(at + name_size, "= \t");
        bool is_quoted = *at == '"';
        at += is_quoted;
        size_t size = strcspn(at, is_quoted ? "\"" : "; \t");
        if (is_wanted) {
            return arena_format(arena, "%.*s", (int)size, at);
        }
        at += size;
    }
    return NULL;
}

// For a name that is not ASCII, .NET sends filename*=utf-8''PERCENT-ENCODED, filename="=?utf-8?B?BASE64?=", or both.
static const char *file_name_of(struct arena *arena, const char *disposition) {
    static const char extended_start[] = "utf-8''", word_start[] = "=?utf-8?B?";
    const char *extended = parameter_of(arena, disposition, "filename*");
    const char *plain = parameter_of(arena, disposition, "filename");
    const char *name = NULL;
    if (extended && fold_starts_with(extended, extended_start)) {
        extended += strlen(extended_start);
        name = text_from_percent(arena, extended, strlen(extended));
    } else if (plain && fold_starts_with(plain, word_start)) {
        name = text_from_base64(arena, plain + strlen(word_start), strcspn(plain + strlen(word_start), "?"));
    }
    name = name ? name : plain;
    return name ? text_decode(arena, (struct bytes){(const uint8_t *)name, strlen(name)}) : NULL;
}

static bool begin_part(struct form_reader *reader, struct error *err) {
    struct arena *arena = reader->headers.arena;
    const char *line = text_chars(&reader->headers);
    while (line && !fold_starts_with(line, LINE_END "Content-Disposition:")) {
        line = strchr(line + (*line != '\0'), '\r');
    }
    line = line ? line + strlen(LINE_END) : "";
    const char *disposition = arena_format(arena, "%.*s", (int)strcspn(line, LINE_END), line);
    const char *name = parameter_of(arena, disposition, "name");
    const char *file_name = file_name_of(arena, disposition);
    if (arena->failed) {
        return fail_out_of_memory(err);
    }
    reader->place = FORM_AT_CONTENT;
    return name || file_name ? reader->visitor.begin_part(reader->visitor.context, name ? name : "", file_name)
                             : fail_malformed("has a part with no name", err);
}

// What follows a delimiter: "--" at the form's end, or else a line end, the headers and an empty line.
static bool take_header_byte(struct form_reader *reader, char byte, struct error *err) {
    static const char ending[] = LINE_END LINE_END;
    struct text *headers = &reader->headers;
    text_add_char(headers, byte);
    if (headers->arena->failed) {
        return fail_out_of_memory(err);
    }
    if (headers->size == 2 && strcmp(headers->chars, "--") == 0) {
        reader->place = FORM_AT_END;
    }
    if (headers->size >= strlen(ending) && strcmp(headers->chars + headers->size - strlen(ending), ending) == 0) {
        return begin_part(reader, err);
    }
    return headers->size < FORM_MAX_PART_HEADERS_SIZE || fail_malformed("has a part whose headers do not end", err);
}

static bool give(const struct form_reader *reader, const void *bytes, size_t size) {
    return !size || reader->place == FORM_AT_PREAMBLE ||
           reader->visitor.take_bytes(reader->visitor.context, (struct bytes){bytes, size});
}

// Whether the bytes are `text`, as far as both go.
static bool could_start(const uint8_t *bytes, const uint8_t *end, const char *text) {
    return memcmp(bytes, text, MIN((size_t)(end - bytes), strlen(text))) == 0;
}

// Moves `at` past the next delimiter, or to `end`. The delimiter's only '\r' is its first byte, so after a mismatch no
// other can have begun within the bytes that were held back.
static bool take_content(struct form_reader *reader, const uint8_t **at, const uint8_t *end) {
    const uint8_t *match = *at;
    if (!could_start(match, end, reader->delimiter + reader->held)) {
        do {
            match = memchr(match, '\r', (size_t)(end - match));
        } while (match && !could_start(match, end, reader->delimiter) && ++match);
        match = match ? match : end;
        if (!give(reader, reader->delimiter, reader->held) || !give(reader, *at, (size_t)(match - *at))) {
            return false;
        }
        reader->held = 0;
    }
    size_t matched = MIN((size_t)(end - match), strlen(reader->delimiter + reader->held));
    *at = match + matched;
    reader->held += matched;
    if (!reader->delimiter[reader->held]) {
        reader->held = 0;
        reader->place = FORM_AT_HEADERS;
        text_truncate(&reader->headers, 0);
    }
    return true;
}

bool form_reader_init(struct form_reader *reader, struct arena *arena, const char *content_type,
                      struct form_visitor visitor, struct error *err) {
    const char *boundary = parameter_of(arena, content_type, "boundary");
    if (!boundary || !*boundary || strlen(boundary) > FORM_MAX_BOUNDARY_SIZE || strchr(boundary, '\r')) {
        return arena->failed ? fail_out_of_memory(err)
                             : fail_malformed("has no valid boundary in its Content-Type", err);
    }
    // The first delimiter needs no line end before it.
    *reader = (struct form_reader){visitor, FORM_AT_PREAMBLE, arena_format(arena, LINE_END "--%s", boundary),
                                   strlen(LINE_END), .headers.arena = arena};
    return !arena->failed || fail_out_of_memory(err);
}

bool form_reader_feed(struct form_reader *reader, struct bytes piece, struct error *err) {
    const uint8_t *at = piece.data, *end = piece.data + piece.size;
    bool ok = true;
    while (ok && at < end && reader->place != FORM_AT_END) {
        ok = reader->place == FORM_AT_HEADERS ? take_header_byte(reader, (char)*at++, err)
                                              : take_content(reader, &at, end);
    }
    return ok;
}

bool form_reader_finish(const struct form_reader *reader, struct error *err) {
    return reader->place == FORM_AT_END ||
           fail_malformed("is cut short, or its boundary is not the one announced", err);
}
