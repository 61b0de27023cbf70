#include "base/guid.h"

#include "base/hex.h"

static const uint8_t printed_order[16] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};

static bool dash_comes_before(size_t index) {
    return index == 4 || index == 6 || index == 8 || index == 10;
}

struct guid_text guid_text(const struct guid *guid) {
    struct guid_text text;
    char *out = text.chars;
    for (size_t i = 0; i < sizeof *guid; i++, out += 2) {
        if (dash_comes_before(i)) {
            *out++ = '-';
        }
        hex_encode(&guid->bytes[printed_order[i]], 1, out);
    }
    return text;
}

bool guid_parse(const char *text, struct guid *guid) {
    bool braced = *text == '{';
    text += braced;
    for (size_t i = 0; i < sizeof *guid; i++, text += 2) {
        text += dash_comes_before(i) && *text == '-';
        int high = hex_digit_value(text[0]);
        int low = high < 0 ? -1 : hex_digit_value(text[1]);
        if (low < 0) {
            return false;
        }
        guid->bytes[printed_order[i]] = (uint8_t)(high * 16 + low);
    }
    return strcmp(text, braced ? "}" : "") == 0;
}
