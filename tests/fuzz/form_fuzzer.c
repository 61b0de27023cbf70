// A content type on one line, then a form. It must read the same whole as a byte at a time.
#include "base/utf8.h"
#include "fuzz/fuzzing.h"
#include "http/form_reader.h"

void write_seeds(UNUSED struct arena *arena) {
    add_text_seed(
        "multipart/form-data; boundary=\"b\"\nbefore\r\n--b\r\nContent-Disposition: form-data; name=private\r\n"
        "\r\ntrue\r\n--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"=?utf-8?B?w6k=?=\"; "
        "filename*=UTF-8''%C3%A9.etl\r\nContent-Type: a/b\r\n\r\nbytes\r\n--\r\n--b--\r\n");
}

static bool note_part(void *seen, const char *name, const char *file_name) {
    REQUIRE(!file_name || utf8_is_valid(file_name, strlen(file_name)));
    text_format(seen, "[%s|%s]", name, file_name ? file_name : "field");
    return true;
}

static bool note_bytes(void *seen, struct bytes bytes) {
    text_add_bytes(seen, bytes.data, bytes.size);
    return true;
}

// Empty if it is refused.
static struct text parts_of(struct arena *arena, const char *content_type, struct bytes body, size_t piece_size) {
    struct text seen = {arena};
    struct error err = {0};
    struct form_reader reader;
    bool ok = form_reader_init(&reader, arena, content_type, (struct form_visitor){note_part, note_bytes, &seen}, &err);
    for (size_t at = 0; ok && at < body.size; at += piece_size) {
        ok = form_reader_feed(&reader, (struct bytes){body.data + at, MIN(piece_size, body.size - at)}, &err);
    }
    if (!ok || !form_reader_finish(&reader, &err)) {
        require_clear_error(&err);
        text_truncate(&seen, 0);
    }
    return seen;
}

void fuzz(struct arena *arena, struct bytes input) {
    char *content_type = arena_copy(arena, input.data, input.size);
    size_t size = strcspn(content_type, "\n");
    content_type[size] = '\0';
    struct bytes body = {input.data + size, input.size - size};
    struct text whole = parts_of(arena, content_type, body, body.size), pieces = parts_of(arena, content_type, body, 1);
    REQUIRE(whole.size == pieces.size && memcmp(text_chars(&whole), text_chars(&pieces), whole.size) == 0);
}
