#include "trace/schema/built_in.h"

#include <stdlib.h>

#include "trace/providers.h"

const struct guid clr_private_provider = GUID_OF(0x763fd754, 0x7086, 0x4dfe, 0x95eb, 0xc01a46faf4ca);
const struct guid task_provider = GUID_OF(0x2e5dba47, 0xa3d2, 0x4d16, 0x8ee0, 0x6671ffdcd7b5);
const struct guid win32k_provider = GUID_OF(0x8c416c79, 0xd49b, 0x4f01, 0xa467, 0xe56d3aa8234c);
const struct guid win32k_windows_7_provider = GUID_OF(0xe7ef96be, 0x969f, 0x414f, 0x97d7, 0x3ddb7b558ccc);
static const struct guid framework_provider = GUID_OF(0x8e9f5090, 0x2d75, 0x4d03, 0x8a81, 0xe5afbf85daf1);
static const struct guid system_assessment_class = GUID_OF(0xed54dff8, 0xc409, 0x4cf6, 0xbf83, 0x05e1e61a09c4);

static const struct family {
    const struct guid *provider; // NULL for the kernel
    const struct built_in_events *events;
    const struct built_in_map *maps;
    bool is_fallback;
} families[] = {
    {NULL, kernel_events, kernel_maps},
    {&image_identity_class, image_identity_events},
    {&system_identity_class, system_identity_events},
    {&embedded_schema_class, merged_schema_events},
    {&system_assessment_class, system_assessment_events},
    {&clr_provider, clr_events, clr_maps},
    {&clr_rundown_provider, clr_rundown_events, clr_maps},
    {&clr_private_provider, clr_private_events, clr_maps},
    {&task_provider, task_events, clr_maps, true},
    {&framework_provider, framework_events, NULL, true},
    {&win32k_provider, ui_delay_events, NULL, true},
    {&win32k_windows_7_provider, ui_delay_events, NULL, true},
};

static const struct {
    const char *name;
    enum field_type type;
    enum field_display display;
} types[] = {
    {"", FIELD_UINT32},
    {"u8", FIELD_UINT8},
    {"u16", FIELD_UINT16},
    {"u64", FIELD_UINT64},
    {"i8", FIELD_INT8},
    {"i16", FIELD_INT16},
    {"i32", FIELD_INT32},
    {"i64", FIELD_INT64},
    {"x8", FIELD_UINT8, DISPLAY_HEX},
    {"x16", FIELD_UINT16, DISPLAY_HEX},
    {"x32", FIELD_HEX32},
    {"x64", FIELD_HEX64},
    {"f64", FIELD_DOUBLE},
    {"bool", FIELD_BOOL32},
    {"ptr", FIELD_POINTER},
    {"size", FIELD_POINTER, DISPLAY_DECIMAL},
    {"w", FIELD_UTF16},
    {"s", FIELD_ANSI},
    {"b", FIELD_BINARY},
    {"path", FIELD_UTF16, DISPLAY_PATH},
    {"guid", FIELD_GUID},
    {"time", FIELD_FILETIME},
    {"user", FIELD_TOKEN_USER},
    {"port", FIELD_UINT16, DISPLAY_PORT},
    {"ip4", FIELD_UINT32, DISPLAY_IPV4},
    {"ip6", FIELD_BINARY, DISPLAY_IPV6},
    {"{", FIELD_STRUCT},
};

// Ends the text at the separator, and gives what followed it. NULL if there is none.
static char *split_at(char *text, char separator) {
    char *found = strchr(text, separator);
    if (found) {
        *found++ = '\0';
    }
    return found;
}

static char *next_word(char **words) {
    char *word = *words && **words ? *words : NULL;
    *words = word ? split_at(word, ' ') : NULL;
    return word;
}

static char *writable(struct arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text));
}

static const struct value_map *compile_map(struct arena *arena, const struct built_in_map *map, const char *name) {
    while (map->name && strcmp(map->name, name) != 0) {
        map++;
    }
    char *words = map->name ? writable(arena, map->labels) : NULL;
    ARRAY(struct value_name) items = {0};
    uint64_t value = map->is_bits;
    for (char *label; (label = next_word(&words)); value = map->is_bits ? MAX(2 * value, 1) : value + 1) {
        const char *number = split_at(label, '=');
        value = number ? strtoull(number, NULL, 0) : value;
        ARRAY_PUSH(arena, &items, (struct value_name){value, label});
    }
    return items.count ? value_map_create(arena, items.items, items.count, map->is_bits) : NULL;
}

static void set_bits(struct field *field, const struct layout_builder *builder, const char *bits) {
    size_t source = builder->fields.count;
    while (source && builder->fields.items[--source].type == FIELD_BITS) {
    }
    char *end;
    field->type = FIELD_BITS;
    field->bits_of = (uint16_t)source;
    field->first_bit = (uint8_t)strtoul(bits, &end, 10);
    field->bit_count = (uint8_t)strtoul(end + 1, NULL, 10);
    field->display = field->bit_count == 1 ? DISPLAY_BOOL : DISPLAY_PLAIN;
}

static void set_type(struct field *field, char *name) {
    if (strchr("wsb", name[0]) && name[0] && name[1] >= '1' && name[1] <= '9') {
        field->length = (struct extent){EXTENT_FIXED, (uint32_t)strtoul(name + 1, NULL, 10)};
        name[1] = '\0';
    }
    field->type = FIELD_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(types[i].name, name) == 0) {
            field->type = types[i].type;
            field->display = types[i].display;
        }
    }
}

static struct field parse_field(struct layout_builder *builder, const struct family *family, char *word) {
    char *count = split_at(word, '[');
    const char *map = split_at(word, '=');
    char *type = split_at(word, ':');
    struct field field = {.name = word, .is_hidden = word[0] == '_', .type = FIELD_UINT32};
    if (type && strchr(type, '.')) {
        set_bits(&field, builder, type);
    } else if (type) {
        set_type(&field, type);
    }
    if (map) {
        field.map = compile_map(builder->arena, family->maps, map);
        builder->is_broken |= !field.map;
    }
    if (count) {
        (void)split_at(count, ']');
        uint32_t number = (uint32_t)strtoul(count, NULL, 10);
        field.count = (struct extent){number ? EXTENT_FIXED : EXTENT_TO_END, number};
        field.count = *count && !number ? layout_extent_in(builder, count) : field.count;
    }
    return field;
}

static struct layout compile_layout(struct arena *arena, const struct family *family, const char *text,
                                    unsigned version) {
    struct layout_builder builder = {.arena = arena};
    char *words = writable(arena, text);
    bool is_optional = false;
    for (char *word; (word = next_word(&words)) && (word[0] != '+' || strtoul(word, NULL, 10) <= version);) {
        if (word[0] == '}') {
            layout_end_struct(&builder);
        } else if (word[0] == '?') {
            is_optional = true;
        } else if (word[0] != '+') {
            struct field field = word[0] == '@' ? (struct field){.name = "ClrInstanceID", .type = FIELD_UINT16}
                                                : parse_field(&builder, family, word);
            field.is_optional = is_optional;
            is_optional = false;
            layout_add(&builder, field);
        }
    }
    return layout_finish(&builder);
}

// Where the id's number ends in the row's list, or NULL.
static const char *find_id(const char *ids, unsigned id) {
    for (; ids; ids = strchr(ids + 1, ' ')) {
        char *end;
        if (strtoul(ids, &end, 0) == id) {
            return end;
        }
    }
    return NULL;
}

// An event's rows are in the order of their versions.
static struct built_in_match match_in(struct arena *arena, const struct family *family, unsigned id, unsigned version) {
    const struct built_in_events *best = NULL;
    for (const struct built_in_events *row = family->events; row->task; row++) {
        best = (!best || row->first_version <= version) && find_id(row->ids, id) ? row : best;
    }
    struct event_schema *schema = best ? ARENA_NEW(arena, struct event_schema, 1) : NULL;
    if (!schema) {
        return (struct built_in_match){0};
    }
    const char *opcode = find_id(best->ids, id);
    schema->task = best->task;
    schema->opcode = *opcode == ':' ? arena_copy(arena, opcode + 1, strcspn(opcode + 1, " ")) : NULL;
    bool has_layout = best->layout && version >= best->first_version;
    if (has_layout) {
        schema->layout = compile_layout(arena, family, best->layout, version);
    }
    return (struct built_in_match){schema, has_layout, has_layout && version > best->last_version, family->is_fallback};
}

struct built_in_match built_in_find(struct built_in_cache *cache, const struct event_identity *identity) {
    for (size_t i = 0; i < COUNT_OF(families) && identity->format != FORMAT_WPP; i++) {
        if (families[i].provider ? !is_from(identity, families[i].provider) : identity->format != FORMAT_KERNEL) {
            continue;
        }
        uint64_t key = (uint64_t)identity->id << 16 | identity->version;
        uint32_t number = map_get(&cache->match_numbers, i, key, 0);
        if (number) {
            return cache->matches.items[number - 1];
        }
        struct built_in_match match = match_in(cache->arena, &families[i], identity->id, identity->version);
        if (ARRAY_PUSH(cache->arena, &cache->matches, match)) {
            map_put(cache->arena, &cache->match_numbers, i, key, (uint32_t)cache->matches.count);
        }
        return match;
    }
    return (struct built_in_match){0};
}

const struct event_schema *built_in_manifest_chunk(void) {
    static const struct field fields[] = {
        {"Format", .type = FIELD_UINT8},
        {"MajorVersion", .type = FIELD_UINT8},
        {"MinorVersion", .type = FIELD_UINT8},
        {"Magic", .type = FIELD_UINT8},
        {"TotalChunks", .type = FIELD_UINT16},
        {"ChunkNumber", .type = FIELD_UINT16},
        {"Text", .type = FIELD_ANSI, .length.rule = EXTENT_TO_END},
    };
    static const struct event_schema schema = {.task = "ManifestData", .layout = {fields, COUNT_OF(fields)}};
    return &schema;
}

const struct event_schema *built_in_string_event(void) {
    static const struct field text = {"Message", .type = FIELD_UTF16, .is_optional = true};
    static const struct event_schema schema = {.task = "EventWriteString", .layout = {&text, 1}};
    return &schema;
}
