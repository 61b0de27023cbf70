// The one description of an event's payload, whatever it was read from.
#pragma once

#include "base/array.h"

enum {
    SCHEMA_MAX_FIELDS = 1024,
    SCHEMA_MAX_DEPTH = 16, // of structures inside structures
    SCHEMA_MAX_NAME = 256, // bytes; longer names are cut
};

// How a field is stored. Up to FIELD_COUNTED_BINARY these are Windows' own numbers.
enum field_type {
    FIELD_EMPTY,
    FIELD_UTF16,
    FIELD_ANSI,
    FIELD_INT8,
    FIELD_UINT8,
    FIELD_INT16,
    FIELD_UINT16,
    FIELD_INT32,
    FIELD_UINT32,
    FIELD_INT64,
    FIELD_UINT64,
    FIELD_FLOAT,
    FIELD_DOUBLE,
    FIELD_BOOL32,
    FIELD_BINARY,
    FIELD_GUID,
    FIELD_POINTER,
    FIELD_FILETIME,
    FIELD_SYSTEMTIME,
    FIELD_SID,
    FIELD_HEX32,
    FIELD_HEX64,
    FIELD_COUNTED_UTF16,
    FIELD_COUNTED_ANSI,
    FIELD_STRUCT,
    FIELD_COUNTED_BINARY,
    FIELD_TOKEN_USER, // two pointers and a SID, as the kernel logs a process's user
    FIELD_BITS,       // no bytes of its own: some bits of an earlier field
    FIELD_UNKNOWN,    // its size is not known, so nothing after it can be read
};

// The bytes of a number of this type, or 0 if it is not one of a fixed size.
unsigned field_number_size(enum field_type type);

// How it is shown.
enum field_display {
    DISPLAY_PLAIN,
    DISPLAY_TEXT,
    DISPLAY_BOOL,
    DISPLAY_HEX,
    DISPLAY_DECIMAL, // a pointer that is a size or a count
    DISPLAY_PORT,
    DISPLAY_IPV4,
    DISPLAY_IPV6,
    DISPLAY_SOCKET_ADDRESS,
    DISPLAY_PATH, // an NT path, which gets a drive letter where the trace maps one
};

enum extent_rule {
    EXTENT_NONE,
    EXTENT_FIXED,    // `value`
    EXTENT_IN_FIELD, // in the earlier field whose index is `value`
    EXTENT_PREFIXED, // in the 16 bits before the data
    EXTENT_TO_END,   // all that is left of the payload
};

// The number of an array's items, or of the characters or bytes in one value.
struct extent {
    enum extent_rule rule;
    uint32_t value;
};

struct value_name {
    uint64_t value;
    const char *name;
};

// Sorted by value.
struct value_map {
    const struct value_name *items;
    size_t count;
    bool is_bits;
};

struct field {
    const char *name;
    const struct value_map *map;
    struct extent count, length;
    enum field_type type;
    enum field_display display;
    uint16_t descendants; // of a structure: the fields after it that are inside it, at any depth
    uint16_t bits_of;     // of FIELD_BITS: the earlier field's index
    uint8_t first_bit, bit_count;
    bool is_hidden;   // padding
    bool is_optional; // the payload may end before it
};

// In payload order, each structure followed by its members.
struct layout {
    const struct field *fields;
    size_t count;
};

struct event_schema {
    const char *task;    // "GC", or the event's own name. NULL if there is none
    const char *opcode;  // "Start", or NULL
    const char *message; // with %1 for the first field, or NULL
    struct layout layout;
};

// Starts at zero but for `arena`.
struct layout_builder {
    struct arena *arena;
    ARRAY(struct field) fields;
    size_t open[SCHEMA_MAX_DEPTH];
    size_t depth;
    bool is_broken; // a limit was passed, or the description was malformed
};

// Adds a field, whose name must outlast the layout. After a FIELD_STRUCT come its members and layout_end_struct.
void layout_add(struct layout_builder *builder, struct field field);
void layout_end_struct(struct layout_builder *builder);

// An extent held by the latest field of that name. Without one the builder is broken.
struct extent layout_extent_in(struct layout_builder *builder, const char *name);

// A broken layout keeps its sound beginning, and ends in a FIELD_UNKNOWN.
struct layout layout_finish(struct layout_builder *builder);

// A name from a trace or a manifest: valid UTF-8, without spaces at its ends, within SCHEMA_MAX_NAME.
const char *schema_name(struct arena *arena, const char *text);

// "Start" for 1, and so on for the opcodes that Windows defines. NULL for others, and for 0.
const char *standard_opcode_name(unsigned opcode);

// Takes over the items. Of a bit map it keeps the first VALUE_MAP_MAX_BITS names. NULL when memory runs out.
enum { VALUE_MAP_MAX_BITS = 128 };
const struct value_map *value_map_create(struct arena *arena, struct value_name *items, size_t count, bool is_bits);

// The name of exactly this value, or NULL.
const char *value_map_name(const struct value_map *map, uint64_t value);
