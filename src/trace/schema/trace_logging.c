#include "trace/schema/trace_logging.h"

enum {
    MORE_FOLLOWS = 0x80,
    TYPE_MASK = 0x1F,
    SHAPE_MASK = 0x60,
    SHAPE_FIXED_ARRAY = 0x20,
    SHAPE_ARRAY = 0x40,
    SHAPE_CUSTOM = 0x60,
};

// The item may be padded beyond the size that it gives for itself.
static struct cursor open_item(struct bytes item) {
    struct cursor in = cursor_over(item.data, item.size);
    size_t size = cursor_u16(&in);
    in.size = size >= 2 ? MIN(size, in.size) : in.size;
    return in;
}

static const char *read_name(struct arena *arena, struct cursor *in) {
    struct bytes bytes = cursor_string(in);
    char name[SCHEMA_MAX_NAME + 1] = "";
    memcpy(name, bytes.data, MIN(bytes.size, SCHEMA_MAX_NAME));
    return schema_name(arena, name);
}

static void skip_tags(struct cursor *in) {
    while (cursor_u8(in) & MORE_FOLLOWS) {
    }
}

static enum field_display display_of(unsigned out_type) {
    static const uint8_t displays[] = {
        [2] = DISPLAY_TEXT,
        [3] = DISPLAY_BOOL,
        [4] = DISPLAY_HEX,
        [7] = DISPLAY_PORT,
        [8] = DISPLAY_IPV4,
        [9] = DISPLAY_IPV6,
        [10] = DISPLAY_SOCKET_ADDRESS,
        [11] = DISPLAY_TEXT,
        [12] = DISPLAY_TEXT,
        [14] = DISPLAY_HEX,
        [15] = DISPLAY_HEX,
        [35] = DISPLAY_TEXT,
        [37] = DISPLAY_HEX,
    };
    return out_type < COUNT_OF(displays) ? (enum field_display)displays[out_type] : DISPLAY_PLAIN;
}

static enum field_type type_of(unsigned in_type) {
    unsigned type = in_type & TYPE_MASK;
    if ((in_type & SHAPE_MASK) == SHAPE_CUSTOM || type == FIELD_BINARY) {
        return FIELD_COUNTED_BINARY;
    }
    return type <= FIELD_COUNTED_BINARY ? (enum field_type)type : FIELD_UNKNOWN;
}

static void read_field(struct layout_builder *builder, struct cursor *in) {
    struct field field = {.name = read_name(builder->arena, in)};
    unsigned in_type = cursor_u8(in);
    unsigned out_type = in_type & MORE_FOLLOWS ? cursor_u8(in) : 0;
    if (out_type & MORE_FOLLOWS) {
        skip_tags(in);
    }
    out_type &= ~(unsigned)MORE_FOLLOWS;
    field.type = type_of(in_type);
    field.display = field.type == FIELD_STRUCT ? DISPLAY_PLAIN : display_of(out_type);
    if ((in_type & SHAPE_MASK) == SHAPE_FIXED_ARRAY) {
        field.count = (struct extent){EXTENT_FIXED, cursor_u16(in)};
    } else if ((in_type & SHAPE_MASK) == SHAPE_ARRAY) {
        field.count.rule = EXTENT_PREFIXED;
    } else if ((in_type & SHAPE_MASK) == SHAPE_CUSTOM) {
        cursor_skip(in, cursor_u16(in));
    }
    builder->is_broken |= in->failed;
    layout_add(builder, field);
    if (field.type == FIELD_STRUCT) {
        for (unsigned member = 0; member < out_type && !builder->is_broken; member++) {
            read_field(builder, in);
        }
        layout_end_struct(builder);
    }
}

const char *trace_logging_provider_name(struct arena *arena, struct bytes traits) {
    struct cursor in = open_item(traits);
    const char *name = read_name(arena, &in);
    return *name ? name : NULL;
}

const struct event_schema *trace_logging_schema(struct arena *arena, struct bytes metadata, unsigned opcode) {
    struct cursor in = open_item(metadata);
    skip_tags(&in);
    const char *name = read_name(arena, &in);
    struct event_schema *schema = in.failed ? NULL : ARENA_NEW(arena, struct event_schema, 1);
    if (!schema) {
        return NULL;
    }
    struct layout_builder builder = {.arena = arena};
    while (cursor_left(&in) && !builder.is_broken) {
        read_field(&builder, &in);
    }
    *schema = (struct event_schema){
        .task = *name ? name : NULL, .opcode = standard_opcode_name(opcode), .layout = layout_finish(&builder)};
    return schema;
}
