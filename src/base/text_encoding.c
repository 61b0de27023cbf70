#include "base/text_encoding.h"

#include "base/hex.h"
#include "base/utf8.h"

static const char base64_alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

struct wide_encoding {
    const char *mark;
    size_t unit_size;
    bool is_big_endian;
};

static uint32_t unit_at(const uint8_t *at, const struct wide_encoding *encoding) {
    uint32_t unit = 0;
    for (size_t i = 0; i < encoding->unit_size; i++) {
        unit = unit << 8 | at[encoding->is_big_endian ? i : encoding->unit_size - 1 - i];
    }
    return unit;
}

// Without a mark, it goes by the first character being ASCII.
static const struct wide_encoding *find_wide_encoding(struct bytes bytes) {
    static const struct wide_encoding encodings[] = {
        {"\xFF\xFE\0\0", 4, false},
        {"\0\0\xFE\xFF", 4, true},
        {"\xFF\xFE", 2, false},
        {"\xFE\xFF", 2, true},
    };
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        const struct wide_encoding *encoding = &encodings[i];
        if (bytes.size >= encoding->unit_size && bytes.size % encoding->unit_size == 0 &&
            (memcmp(bytes.data, encoding->mark, encoding->unit_size) == 0 || unit_at(bytes.data, encoding) < 0x80)) {
            return encoding;
        }
    }
    return NULL;
}

static bool add_wide(struct text *text, struct bytes bytes, const struct wide_encoding *encoding) {
    for (size_t at = 0; at < bytes.size; at += encoding->unit_size) {
        uint32_t code_point = unit_at(bytes.data + at, encoding);
        uint32_t next =
            at + encoding->unit_size < bytes.size ? unit_at(bytes.data + at + encoding->unit_size, encoding) : 0;
        if (!code_point) {
            return false;
        }
        if (code_point >> 10 == 0x36 && next >> 10 == 0x37) {
            code_point = 0x10000 + ((code_point & 0x3FF) << 10) + (next & 0x3FF);
            at += encoding->unit_size;
        } else if (code_point >> 11 == 0x1B || code_point > 0x10FFFF) {
            code_point = UTF8_REPLACEMENT;
        }
        char encoded[UTF8_MAX_SIZE];
        text_add_bytes(text, encoded, utf8_encode(code_point, encoded));
    }
    return true;
}

const char *text_decode(struct arena *arena, struct bytes bytes) {
    struct text text = {.arena = arena};
    const struct wide_encoding *wide = find_wide_encoding(bytes);
    if (wide ? !add_wide(&text, bytes, wide) : bytes.size && memchr(bytes.data, 0, bytes.size)) {
        return NULL;
    }
    if (!wide && bytes.size) {
        text_add_ansi(&text, bytes);
    }
    const char *chars = text_chars(&text);
    while (strncmp(chars, "\xEF\xBB\xBF", 3) == 0) {
        chars += 3;
    }
    return arena->failed ? NULL : chars;
}

static size_t space_size(const char *at) {
    if (*at && strchr(" \t\r\n\f\v", *at)) {
        return 1;
    }
    return strncmp(at, "\xC2\xA0", 2) == 0 ? 2 : 0;
}

char *text_trim(char *text) {
    while (space_size(text)) {
        text += space_size(text);
    }
    char *end = text;
    for (char *at = text; *at;) {
        size_t space = space_size(at);
        at += space ? space : 1;
        end = space ? end : at;
    }
    *end = '\0';
    return text;
}

const char *text_from_base64(struct arena *arena, const char *encoded, size_t size) {
    struct text text = {.arena = arena};
    uint32_t bits = 0;
    unsigned bit_count = 0;
    while (size && encoded[size - 1] == '=') {
        size--;
    }
    for (size_t i = 0; i < size; i++) {
        char c = encoded[i];
        const char *digit = c ? strchr(base64_alphabet, c == '-' ? '+' : c == '_' ? '/' : c) : NULL;
        if (!digit) {
            return NULL;
        }
        bits = bits << 6 | (uint32_t)(digit - base64_alphabet);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            text_add_char(&text, (char)(bits >> bit_count));
        }
    }
    return size % 4 != 1 && strlen(text_chars(&text)) == text.size ? text_chars(&text) : NULL;
}

void text_add_base64(struct text *text, const char *plain) {
    size_t size = strlen(plain);
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++) {
            bits = bits << 8 | (at + i < size ? (uint8_t)plain[at + i] : 0);
        }
        for (size_t i = 0; i < 4; i++) {
            text_add_char(text, at + i <= size ? base64_alphabet[bits >> (18 - 6 * i) & 63] : '=');
        }
    }
}

bool text_to_uint(const char *text, uint64_t *value) {
    *value = 0;
    const char *at = text;
    for (; *at >= '0' && *at <= '9'; at++) {
        if (__builtin_mul_overflow(*value, 10, value) || __builtin_add_overflow(*value, *at - '0', value)) {
            return false;
        }
    }
    return at != text && !*at;
}

const char *text_from_percent(struct arena *arena, const char *encoded, size_t size) {
    struct text text = {.arena = arena};
    for (size_t at = 0; at < size; at++) {
        int high = encoded[at] == '%' && size - at > 2 ? hex_digit_value(encoded[at + 1]) : -1;
        int low = high >= 0 ? hex_digit_value(encoded[at + 2]) : -1;
        text_add_char(&text, low >= 0 ? (char)(high << 4 | low) : encoded[at]);
        at += low >= 0 ? 2 : 0;
    }
    const char *chars = text_chars(&text);
    return strlen(chars) == text.size && utf8_is_valid(chars, text.size) ? chars : NULL;
}
