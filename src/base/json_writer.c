#include "base/json_writer.h"

#include <inttypes.h>
#include <math.h>

#include "base/utf8.h"

static void add_escape(struct text *text, uint32_t code_point) {
    static const char short_forms[] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    if (code_point < sizeof short_forms && short_forms[code_point]) {
        text_add_char(text, '\\');
        text_add_char(text, short_forms[code_point]);
    } else {
        text_format(text, "\\u%04" PRIx32, code_point);
    }
}

static void add_quoted(struct text *text, const char *value, size_t size) {
    text_add_char(text, '"');
    size_t written = 0;
    for (size_t at = 0; at < size;) {
        uint32_t code_point = (uint8_t)value[at];
        size_t length = code_point < 0x80 ? 1 : utf8_decode(value + at, size - at, &code_point);
        if (length && code_point >= 0x20 && code_point != '"' && code_point != '\\') {
            at += length;
            continue;
        }
        text_add_bytes(text, value + written, at - written);
        add_escape(text, length ? code_point : UTF8_REPLACEMENT);
        written = ++at;
    }
    text_add_bytes(text, value + written, size - written);
    text_add_char(text, '"');
}

static struct text *begin_value(struct json_writer *out, const char *key) {
    struct text *text = &out->text;
    if (text->size && !strchr("{[", text->chars[text->size - 1])) {
        text_add_char(text, ',');
    }
    if (key) {
        add_quoted(text, key, strlen(key));
        text_add_char(text, ':');
    }
    return text;
}

void json_begin_object(struct json_writer *out, const char *key) {
    json_raw(out, key, "{");
}

void json_end_object(struct json_writer *out) {
    text_add_char(&out->text, '}');
}

void json_begin_array(struct json_writer *out, const char *key) {
    json_raw(out, key, "[");
}

void json_end_array(struct json_writer *out) {
    text_add_char(&out->text, ']');
}

void json_int(struct json_writer *out, const char *key, int64_t value) {
    text_format(begin_value(out, key), "%" PRId64, value);
}

void json_uint(struct json_writer *out, const char *key, uint64_t value) {
    text_format(begin_value(out, key), "%" PRIu64, value);
}

void json_bool(struct json_writer *out, const char *key, bool value) {
    json_raw(out, key, value ? "true" : "false");
}

void json_null(struct json_writer *out, const char *key) {
    json_raw(out, key, "null");
}

void json_real(struct json_writer *out, const char *key, double value) {
    if (!isfinite(value)) {
        json_null(out, key);
        return;
    }
    struct text *text = begin_value(out, key);
    if (fabs(value) < 0.1) {
        text_format(text, "%.4g", value + 0.0); // the sum turns -0 into 0
        return;
    }
    size_t start = text->size;
    text_format(text, "%.4f", value);
    size_t end = text->size;
    while (end > start && text->chars[end - 1] == '0') {
        end--;
    }
    text_truncate(text, end > start && text->chars[end - 1] == '.' ? end - 1 : end);
}

void json_hex(struct json_writer *out, const char *key, uint64_t value) {
    text_format(begin_value(out, key), "\"0x%" PRIX64 "\"", value);
}

void json_string(struct json_writer *out, const char *key, const char *value) {
    json_string_sized(out, key, value, strlen(value));
}

void json_string_sized(struct json_writer *out, const char *key, const char *value, size_t size) {
    add_quoted(begin_value(out, key), value, size);
}

void json_optional_string(struct json_writer *out, const char *key, const char *value) {
    if (value && *value) {
        json_string(out, key, value);
    }
}

void json_raw(struct json_writer *out, const char *key, const char *json) {
    text_add(begin_value(out, key), json);
}
