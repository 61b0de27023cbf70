#include "trace/schema/merged_schemas.h"

#include "base/string_pool.h"
#include "base/text.h"

// Offsets in Windows' TRACE_EVENT_INFO.
enum {
    INFO_SOURCE = 48,
    INFO_PROVIDER_NAME = 52,
    INFO_TASK_NAME = 68,
    INFO_OPCODE_NAME = 72,
    INFO_MESSAGE = 76,
    INFO_TOP_LEVEL_COUNT = 104,
    INFO_PROPERTIES = 112,
    PROPERTY_SIZE = 24,
};
enum { IS_STRUCT = 0x1, LENGTH_IN_FIELD = 0x2, COUNT_IN_FIELD = 0x4, COUNT_IS_FIXED = 0x20 };
enum { SOURCE_MOF = 1, MAP_OF_VALUES = 0x1, MAP_OF_BITS = 0x2 };

struct reading {
    struct schema_set *set;
    struct arena scratch;
    struct text text;
    struct string_pool map_keys; // a provider's GUID and then a name
    ARRAY(const struct value_map *) maps;

    struct bytes info;
    struct guid provider;
    struct layout_builder builder;
};

static const char *text_at(struct reading *reading, uint32_t offset, size_t limit) {
    struct cursor in = cursor_over(reading->info.data, reading->info.size);
    cursor_seek(&in, offset);
    text_truncate(&reading->text, 0);
    if (offset) {
        in = cursor_split(&in, MIN(cursor_left(&in), limit));
        text_add_utf16(&reading->text, cursor_wide_string(&in));
    }
    return text_chars(&reading->text);
}

static const char *name_at(struct reading *reading, uint32_t offset) {
    return schema_name(reading->set->arena, text_at(reading, offset, (size_t)2 * SCHEMA_MAX_NAME));
}

static uint32_t number_at(const struct reading *reading, size_t offset) {
    struct cursor in = cursor_over(reading->info.data, reading->info.size);
    cursor_seek(&in, offset);
    return cursor_u32(&in);
}

static const char *map_key(struct reading *reading, uint32_t name_offset) {
    return arena_format(&reading->scratch, "%s%s", guid_text(&reading->provider).chars,
                        text_at(reading, name_offset, (size_t)2 * SCHEMA_MAX_NAME));
}

static bool read_map(struct reading *reading, struct bytes payload) {
    struct cursor in = cursor_over(payload.data, payload.size);
    reading->provider = cursor_guid(&in);
    reading->info = cursor_bytes(&in, cursor_left(&in));
    in = cursor_over(reading->info.data, reading->info.size);
    const char *key = map_key(reading, cursor_u32(&in));
    uint32_t flags = cursor_u32(&in);
    uint32_t count = cursor_u32(&in);
    cursor_skip(&in, 4);
    if (in.failed || count > cursor_left(&in) / 8) {
        return false;
    }
    struct value_name *items = ARENA_NEW(reading->set->arena, struct value_name, count);
    if (!items || !(flags & (MAP_OF_VALUES | MAP_OF_BITS)) || string_pool_find(&reading->map_keys, key, strlen(key))) {
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        items[i].name = name_at(reading, cursor_u32(&in));
        items[i].value = cursor_u32(&in);
    }
    const struct value_map *map = value_map_create(reading->set->arena, items, count, flags & MAP_OF_BITS);
    if (ARRAY_RESERVE(&reading->scratch, &reading->maps, 1) && string_pool_add_text(&reading->map_keys, key)) {
        reading->maps.items[reading->maps.count++] = map;
    }
    return true;
}

static const struct value_map *find_map(struct reading *reading, uint32_t name_offset) {
    const char *key = name_offset ? map_key(reading, name_offset) : "";
    uint32_t number = string_pool_find(&reading->map_keys, key, strlen(key));
    return number ? reading->maps.items[number - 1] : NULL;
}

static enum field_display display_of(unsigned out_type) {
    static const uint8_t displays[] = {
        [1] = DISPLAY_TEXT,  [13] = DISPLAY_BOOL,
        [16] = DISPLAY_HEX,  [17] = DISPLAY_HEX,
        [18] = DISPLAY_HEX,  [19] = DISPLAY_HEX,
        [22] = DISPLAY_PORT, [23] = DISPLAY_IPV4,
        [24] = DISPLAY_IPV6, [25] = DISPLAY_SOCKET_ADDRESS,
        [31] = DISPLAY_HEX,  [32] = DISPLAY_HEX,
        [37] = DISPLAY_HEX,
    };
    return out_type < COUNT_OF(displays) ? (enum field_display)displays[out_type] : DISPLAY_PLAIN;
}

// The types from 300 up come from the MOF classes of classic providers.
static void set_type(struct field *field, unsigned in_type, unsigned out_type) {
    static const struct {
        unsigned in_type;
        enum field_type type;
        enum field_display display;
        enum extent_rule length;
    } classic[] = {
        {300, FIELD_COUNTED_UTF16},
        {301, FIELD_COUNTED_ANSI},
        {304, FIELD_UTF16, DISPLAY_PLAIN, EXTENT_TO_END},
        {305, FIELD_ANSI, DISPLAY_PLAIN, EXTENT_TO_END},
        {306, FIELD_UINT16, DISPLAY_TEXT},
        {307, FIELD_UINT8, DISPLAY_TEXT},
        {308, FIELD_POINTER, DISPLAY_DECIMAL},
        {310, FIELD_TOKEN_USER},
    };
    field->type = in_type <= FIELD_COUNTED_BINARY && in_type != FIELD_STRUCT ? (enum field_type)in_type : FIELD_UNKNOWN;
    field->display = display_of(out_type);
    for (size_t i = 0; i < COUNT_OF(classic); i++) {
        if (classic[i].in_type == in_type) {
            field->type = classic[i].type;
            field->display = classic[i].display;
            field->length.rule = classic[i].length;
        }
    }
}

static struct extent extent_in(struct reading *reading, size_t property) {
    uint32_t name_offset = number_at(reading, INFO_PROPERTIES + property * PROPERTY_SIZE + 4);
    return layout_extent_in(&reading->builder, name_at(reading, name_offset));
}

// Structures that contain themselves end at the builder's limits.
static void read_properties(struct reading *reading, size_t first, size_t count) {
    for (size_t i = first; i < first + count && !reading->builder.is_broken; i++) {
        struct cursor in = cursor_over(reading->info.data, reading->info.size);
        cursor_seek(&in, INFO_PROPERTIES + i * PROPERTY_SIZE);
        uint32_t flags = cursor_u32(&in);
        struct field field = {.name = name_at(reading, cursor_u32(&in)), .type = FIELD_STRUCT};
        unsigned in_type = cursor_u16(&in);
        unsigned out_type = cursor_u16(&in);
        uint32_t map_name = cursor_u32(&in);
        unsigned items = cursor_u16(&in);
        unsigned length = cursor_u16(&in);
        reading->builder.is_broken |= in.failed;
        if (flags & COUNT_IN_FIELD) {
            field.count = extent_in(reading, items);
        } else if (items > 1 || (flags & COUNT_IS_FIXED)) {
            field.count = (struct extent){EXTENT_FIXED, items};
        }
        if (flags & IS_STRUCT) {
            layout_add(&reading->builder, field);
            read_properties(reading, in_type, out_type);
            layout_end_struct(&reading->builder);
            continue;
        }
        set_type(&field, in_type, out_type);
        field.map = find_map(reading, map_name);
        if (flags & LENGTH_IN_FIELD) {
            field.length = extent_in(reading, length);
        } else if (length) {
            field.length = (struct extent){EXTENT_FIXED, length};
        }
        layout_add(&reading->builder, field);
    }
}

static bool read_event(struct reading *reading, struct bytes payload) {
    if (payload.size < INFO_PROPERTIES) {
        return false;
    }
    struct cursor in = cursor_over(payload.data, payload.size);
    reading->info = payload;
    reading->provider = cursor_guid(&in);
    struct guid event_class = cursor_guid(&in);
    unsigned id = cursor_u16(&in);
    unsigned version = cursor_u8(&in);
    cursor_skip(&in, 2);
    unsigned opcode = cursor_u8(&in);
    bool is_classic = number_at(reading, INFO_SOURCE) == SOURCE_MOF;
    const struct guid *provider = is_classic ? &event_class : &reading->provider;

    reading->builder = (struct layout_builder){.arena = reading->set->arena};
    read_properties(reading, 0, number_at(reading, INFO_TOP_LEVEL_COUNT));
    const char *task = name_at(reading, number_at(reading, INFO_TASK_NAME));
    const char *opcode_name = name_at(reading, number_at(reading, INFO_OPCODE_NAME));
    bool is_own_opcode = opcode && *opcode_name && (is_classic || !standard_opcode_name(opcode));
    const char *message = text_at(reading, number_at(reading, INFO_MESSAGE), payload.size);
    struct event_schema schema = {
        .task = *task ? task : NULL,
        .opcode = is_own_opcode ? opcode_name : standard_opcode_name(opcode),
        .message = *message ? arena_string(reading->set->arena, message) : NULL,
        .layout = layout_finish(&reading->builder),
    };
    schema_set_add_provider(reading->set, provider, name_at(reading, number_at(reading, INFO_PROVIDER_NAME)));
    schema_set_add(reading->set, provider, is_classic ? opcode : id, version, schema);
    return true;
}

size_t merged_schemas_read(const struct trace *trace, struct schema_set *set) {
    struct reading reading = {.set = set};
    reading.text.arena = reading.map_keys.arena = &reading.scratch;
    size_t damaged = 0;
    for (size_t i = 0; i < trace->merged_maps.count; i++) {
        damaged += !read_map(&reading, trace_bytes(trace, trace->merged_maps.items[i]));
    }
    for (size_t i = 0; i < trace->merged_schemas.count; i++) {
        damaged += !read_event(&reading, trace_bytes(trace, trace->merged_schemas.items[i]));
    }
    set->arena->failed |= reading.scratch.failed;
    arena_deinit(&reading.scratch);
    return damaged;
}
