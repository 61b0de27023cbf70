// The one way to read untrusted bytes: a bounds-checked, little-endian cursor with a sticky error.
// Read the fields, one per statement, and check `failed` once before using any.
#pragma once

#include <string.h>

#include "base/compiler.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the loads below assume a little-endian host");

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct cursor {
    const uint8_t *bytes;
    size_t size;
    size_t at;
    bool failed;
};

static inline uint16_t load_le16(const uint8_t *bytes) {
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint32_t load_le32(const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t load_le64(const uint8_t *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline struct cursor cursor_over(const void *bytes, size_t size) {
    return (struct cursor){.bytes = bytes ? bytes : "", .size = size};
}

static inline size_t cursor_left(const struct cursor *in) {
    return in->failed ? 0 : in->size - in->at;
}

// After one short read all later reads fail, so `at` still marks the first fault.
static inline const uint8_t *cursor_take(struct cursor *in, size_t count) {
    if (UNLIKELY(in->failed || count > in->size - in->at)) {
        in->failed = true;
        return NULL;
    }
    in->at += count;
    return in->bytes + (in->at - count);
}

static inline void cursor_skip(struct cursor *in, size_t count) {
    (void)cursor_take(in, count);
}

static inline void cursor_seek(struct cursor *in, size_t offset) {
    in->failed |= offset > in->size;
    in->at = in->failed ? in->at : offset;
}

// The next `count` bytes as a cursor of their own, which has failed if they are not there.
static inline struct cursor cursor_split(struct cursor *in, size_t count) {
    const uint8_t *bytes = cursor_take(in, count);
    struct cursor part = cursor_over(bytes, bytes ? count : 0);
    part.failed = !bytes;
    return part;
}

static inline struct bytes cursor_bytes(struct cursor *in, size_t count) {
    struct cursor part = cursor_split(in, count);
    return (struct bytes){part.bytes, part.size};
}

static inline uint8_t cursor_u8(struct cursor *in) {
    const uint8_t *bytes = cursor_take(in, 1);
    return bytes ? *bytes : 0;
}

static inline uint16_t cursor_u16(struct cursor *in) {
    const uint8_t *bytes = cursor_take(in, 2);
    return bytes ? load_le16(bytes) : 0;
}

static inline uint16_t cursor_be16(struct cursor *in) {
    return __builtin_bswap16(cursor_u16(in));
}

static inline uint32_t cursor_u32(struct cursor *in) {
    const uint8_t *bytes = cursor_take(in, 4);
    return bytes ? load_le32(bytes) : 0;
}

static inline uint64_t cursor_u64(struct cursor *in) {
    const uint8_t *bytes = cursor_take(in, 8);
    return bytes ? load_le64(bytes) : 0;
}

static inline double cursor_f64(struct cursor *in) {
    uint64_t bits = cursor_u64(in);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t cursor_pointer(struct cursor *in, unsigned pointer_size) {
    return pointer_size == 8 ? cursor_u64(in) : cursor_u32(in);
}

// 8-bit text without its terminator. Text that runs to the end without one is accepted; no bytes at all fail.
static inline struct bytes cursor_string(struct cursor *in) {
    size_t left = cursor_left(in);
    const uint8_t *end = left ? memchr(in->bytes + in->at, 0, left) : NULL;
    struct bytes text = cursor_bytes(in, end ? (size_t)(end - (in->bytes + in->at)) : left);
    cursor_skip(in, end || !left ? 1 : 0);
    return text;
}

// The same for UTF-16LE. The size is in bytes.
static inline struct bytes cursor_wide_string(struct cursor *in) {
    size_t left = cursor_left(in) & ~(size_t)1;
    size_t size = 0;
    while (size < left && load_le16(in->bytes + in->at + size) != 0) {
        size += 2;
    }
    struct bytes text = cursor_bytes(in, size);
    cursor_skip(in, size < left || !left ? 2 : 0);
    return text;
}
