#include "synth/xpress_encoder.h"

enum { MIN_MATCH = 3, MAX_DISTANCE = 8192, HASH_BITS = 12 };

struct encoder {
    uint8_t *out;
    size_t size;
    size_t flags_at;
    uint32_t flags;
    unsigned flag_count;
    size_t nibble_at; // the byte whose high half is still free, or 0
};

static void put(struct encoder *encoder, uint32_t value, size_t size) {
    memcpy(encoder->out + encoder->size, &value, size);
    encoder->size += size;
}

static void put_flag(struct encoder *encoder, bool is_match) {
    encoder->flags = encoder->flags << 1 | is_match;
    if (++encoder->flag_count == 32) {
        memcpy(encoder->out + encoder->flags_at, &encoder->flags, 4);
        encoder->flag_count = 0;
        encoder->flags_at = encoder->size;
        encoder->size += 4;
    }
}

static void put_nibble(struct encoder *encoder, unsigned nibble) {
    if (encoder->nibble_at) {
        encoder->out[encoder->nibble_at] |= nibble << 4;
        encoder->nibble_at = 0;
    } else {
        encoder->nibble_at = encoder->size;
        put(encoder, nibble, 1);
    }
}

static void put_match(struct encoder *encoder, size_t distance, size_t length) {
    put(encoder, (distance - 1) << 3 | MIN(length - 3, 7), 2);
    if (length >= 10) {
        put_nibble(encoder, MIN(length - 10, 15));
    }
    if (length >= 25) {
        put(encoder, MIN(length - 25, 255), 1);
    }
    if (length >= 25 + 255) {
        put(encoder, length - 3 > UINT16_MAX ? 0 : length - 3, 2);
    }
    if (length - 3 > UINT16_MAX) {
        put(encoder, length - 3, 4);
    }
}

size_t xpress_encode(struct bytes input, uint8_t *out) {
    uint32_t last_seen[1 << HASH_BITS] = {0};
    struct encoder encoder = {.out = out, .size = 4};
    for (size_t at = 0; at < input.size;) {
        size_t from = 0;
        size_t length = 0;
        if (input.size - at >= 4) {
            uint32_t *seen = &last_seen[(load_le32(input.data + at) << 8) * 2654435761U >> (32 - HASH_BITS)];
            from = *seen;
            *seen = (uint32_t)at;
            while (from < at && at - from <= MAX_DISTANCE && at + length < input.size &&
                   input.data[from + length] == input.data[at + length]) {
                length++;
            }
        }
        if (length >= MIN_MATCH) {
            put_match(&encoder, at - from, length);
        } else {
            put(&encoder, input.data[at], 1);
        }
        put_flag(&encoder, length >= MIN_MATCH);
        at += length >= MIN_MATCH ? length : 1;
    }
    // The unused flags are ones: a match with no bytes behind it ends the stream.
    uint32_t last_flags = (uint32_t)((((uint64_t)encoder.flags + 1) << (32 - encoder.flag_count)) - 1);
    memcpy(out + encoder.flags_at, &last_flags, 4);
    return encoder.size;
}
