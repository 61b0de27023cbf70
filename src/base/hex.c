#include "base/hex.h"

#include <string.h>

int hex_digit_value(char c) {
    if (c >= '0' && c <= '9') {
        return c - '0';
    }
    int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool is_hex_text(const char *text, size_t digits) {
    return strspn(text, "0123456789abcdefABCDEF") == digits && !text[digits];
}

void hex_encode(const void *bytes, size_t size, char *out) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        *out++ = digits[((const uint8_t *)bytes)[i] >> 4];
        *out++ = digits[((const uint8_t *)bytes)[i] & 15];
    }
    *out = '\0';
}

void text_add_hex(struct text *out, struct bytes bytes) {
    enum { STEP = 64 };
    for (size_t at = 0; at < bytes.size; at += STEP) {
        char digits[2 * STEP + 1];
        hex_encode(bytes.data + at, MIN(STEP, bytes.size - at), digits);
        text_add(out, digits);
    }
}
