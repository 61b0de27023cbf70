// A growing string, or run of bytes, in an arena. When memory runs out it stops growing and the arena's `failed` is
// set.
#pragma once

#include <stdarg.h>

#include "base/arena.h"
#include "base/cursor.h"

// Starts at zero but for `arena`.
struct text {
    struct arena *arena;
    char *chars; // NULL while empty; otherwise followed by a zero byte
    size_t size;
    size_t capacity;
};

static inline const char *text_chars(const struct text *text) {
    return text->chars ? text->chars : "";
}

void text_add(struct text *text, const char *chars);
void text_add_char(struct text *text, char c);
void text_add_bytes(struct text *text, const void *bytes, size_t size);
void text_format(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vformat(struct text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void text_truncate(struct text *text, size_t size);

// These add valid UTF-8 whatever they are given, and stop at a zero unit.
void text_add_utf16(struct text *text, struct bytes little_endian);
// 8-bit text of an unknown code page: kept if it is UTF-8, else read as Latin-1.
void text_add_ansi(struct text *text, struct bytes bytes);

// What follows the last slash of either kind.
const char *path_file_name(const char *path);
