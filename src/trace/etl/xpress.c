#include "trace/etl/xpress.h"

// Two long matches share one byte for their lengths. `spare` holds the unused half, or NO_NIBBLE.
enum { NO_NIBBLE = 16, WIDE_COPY = 16 };

static size_t read_long_length(struct cursor *in, unsigned *spare) {
    unsigned nibble = *spare;
    *spare = NO_NIBBLE;
    if (nibble == NO_NIBBLE) {
        uint8_t both = cursor_u8(in);
        nibble = both & 15;
        *spare = both >> 4;
    }
    if (nibble < 15) {
        return nibble + 10;
    }
    size_t length = cursor_u8(in);
    if (length < 255) {
        return length + 25;
    }
    length = cursor_u16(in);
    length = length ? length : cursor_u32(in);
    in->failed |= length < 22;
    return length + 3;
}

// The source may overlap the destination, which repeats it.
static void copy_match(uint8_t *out, size_t distance, size_t length, size_t room) {
    const uint8_t *from = out - distance;
    if (distance >= WIDE_COPY && room >= length + WIDE_COPY) {
        for (size_t i = 0; i < length; i += WIDE_COPY) {
            memcpy(out + i, from + i, WIDE_COPY);
        }
    } else {
        for (size_t i = 0; i < length; i++) {
            out[i] = from[i];
        }
    }
}

static size_t copy_literals(struct cursor *in, uint8_t *out, size_t count, size_t room) {
    size_t available = MIN(cursor_left(in), room);
    if (available >= 32) {
        memcpy(out, in->bytes + in->at, 32); // a fixed size is far quicker, and the excess is overwritten
    } else {
        in->failed |= count > available;
        count = MIN(count, available);
        memcpy(out, in->bytes + in->at, count);
    }
    in->at += count;
    return count;
}

size_t xpress_expand(struct bytes input, uint8_t *out, size_t size) {
    struct cursor in = cursor_over(input.data, input.size);
    unsigned spare = NO_NIBBLE;
    size_t done = 0;
    while (done < size && !in.failed) {
        // A set bit below the 32 flags marks their end.
        uint64_t flags = (uint64_t)cursor_u32(&in) << 32 | UINT64_C(1) << 31;
        for (;;) {
            unsigned literals = (unsigned)__builtin_clzll(flags);
            done += copy_literals(&in, out + done, literals, size - done);
            flags = flags << literals << 1;
            if (!flags || done == size) {
                break;
            }
            uint16_t match = cursor_u16(&in);
            size_t distance = (match >> 3) + 1U;
            size_t length = (match & 7) < 7 ? (match & 7) + 3U : read_long_length(&in, &spare);
            if (in.failed || distance > done) {
                return done;
            }
            length = MIN(length, size - done);
            copy_match(out + done, distance, length, size - done);
            done += length;
        }
    }
    return done;
}
