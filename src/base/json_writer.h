// Writes compact JSON with exact 64-bit integers and valid UTF-8, neither of which cJSON promises.
// `key` is NULL for an array's item or the outermost value. Failure shows in the arena's `failed`.
#pragma once

#include "base/text.h"

// `struct json_writer out = {.text.arena = arena};`. It keeps no state but the text, so text_truncate to an earlier
// size takes back what was written since.
struct json_writer {
    struct text text;
};

void json_begin_object(struct json_writer *out, const char *key);
void json_end_object(struct json_writer *out);
void json_begin_array(struct json_writer *out, const char *key);
void json_end_array(struct json_writer *out);

void json_int(struct json_writer *out, const char *key, int64_t value);
void json_uint(struct json_writer *out, const char *key, uint64_t value);
void json_bool(struct json_writer *out, const char *key, bool value);
void json_null(struct json_writer *out, const char *key);

// Four decimals, or four significant digits below 0.1. A value that is not finite is null.
void json_real(struct json_writer *out, const char *key, double value);

// "0x7FF8A000", for addresses, masks and 64-bit ids.
void json_hex(struct json_writer *out, const char *key, uint64_t value);

// Invalid bytes become U+FFFD.
void json_string(struct json_writer *out, const char *key, const char *value);
void json_string_sized(struct json_writer *out, const char *key, const char *value, size_t size);

// Leaves the field out when the value is NULL or empty.
void json_optional_string(struct json_writer *out, const char *key, const char *value);

// `json` is one whole value, already valid.
void json_raw(struct json_writer *out, const char *key, const char *json);
