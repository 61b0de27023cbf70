// A GUID in the byte order that Windows stores.
#pragma once

#include "base/cursor.h"

struct guid {
    uint8_t bytes[16];
};

struct guid_text {
    char chars[37];
};

// An initializer, from the five groups as printed: GUID_OF(0x68fdd900, 0x4a3e, 0x11d1, 0x84f4, 0x0000f80464e3).
#define GUID_BYTE(value, index) (uint8_t)((uint64_t)(value) >> (8 * (index)) & 0xFF)
#define GUID_OF(a, b, c, d, e)                                                                                        \
    {                                                                                                                 \
        {                                                                                                             \
            GUID_BYTE(a, 0), GUID_BYTE(a, 1), GUID_BYTE(a, 2), GUID_BYTE(a, 3), GUID_BYTE(b, 0), GUID_BYTE(b, 1),     \
                GUID_BYTE(c, 0), GUID_BYTE(c, 1), GUID_BYTE(d, 1), GUID_BYTE(d, 0), GUID_BYTE(e, 5), GUID_BYTE(e, 4), \
                GUID_BYTE(e, 3), GUID_BYTE(e, 2), GUID_BYTE(e, 1), GUID_BYTE(e, 0)                                    \
        }                                                                                                             \
    }

static inline bool guid_equal(const struct guid *a, const struct guid *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

static inline bool guid_is_zero(const struct guid *guid) {
    return !(load_le64(guid->bytes) | load_le64(guid->bytes + 8));
}

static inline struct guid cursor_guid(struct cursor *in) {
    struct guid guid = {{0}};
    const uint8_t *bytes = cursor_take(in, sizeof guid);
    if (bytes) {
        memcpy(&guid, bytes, sizeof guid);
    }
    return guid;
}

// Lower case, with dashes and no braces.
struct guid_text guid_text(const struct guid *guid);

// Takes either case, with or without braces and dashes.
MUST_USE bool guid_parse(const char *text, struct guid *guid);
