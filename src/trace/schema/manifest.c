#include "trace/schema/manifest.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "trace/schema/xml.h"

enum definition { DEFINED_STRING, DEFINED_TEMPLATE, DEFINED_MAP, DEFINED_TASK, DEFINED_OPCODE, DEFINITION_KINDS };

// What an element became, so that all who refer to it share one copy.
struct compiled {
    const char *text;
    const struct value_map *map;
    struct layout layout;
    bool is_done;
};

struct reading {
    struct xml_document document;
    struct arena scratch;
    struct schema_set *set;
    struct map definitions; // (owner and kind, name) to an element's index
    struct compiled *compiled;
    const struct xml_element *provider;
};

static const char *attribute(const struct reading *reading, const struct xml_element *element, const char *name) {
    return xml_text(&reading->document, element, name);
}

static bool is(const struct reading *reading, const struct xml_element *element, const char *name) {
    return xml_is(&reading->document, element, name);
}

static uint32_t index_of(const struct reading *reading, const struct xml_element *element) {
    return (uint32_t)(element - reading->document.elements.items);
}

static uint64_t owner_key(const struct reading *reading, const struct xml_element *owner, enum definition kind) {
    return (owner ? index_of(reading, owner) + UINT64_C(1) : 0) * DEFINITION_KINDS + kind;
}

static void define(struct reading *reading, const struct xml_element *owner, enum definition kind,
                   const struct xml_element *element, const char *naming_attribute) {
    uint32_t name = xml_value(&reading->document, element, naming_attribute);
    uint64_t key = owner_key(reading, owner, kind);
    if (name && !map_find(&reading->definitions, key, name)) {
        map_put(&reading->scratch, &reading->definitions, key, name, index_of(reading, element));
    }
}

static const struct xml_element *look_up(const struct reading *reading, const struct xml_element *owner,
                                         enum definition kind, uint32_t name) {
    const uint32_t *index = map_find(&reading->definitions, owner_key(reading, owner, kind), name);
    return index ? &reading->document.elements.items[*index] : NULL;
}

// What an attribute refers to. Each kind of reference has the name of its attribute.
static const struct xml_element *referred(const struct reading *reading, const struct xml_element *owner,
                                          enum definition kind, const struct xml_element *element) {
    static const char *const attributes[DEFINITION_KINDS] = {"message", "template", "map", "task", "opcode"};
    return look_up(reading, owner, kind, xml_value(&reading->document, element, attributes[kind]));
}

// Decimal, or hex after "0x".
static bool parse_number(const char *text, uint64_t *number) {
    char *end;
    text += strspn(text, " ");
    *number = strtoull(text, &end, fold_starts_with(text, "0x") ? 16 : 10);
    return end != text && !end[strspn(end, " ")];
}

// The element that holds the text of "$(string.ID)", or NULL.
static const struct xml_element *message_string(const struct reading *reading, const struct xml_element *element) {
    static const char opening[] = "$(string.";
    const char *reference = attribute(reading, element, "message");
    if (strncmp(reference, opening, strlen(opening)) != 0) {
        return NULL;
    }
    reference += strlen(opening);
    uint32_t name = string_pool_find(&reading->document.texts, reference, strcspn(reference, ")"));
    return look_up(reading, NULL, DEFINED_STRING, name);
}

static const char *message_of(struct reading *reading, const struct xml_element *element) {
    const struct xml_element *string = message_string(reading, element);
    if (!string) {
        const char *literal = attribute(reading, element, "message");
        return *literal && *literal != '$' ? arena_string(reading->set->arena, literal) : NULL;
    }
    struct compiled *compiled = &reading->compiled[index_of(reading, string)];
    compiled->text =
        compiled->text ? compiled->text : arena_string(reading->set->arena, attribute(reading, string, "value"));
    return *compiled->text ? compiled->text : NULL;
}

// A manifest rebuilt from a binary has names such as "task4", and the real one as the message.
static const char *name_of(struct reading *reading, const struct xml_element *element) {
    struct compiled *compiled = &reading->compiled[index_of(reading, element)];
    if (!compiled->text) {
        const char *name = attribute(reading, element, "name");
        const char *tag = string_pool_text(&reading->document.texts, element->name);
        const char *number = fold_starts_with(name, tag) ? name + strlen(tag) : "";
        const char *message = *number && !number[strspn(number, "0123456789")] ? message_of(reading, element) : NULL;
        compiled->text = schema_name(reading->set->arena, message ? message : name);
    }
    return compiled->text;
}

static const struct value_map *compile_map(struct reading *reading, const struct xml_element *map) {
    struct compiled *compiled = &reading->compiled[index_of(reading, map)];
    struct value_name *items =
        compiled->is_done ? NULL : ARENA_NEW(reading->set->arena, struct value_name, map->descendants);
    if (items) {
        size_t count = 0;
        for (const struct xml_element *item = map + 1; item < xml_after(map); item = xml_after(item)) {
            const char *label = message_of(reading, item);
            if (label && parse_number(attribute(reading, item, "value"), &items[count].value)) {
                items[count++].name = schema_name(reading->set->arena, label);
            }
        }
        compiled->map = value_map_create(reading->set->arena, items, count, is(reading, map, "bitMap"));
        compiled->is_done = true;
    }
    return compiled->map;
}

static const char *without_prefix(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static enum field_type type_named(const char *name) {
    static const char *const names[] = {
        NULL,
        "UnicodeString",
        "AnsiString",
        "Int8",
        "UInt8",
        "Int16",
        "UInt16",
        "Int32",
        "UInt32",
        "Int64",
        "UInt64",
        "Float",
        "Double",
        "Boolean",
        "Binary",
        "GUID",
        "Pointer",
        "FILETIME",
        "SYSTEMTIME",
        "SID",
        "HexInt32",
        "HexInt64",
        "CountedUnicodeString",
        "CountedAnsiString",
        NULL,
        "CountedBinary",
    };
    for (size_t type = 0; type < COUNT_OF(names); type++) {
        if (names[type] && fold_equal(without_prefix(name), names[type])) {
            return (enum field_type)type;
        }
    }
    return FIELD_UNKNOWN;
}

static enum field_display display_named(const char *name) {
    static const struct {
        const char *start;
        enum field_display display;
    } displays[] = {
        {"string", DISPLAY_TEXT}, {"boolean", DISPLAY_BOOL},
        {"HexInt", DISPLAY_HEX},  {"NTSTATUS", DISPLAY_HEX},
        {"HResult", DISPLAY_HEX}, {"CodePointer", DISPLAY_HEX},
        {"Port", DISPLAY_PORT},   {"IPv4", DISPLAY_IPV4},
        {"IPv6", DISPLAY_IPV6},   {"SocketAddress", DISPLAY_SOCKET_ADDRESS},
    };
    for (size_t i = 0; i < COUNT_OF(displays); i++) {
        if (fold_starts_with(without_prefix(name), displays[i].start)) {
            return displays[i].display;
        }
    }
    return DISPLAY_PLAIN;
}

static struct extent parse_extent(struct layout_builder *builder, const char *text) {
    uint64_t number;
    if (!*text) {
        return (struct extent){0};
    }
    if (parse_number(text, &number)) {
        return (struct extent){number ? EXTENT_FIXED : EXTENT_NONE, (uint32_t)MIN(number, UINT32_MAX)};
    }
    return layout_extent_in(builder, schema_name(builder->arena, text));
}

static void add_fields(struct reading *reading, struct layout_builder *builder, const struct xml_element *parent) {
    for (const struct xml_element *child = parent + 1; child < xml_after(parent); child = xml_after(child)) {
        bool is_struct = is(reading, child, "struct");
        if (builder->is_broken || (!is_struct && !is(reading, child, "data"))) {
            continue;
        }
        const struct xml_element *map = referred(reading, reading->provider, DEFINED_MAP, child);
        struct field field = {
            .name = schema_name(builder->arena, attribute(reading, child, "name")),
            .type = is_struct ? FIELD_STRUCT : type_named(attribute(reading, child, "inType")),
            .display = display_named(attribute(reading, child, "outType")),
            .map = map ? compile_map(reading, map) : NULL,
        };
        field.count = parse_extent(builder, attribute(reading, child, "count"));
        field.length = parse_extent(builder, attribute(reading, child, "length"));
        layout_add(builder, field);
        if (is_struct) {
            add_fields(reading, builder, child);
            layout_end_struct(builder);
        }
    }
}

static struct layout layout_of(struct reading *reading, const struct xml_element *event) {
    const struct xml_element *template = referred(reading, reading->provider, DEFINED_TEMPLATE, event);
    struct layout_builder builder = {.arena = reading->set->arena};
    if (!template) {
        builder.is_broken = *attribute(reading, event, "template") != '\0';
        return layout_finish(&builder);
    }
    struct compiled *compiled = &reading->compiled[index_of(reading, template)];
    if (!compiled->is_done) {
        add_fields(reading, &builder, template);
        *compiled = (struct compiled){.layout = layout_finish(&builder), .is_done = true};
    }
    return compiled->layout;
}

static const char *opcode_of(struct reading *reading, const struct xml_element *event, const struct xml_element *task) {
    const struct xml_element *opcode = task ? referred(reading, task, DEFINED_OPCODE, event) : NULL;
    opcode = opcode ? opcode : referred(reading, reading->provider, DEFINED_OPCODE, event);
    if (opcode) {
        return name_of(reading, opcode);
    }
    const char *name = without_prefix(attribute(reading, event, "opcode"));
    if (fold_starts_with(name, "DC_")) {
        return fold_equal(name, "DC_Start") ? "DCStart" : "DCStop";
    }
    return *name && !fold_equal(name, "Info") ? schema_name(reading->set->arena, name) : NULL;
}

static void add_event(struct reading *reading, const struct guid *provider, const struct xml_element *event) {
    uint64_t id;
    uint64_t version;
    if (!parse_number(attribute(reading, event, "value"), &id)) {
        return;
    }
    version = parse_number(attribute(reading, event, "version"), &version) ? version : 0;
    const struct xml_element *task = referred(reading, reading->provider, DEFINED_TASK, event);
    const char *own_name = attribute(reading, event, *attribute(reading, event, "name") ? "name" : "symbol");
    struct event_schema schema = {
        .opcode = opcode_of(reading, event, task),
        .message = message_of(reading, event),
        .layout = layout_of(reading, event),
    };
    if (task) {
        schema.task = name_of(reading, task);
    } else if (*own_name) {
        schema.task = schema_name(reading->set->arena, own_name);
    }
    // The upper half of a classic event log id holds its severity, which events do not carry.
    schema_set_add(reading->set, provider, (uint16_t)id, (uint8_t)version, schema);
}

static void define_within_provider(struct reading *reading) {
    const struct xml_element *provider = reading->provider;
    const struct xml_element *task = NULL;
    for (const struct xml_element *element = provider + 1; element < xml_after(provider); element++) {
        if (is(reading, element, "template")) {
            define(reading, provider, DEFINED_TEMPLATE, element, "tid");
        } else if (is(reading, element, "valueMap") || is(reading, element, "bitMap")) {
            define(reading, provider, DEFINED_MAP, element, "name");
        } else if (is(reading, element, "task")) {
            define(reading, provider, DEFINED_TASK, element, "name");
            task = element;
        } else if (is(reading, element, "opcode")) {
            define(reading, task && element < xml_after(task) ? task : provider, DEFINED_OPCODE, element, "name");
        }
    }
}

static void add_provider(struct reading *reading, const struct xml_element *provider, const struct guid *guid) {
    reading->provider = provider;
    schema_set_add_provider(reading->set, guid, schema_name(reading->set->arena, attribute(reading, provider, "name")));
    define_within_provider(reading);
    for (const struct xml_element *element = provider + 1; element < xml_after(provider); element++) {
        if (is(reading, element, "event")) {
            add_event(reading, guid, element);
        }
    }
}

// English first, then whichever language comes first.
static void define_strings(struct reading *reading, bool only_english) {
    bool is_english = false;
    const struct xml_element *root = reading->document.elements.items;
    for (const struct xml_element *element = root; element < xml_after(root); element++) {
        if (is(reading, element, "resources")) {
            is_english = fold_starts_with(attribute(reading, element, "culture"), "en");
        } else if ((is_english || !only_english) && is(reading, element, "string")) {
            define(reading, NULL, DEFINED_STRING, element, "id");
        }
    }
}

static bool add_providers(struct reading *reading, const struct map *wanted, struct error *err) {
    const struct xml_element *root = reading->document.elements.items;
    bool has_provider = false;
    for (const struct xml_element *element = root; element < xml_after(root);) {
        struct guid guid;
        if (!is(reading, element, "provider") || !guid_parse(attribute(reading, element, "guid"), &guid)) {
            element++;
            continue;
        }
        has_provider = true;
        bool is_wanted = !wanted || map_find(wanted, GUID_KEY(&guid));
        if (is_wanted && !reading->compiled) {
            reading->compiled = ARENA_NEW(&reading->scratch, struct compiled, reading->document.elements.count);
            define_strings(reading, true);
            define_strings(reading, false);
        }
        if (is_wanted && reading->compiled) {
            add_provider(reading, element, &guid);
        }
        element = xml_after(element);
    }
    if (reading->scratch.failed || reading->set->arena->failed) {
        return fail_out_of_memory(err);
    }
    return has_provider || FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "", "It has no provider element with a guid.");
}

bool manifest_read(struct bytes xml, const struct map *wanted, struct schema_set *set, struct error *err) {
    if (xml.size > MANIFEST_MAX_SIZE) {
        return FAIL(err, ERROR_CODE_TOO_LARGE, "", "It is larger than %d MB.", MANIFEST_MAX_SIZE >> 20);
    }
    struct reading reading = {.set = set};
    bool is_read = xml_parse(&reading.scratch, xml, &reading.document, err) && add_providers(&reading, wanted, err);
    arena_deinit(&reading.scratch);
    return is_read;
}
