// The bytes of one event, written field by field.
#pragma once

#include "base/guid.h"
#include "base/text.h"

struct etl_builder;

struct etl_payload {
    struct text bytes;
    unsigned pointer_size; // the kernel's; set it to 4 before any field for a record of a 32-bit process
    struct etl_payload *next_spare;
};

// The adder that is given a payload takes it over. One that no adder gets lasts as long as the builder.
struct etl_payload *etl_payload_begin(struct etl_builder *etl);

static inline struct bytes etl_payload_bytes(const struct etl_payload *payload) {
    return (struct bytes){(const uint8_t *)text_chars(&payload->bytes), payload->bytes.size};
}

void etl_put_u8(struct etl_payload *payload, uint8_t value);
void etl_put_u16(struct etl_payload *payload, uint16_t value);
void etl_put_be16(struct etl_payload *payload, uint16_t value);
void etl_put_u32(struct etl_payload *payload, uint32_t value);
void etl_put_u64(struct etl_payload *payload, uint64_t value);
void etl_put_f64(struct etl_payload *payload, double value);
void etl_put_pointer(struct etl_payload *payload, uint64_t value);
void etl_put_guid(struct etl_payload *payload, struct guid guid);
void etl_put_bytes(struct etl_payload *payload, const void *bytes, size_t size);
void etl_put_zeros(struct etl_payload *payload, size_t size);

// Each takes UTF-8, or NULL for "", and writes a terminator.
void etl_put_string(struct etl_payload *payload, const char *text);
void etl_put_wide(struct etl_payload *payload, const char *text);

// From text such as "S-1-5-18".
void etl_put_sid(struct etl_payload *payload, const char *sid);

// From pairs of hex digits; other characters are skipped.
void etl_put_hex(struct etl_payload *payload, const char *hex);
