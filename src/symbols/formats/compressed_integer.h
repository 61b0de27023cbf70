// The integers of one, two or four bytes, high byte first, that .NET metadata and CodeView annotations share.
#pragma once

#include "base/cursor.h"

static inline uint32_t cursor_compressed(struct cursor *in) {
    uint32_t first = cursor_u8(in);
    if (first < 0x80) {
        return first;
    }
    uint32_t second = cursor_u8(in);
    if (first < 0xC0) {
        return (first & 0x3F) << 8 | second;
    }
    in->failed |= first >= 0xE0;
    return (first & 0x1F) << 24 | second << 16 | cursor_be16(in);
}
