// The one payload decoder: bytes and a layout in, values out.
#pragma once

#include "base/json_writer.h"
#include "trace/schema/schema.h"

enum value_kind {
    VALUE_UNSIGNED,
    VALUE_SIGNED,
    VALUE_REAL,
    VALUE_BYTES, // text, an address, a GUID or plain bytes, as its field says
    VALUE_ARRAY,
    VALUE_STRUCT,
};

// An array or a structure is followed by what it holds.
struct value {
    const struct field *field;
    union {
        uint64_t number;
        double real;
        struct bytes bytes;
    };
    const char *prefix; // of a path: the drive that takes the place of its volume
    uint32_t descendants;
    enum value_kind kind;
};

enum payload_outcome {
    PAYLOAD_WHOLE,
    PAYLOAD_SHORT,      // it ended before its layout did
    PAYLOAD_UNREADABLE, // the layout has a field of an unknown type
};

// Starts at zero but for `arena`, and can be used again and again. Values point into the payload's bytes.
struct payload {
    struct arena *arena;
    ARRAY(struct value) values; // those that fit
    struct bytes rest;          // what the layout did not account for
    enum payload_outcome outcome;
};

void payload_decode(struct payload *payload, const struct layout *layout, struct bytes bytes, unsigned pointer_size);

// `for (const struct value *value = payload_first(p); value != payload_end(p); value = value_next(value))`
static inline const struct value *payload_first(const struct payload *payload) {
    return payload->values.items;
}

static inline const struct value *payload_end(const struct payload *payload) {
    return payload->values.count ? payload->values.items + payload->values.count : payload->values.items;
}

static inline const struct value *value_next(const struct value *value) {
    return value + 1 + value->descendants;
}

// By a name in any case, or a path such as "Arguments.0.Key". NULL if there is none.
const struct value *payload_find(const struct payload *payload, const char *path);

// Whether a payload of this layout may have such a field.
bool layout_has(const struct layout *layout, const char *path);

bool value_is_text(const struct value *value);

// As people read it: a mapped value by its name, an address in its usual form, an array or a structure as JSON.
void value_add_text(struct text *out, const struct value *value);

// The same, but numbers, booleans, arrays and structures stay what they are. Text is cut at `max_chars`, and an array
// once it has taken ARRAY_TEXT_FACTOR times as much; with 0, only an array of over a megabyte is. `scratch` is
// overwritten.
enum { ARRAY_TEXT_FACTOR = 4 };
void value_write_json(struct json_writer *out, const char *key, const struct value *value, size_t max_chars,
                      struct text *scratch);

// Cuts text that is longer than `max_chars` characters, and ends it in an ellipsis. 0 cuts nothing.
void text_cut_with_ellipsis(struct text *text, size_t max_chars);

// Fills in a message template. It stops growing at MESSAGE_MAX_SIZE.
enum { MESSAGE_MAX_SIZE = 256 * 1024 };
void payload_add_message(struct text *out, const struct payload *payload, const char *message);
