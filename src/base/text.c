#include "base/text.h"

#include <stdio.h>

#include "base/array.h"
#include "base/utf8.h"

static bool make_room(struct text *text, size_t extra) {
    if (extra >= text->capacity - text->size) {
        text->chars = array_grow(text->arena, text->chars, &text->capacity, text->size + 1, MAX(extra, 31), 1);
    }
    return text->chars && extra < text->capacity - text->size;
}

void text_add_bytes(struct text *text, const void *bytes, size_t size) {
    if (size && make_room(text, size)) {
        memcpy(text->chars + text->size, bytes, size);
        text->size += size;
        text->chars[text->size] = '\0';
    }
}

void text_add(struct text *text, const char *chars) {
    text_add_bytes(text, chars, strlen(chars));
}

void text_add_char(struct text *text, char c) {
    text_add_bytes(text, &c, 1);
}

void text_vformat(struct text *text, const char *format, va_list arguments) {
    char small[256];
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(small, sizeof small, format, arguments);
    if (size > 0 && (size_t)size < sizeof small) {
        text_add_bytes(text, small, (size_t)size);
    } else if (size > 0 && make_room(text, (size_t)size)) {
        (void)vsnprintf(text->chars + text->size, (size_t)size + 1, format, again);
        text->size += (size_t)size;
    }
    va_end(again);
}

void text_format(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_truncate(struct text *text, size_t size) {
    if (size < text->size) {
        text->size = size;
        text->chars[size] = '\0';
    }
}

void text_add_utf16(struct text *text, struct bytes little_endian) {
    size_t units = little_endian.size / 2;
    if (!units || !make_room(text, units * 3)) {
        return;
    }
    for (size_t i = 0; i < units; i++) {
        uint32_t unit = load_le16(little_endian.data + 2 * i);
        if (unit >= 0xD800 && unit <= 0xDFFF) {
            uint32_t low = i + 1 < units ? load_le16(little_endian.data + 2 * i + 2) : 0;
            bool paired = unit < 0xDC00 && low >= 0xDC00 && low <= 0xDFFF;
            unit = paired ? 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00) : UTF8_REPLACEMENT;
            i += paired;
        }
        if (!unit) {
            break;
        }
        if (unit < 0x80) {
            text->chars[text->size++] = (char)unit;
        } else {
            text->size += utf8_encode(unit, text->chars + text->size);
        }
    }
    text->chars[text->size] = '\0';
}

void text_add_ansi(struct text *text, struct bytes bytes) {
    const uint8_t *end = bytes.size ? memchr(bytes.data, 0, bytes.size) : NULL;
    size_t size = end ? (size_t)(end - bytes.data) : bytes.size;
    if (utf8_is_valid(bytes.data, size)) {
        text_add_bytes(text, bytes.data, size);
        return;
    }
    for (size_t i = 0; i < size; i++) {
        char encoded[UTF8_MAX_SIZE];
        text_add_bytes(text, encoded, utf8_encode(bytes.data[i], encoded));
    }
}

const char *path_file_name(const char *path) {
    const char *name = path;
    for (; *path; path++) {
        name = *path == '/' || *path == '\\' ? path + 1 : name;
    }
    return name;
}
