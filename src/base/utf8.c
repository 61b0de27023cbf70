#include "base/utf8.h"

#include <string.h>

size_t utf8_decode(const void *bytes, size_t size, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *in = bytes;
    if (size && in[0] < 0x80) {
        *code_point = in[0];
        return 1;
    }
    if (!size || in[0] < 0xC0 || in[0] >= 0xF8) {
        return 0;
    }
    size_t length = 2 + (size_t)(in[0] >= 0xE0) + (size_t)(in[0] >= 0xF0);
    uint32_t value = in[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if (i >= size || (in[i] & 0xC0) != 0x80) {
            return 0;
        }
        value = value << 6 | (in[i] & 0x3FU);
    }
    if (value < smallest[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) {
        return 0;
    }
    *code_point = value;
    return length;
}

size_t utf8_encode(uint32_t code_point, char out[UTF8_MAX_SIZE]) {
    if (code_point < 0x80) {
        out[0] = (char)code_point;
        return 1;
    }
    size_t length = 2 + (size_t)(code_point >= 0x800) + (size_t)(code_point >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6) {
        out[i] = (char)(0x80 | (code_point & 0x3F));
    }
    out[0] = (char)(0xF00U >> length | code_point);
    return length;
}

bool utf8_is_valid(const void *bytes, size_t size) {
    uint32_t ignored;
    for (size_t at = 0; at < size;) {
        size_t length = utf8_decode((const char *)bytes + at, size - at, &ignored);
        if (!length) {
            return false;
        }
        at += length;
    }
    return true;
}

// Steps over one code point, or one invalid byte, which is given a value that no code point has.
static uint32_t next_code_point(const char **text) {
    uint32_t code_point = 0x110000U + (uint8_t)(*text)[0];
    size_t length = utf8_decode(*text, UTF8_MAX_SIZE, &code_point); // the terminator ends a short sequence
    *text += length ? length : 1;
    return code_point;
}

void utf8_repair(char *text) {
    for (const char *at = text; *at;) {
        if (next_code_point(&at) > 0x10FFFF) {
            text[at - 1 - text] = '?';
        }
    }
}

size_t utf8_prefix_size(const char *text, size_t characters) {
    const char *at = text;
    for (; *at && characters; characters--) {
        (void)next_code_point(&at);
    }
    return (size_t)(at - text);
}

uint32_t utf8_lower(uint32_t code_point) {
    static const struct {
        uint16_t first, last, step, to_lower;
    } capitals[] = {
        {0xC0, 0xD6, 1, 32},   {0xD8, 0xDE, 1, 32},   {0x100, 0x12E, 2, 1},  {0x132, 0x136, 2, 1},
        {0x139, 0x147, 2, 1},  {0x14A, 0x176, 2, 1},  {0x179, 0x17D, 2, 1},  {0x391, 0x3A1, 1, 32},
        {0x3A3, 0x3AB, 1, 32}, {0x400, 0x40F, 1, 80}, {0x410, 0x42F, 1, 32},
    };
    if (code_point < 0x80) {
        return code_point - 'A' < 26 ? code_point + 32 : code_point;
    }
    for (size_t i = 0; i < COUNT_OF(capitals); i++) {
        if (code_point >= capitals[i].first && code_point <= capitals[i].last &&
            (code_point - capitals[i].first) % capitals[i].step == 0) {
            return code_point + capitals[i].to_lower;
        }
    }
    return code_point;
}

void utf8_to_lower(char *text) {
    for (const char *at = text; *at;) {
        char *start = text + (at - text);
        uint32_t code_point = next_code_point(&at);
        char lower[UTF8_MAX_SIZE];
        if (utf8_lower(code_point) != code_point) {
            memcpy(start, lower, utf8_encode(utf8_lower(code_point), lower));
        }
    }
}

int fold_compare(const char *a, const char *b) {
    for (;;) {
        uint32_t left = utf8_lower(next_code_point(&a));
        uint32_t right = utf8_lower(next_code_point(&b));
        if (left != right || !left) {
            return COMPARE(left, right);
        }
    }
}

bool fold_equal(const char *a, const char *b) {
    return fold_compare(a, b) == 0;
}

bool fold_starts_with(const char *text, const char *prefix) {
    while (*prefix) {
        if (utf8_lower(next_code_point(&text)) != utf8_lower(next_code_point(&prefix))) {
            return false;
        }
    }
    return true;
}

bool fold_ends_with(const char *text, const char *suffix) {
    size_t size = strlen(text);
    size_t suffix_size = strlen(suffix);
    return size >= suffix_size && fold_equal(text + size - suffix_size, suffix);
}

bool fold_contains(const char *text, const char *part) {
    for (; !fold_starts_with(text, part); text++) {
        if (!*text) {
            return false;
        }
    }
    return true;
}

static uint32_t ascii_lower(char c) {
    return (uint8_t)c < 0x80 ? utf8_lower((uint8_t)c) : (uint8_t)c;
}

unsigned fold_edit_distance(const char *a, const char *b) {
    enum { LONGEST = 127 };
    unsigned row[LONGEST + 1];
    unsigned width = 0;
    for (row[0] = 0; width < LONGEST && b[width]; width++) {
        row[width + 1] = width + 1;
    }
    for (unsigned i = 0; i < LONGEST && a[i]; i++) {
        unsigned diagonal = row[0]++;
        for (unsigned j = 0; j < width; j++) {
            unsigned replace = diagonal + (ascii_lower(a[i]) != ascii_lower(b[j]));
            unsigned insert_or_delete = MIN(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = MIN(replace, insert_or_delete);
        }
    }
    return row[width];
}
