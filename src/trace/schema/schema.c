#include "trace/schema/schema.h"

#include "base/map.h"
#include "base/sort.h"
#include "base/string_pool.h"
#include "base/utf8.h"

void layout_add(struct layout_builder *builder, struct field field) {
    bool is_struct = field.type == FIELD_STRUCT;
    builder->is_broken |=
        builder->fields.count >= SCHEMA_MAX_FIELDS - 1 || (is_struct && builder->depth == SCHEMA_MAX_DEPTH);
    if (builder->is_broken || !ARRAY_PUSH(builder->arena, &builder->fields, field)) {
        builder->is_broken = true;
    } else if (is_struct) {
        builder->open[builder->depth++] = builder->fields.count - 1;
    }
}

static void close_struct(struct layout_builder *builder) {
    size_t index = builder->open[--builder->depth];
    builder->fields.items[index].descendants = (uint16_t)(builder->fields.count - index - 1);
}

void layout_end_struct(struct layout_builder *builder) {
    if (!builder->is_broken && builder->depth) {
        close_struct(builder);
    }
}

struct extent layout_extent_in(struct layout_builder *builder, const char *name) {
    for (size_t i = builder->fields.count; i--;) {
        if (strcmp(builder->fields.items[i].name, name) == 0) {
            return (struct extent){EXTENT_IN_FIELD, (uint32_t)i};
        }
    }
    builder->is_broken = true;
    return (struct extent){0};
}

// A JSON object cannot hold a key twice, so the second "Size" among the same members becomes "Size#2".
static void number_repeated_names(struct arena *arena, struct field *first, const struct field *end) {
    struct arena scratch = {0};
    struct string_pool names = {.arena = &scratch};
    struct map uses = {0};
    for (struct field *field = first; field < end && !scratch.failed; field += 1 + field->descendants) {
        while (!field->is_hidden && !arena->failed && !scratch.failed) {
            uint32_t *count = map_insert(&scratch, &uses, string_pool_add_text(&names, field->name), 0);
            if (!count || ++*count == 1) {
                break;
            }
            field->name = arena_format(arena, "%s#%u", field->name, (unsigned)*count);
        }
        number_repeated_names(arena, field + 1, field + 1 + field->descendants);
    }
    arena->failed |= scratch.failed;
    arena_deinit(&scratch);
}

struct layout layout_finish(struct layout_builder *builder) {
    if (builder->is_broken) {
        ARRAY_PUSH(builder->arena, &builder->fields, (struct field){.name = "", .type = FIELD_UNKNOWN});
    }
    while (builder->depth) {
        close_struct(builder);
    }
    if (builder->fields.count) {
        number_repeated_names(builder->arena, builder->fields.items, builder->fields.items + builder->fields.count);
    }
    return (struct layout){builder->fields.items, builder->fields.count};
}

const char *schema_name(struct arena *arena, const char *text) {
    text += strspn(text, " \t\r\n");
    const char *end = memchr(text, 0, SCHEMA_MAX_NAME);
    size_t size = end ? (size_t)(end - text) : SCHEMA_MAX_NAME;
    while (size && strchr(" \t\r\n", text[size - 1])) {
        size--;
    }
    char *name = arena_copy(arena, text, size);
    if (!name) {
        return "";
    }
    utf8_repair(name);
    return name;
}

const char *standard_opcode_name(unsigned opcode) {
    static const char *const names[] = {NULL,        "Start", "Stop",   "DCStart", "DCStop",
                                        "Extension", "Reply", "Resume", "Suspend", "Send"};
    enum { OPCODE_RECEIVE = 240 };
    if (opcode == OPCODE_RECEIVE) {
        return "Receive";
    }
    return opcode < COUNT_OF(names) ? names[opcode] : NULL;
}

static int by_value(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct value_name *)a)->value, ((const struct value_name *)b)->value);
}

const struct value_map *value_map_create(struct arena *arena, struct value_name *items, size_t count, bool is_bits) {
    count = is_bits ? MIN(count, VALUE_MAP_MAX_BITS) : count;
    struct value_map *map = ARENA_NEW(arena, struct value_map, 1);
    if (!map || !sort_stable(arena, items, count, sizeof *items, by_value, NULL)) {
        return NULL;
    }
    *map = (struct value_map){items, count, is_bits};
    return map;
}

const char *value_map_name(const struct value_map *map, uint64_t value) {
    size_t low = 0;
    for (size_t high = map->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (map->items[middle].value < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < map->count && map->items[low].value == value ? map->items[low].name : NULL;
}

unsigned field_number_size(enum field_type type) {
    static const uint8_t sizes[FIELD_UNKNOWN + 1] = {
        [FIELD_INT8] = 1,   [FIELD_UINT8] = 1,    [FIELD_INT16] = 2,  [FIELD_UINT16] = 2, [FIELD_INT32] = 4,
        [FIELD_UINT32] = 4, [FIELD_INT64] = 8,    [FIELD_UINT64] = 8, [FIELD_FLOAT] = 4,  [FIELD_DOUBLE] = 8,
        [FIELD_BOOL32] = 4, [FIELD_FILETIME] = 8, [FIELD_HEX32] = 4,  [FIELD_HEX64] = 8,
    };
    return sizes[type];
}
