#include "synth/etl_payload.h"

#include <stdlib.h>

#include "base/hex.h"
#include "base/utf8.h"

void etl_put_bytes(struct etl_payload *payload, const void *bytes, size_t size) {
    if (size) {
        text_add_bytes(&payload->bytes, bytes, size);
    }
}

void etl_put_u8(struct etl_payload *payload, uint8_t value) {
    etl_put_bytes(payload, &value, sizeof value);
}

void etl_put_u16(struct etl_payload *payload, uint16_t value) {
    etl_put_bytes(payload, &value, sizeof value);
}

void etl_put_be16(struct etl_payload *payload, uint16_t value) {
    etl_put_u16(payload, __builtin_bswap16(value));
}

void etl_put_u32(struct etl_payload *payload, uint32_t value) {
    etl_put_bytes(payload, &value, sizeof value);
}

void etl_put_u64(struct etl_payload *payload, uint64_t value) {
    etl_put_bytes(payload, &value, sizeof value);
}

void etl_put_f64(struct etl_payload *payload, double value) {
    etl_put_bytes(payload, &value, sizeof value);
}

void etl_put_pointer(struct etl_payload *payload, uint64_t value) {
    etl_put_bytes(payload, &value, payload->pointer_size == 4 ? 4 : 8);
}

void etl_put_guid(struct etl_payload *payload, struct guid guid) {
    etl_put_bytes(payload, &guid, sizeof guid);
}

void etl_put_zeros(struct etl_payload *payload, size_t size) {
    static const uint8_t zeros[64];
    for (size_t done = 0; done < size; done += sizeof zeros) {
        etl_put_bytes(payload, zeros, MIN(size - done, sizeof zeros));
    }
}

void etl_put_string(struct etl_payload *payload, const char *text) {
    etl_put_bytes(payload, text ? text : "", text ? strlen(text) + 1 : 1);
}

void etl_put_wide(struct etl_payload *payload, const char *text) {
    for (size_t left = text ? strlen(text) : 0; left;) {
        uint32_t code_point;
        size_t size = utf8_decode(text, left, &code_point);
        if (!size) {
            code_point = UTF8_REPLACEMENT;
            size = 1;
        }
        if (code_point > 0xFFFF) {
            etl_put_u16(payload, 0xD800 + ((code_point - 0x10000) >> 10));
            code_point = 0xDC00 + (code_point & 0x3FF);
        }
        etl_put_u16(payload, code_point);
        text += size;
        left -= size;
    }
    etl_put_u16(payload, 0);
}

void etl_put_sid(struct etl_payload *payload, const char *sid) {
    enum { REVISION, AUTHORITY, FIRST_PART, MAX_NUMBERS = FIRST_PART + 15 };
    uint32_t numbers[MAX_NUMBERS] = {0};
    size_t count = 0;
    for (const char *dash = strchr(sid, '-'); dash && count < MAX_NUMBERS; dash = strchr(dash + 1, '-')) {
        numbers[count++] = (uint32_t)strtoull(dash + 1, NULL, 10);
    }
    count = MAX(count, (size_t)FIRST_PART);
    etl_put_u8(payload, numbers[REVISION]);
    etl_put_u8(payload, count - FIRST_PART);
    etl_put_u16(payload, 0);
    etl_put_u32(payload, __builtin_bswap32(numbers[AUTHORITY]));
    etl_put_bytes(payload, numbers + FIRST_PART, (count - FIRST_PART) * sizeof *numbers);
}

void etl_put_hex(struct etl_payload *payload, const char *hex) {
    for (; *hex; hex++) {
        if (hex_digit_value(hex[0]) >= 0 && hex_digit_value(hex[1]) >= 0) {
            etl_put_u8(payload, hex_digit_value(hex[0]) * 16 + hex_digit_value(hex[1]));
            hex++;
        }
    }
}
