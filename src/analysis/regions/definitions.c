#include "analysis/regions/definitions.h"

#include "analysis/events/kind_selection.h"
#include "base/string_pool.h"
#include "base/utf8.h"
#include "trace/providers.h"
#include "trace/schema/built_in.h"

enum { OPCODE_START = 1, OPCODE_STOP = 2 };

struct defining {
    struct arena *arena;
    const struct event_catalog *catalog;
    const struct region_request *request;
    struct region_definitions *definitions;
};

static bool is_separator(char c) {
    return c && strchr("/_-.: ", c);
}

// Cuts a last word such as "Start" off a name of `*size` bytes, and says which end it stands for. 0 if there is none.
static unsigned cut_end_word(const char *name, size_t *size) {
    static const struct {
        const char *word;
        unsigned end;
    } words[] = {{"Start", REGION_STARTS}, {"Begin", REGION_STARTS}, {"Stop", REGION_STOPS}, {"End", REGION_STOPS}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        size_t at = *size - MIN(*size, strlen(words[i].word));
        bool is_word = at && (is_separator(name[at - 1]) ? fold_starts_with(name + at, words[i].word)
                                                         : strncmp(name + at, words[i].word, *size - at) == 0);
        if (is_word) {
            for (*size = at; *size > 1 && is_separator(name[*size - 1]);) {
                --*size;
            }
            return words[i].end;
        }
    }
    return 0;
}

// HTTP.sys has no start and stop opcodes. A request lasts from its arrival to any of the ways of finishing a response.
static unsigned http_request_end(const struct event_identity *identity) {
    enum { RECEIVED = 1, SEND_COMPLETE = 10, LAST_SEND_ERROR = 14, FROM_CACHE = 16, NOT_MODIFIED = 17 };
    static const struct guid http_service = GUID_OF(0xdd5ef90a, 0x6398, 0x47a4, 0xad34, 0x4dcecdef795f);
    unsigned id = identity->id;
    if (!is_from(identity, &http_service)) {
        return 0;
    }
    bool is_last = (id >= SEND_COMPLETE && id <= LAST_SEND_ERROR) || id == FROM_CACHE || id == NOT_MODIFIED;
    return id == RECEIVED ? REGION_STARTS : is_last ? REGION_STOPS : 0;
}

// The end that a kind stands for by its own account, and the name of its region.
static unsigned natural_end(const struct defining *all, size_t row, const char **name) {
    const struct event_identity *identity = &all->catalog->trace->kinds.items[row].identity;
    const struct kind_description *kind = &all->catalog->kinds[row];
    unsigned by_opcode = identity->opcode == OPCODE_START  ? REGION_STARTS
                         : identity->opcode == OPCODE_STOP ? REGION_STOPS
                                                           : 0;
    if (identity->format == FORMAT_KERNEL || identity->format == FORMAT_WPP ||
        is_from(identity, &clr_rundown_provider)) {
        return 0;
    }
    if (http_request_end(identity)) {
        *name = "HttpRequest";
        return http_request_end(identity);
    }
    if (!kind->schema || !kind->schema->task) {
        *name = arena_format(all->arena, "Task(%u)", identity->task);
        return by_opcode;
    }
    size_t size = strlen(kind->name);
    unsigned by_name = cut_end_word(kind->name, &size);
    size_t shorter = size; // as in "RequestStart/Start"
    size = by_name && cut_end_word(kind->name, &shorter) == by_name ? shorter : size;
    *name = by_name ? arena_format(all->arena, "%.*s", (int)size, kind->name) : kind->task;
    return by_opcode ? by_opcode : by_name;
}

// These have tools of their own, and would bury an application's regions.
static bool is_infrastructure(const struct event_identity *identity) {
    return is_from(identity, &clr_provider) || is_from(identity, &clr_private_provider) ||
           is_from(identity, &task_provider) || is_from(identity, &kernel_process_provider);
}

static void define_by_names(struct defining *all, const bool *of_provider) {
    const struct region_request *request = all->request;
    struct region_definitions *definitions = all->definitions;
    struct string_pool names = {.arena = all->arena};
    struct map numbers = {0};
    for (size_t row = 0; row < all->catalog->trace->kinds.count; row++) {
        const char *name = "";
        unsigned end = of_provider[row] ? natural_end(all, row, &name) : 0;
        if (!end || (request->name && !fold_contains(name, request->name)) ||
            (!request->name && !request->provider &&
             is_infrastructure(&all->catalog->trace->kinds.items[row].identity))) {
            continue;
        }
        const char *provider = all->catalog->kinds[row].provider;
        uint32_t provider_number = string_pool_add_text(&names, provider);
        uint32_t *number = map_insert(all->arena, &numbers, provider_number, string_pool_add_text(&names, name));
        if (number && !*number &&
            ARRAY_PUSH(all->arena, &definitions->list, (struct region_definition){provider, name})) {
            *number = (uint32_t)definitions->list.count;
        }
        if (number && *number) {
            definitions->roles[row] = (struct kind_role){*number - 1, end};
        }
    }
}

static void define_by_request(struct defining *all, const bool *of_provider) {
    const struct region_request *request = all->request;
    const struct event_catalog *catalog = all->catalog;
    const bool *starts = kinds_select(all->arena, catalog, &(struct kind_request){.events = request->start_event});
    const bool *stops = kinds_select(all->arena, catalog, &(struct kind_request){.events = request->stop_event});
    const char *provider = "";
    for (size_t row = 0; starts && stops && row < catalog->trace->kinds.count; row++) {
        if (of_provider[row] && (!request->start_mark || catalog->kinds[row].is_mark)) {
            all->definitions->roles[row].ends = (starts[row] ? REGION_STARTS : 0) | (stops[row] ? REGION_STOPS : 0);
            provider = starts[row] && !*provider && !request->start_mark ? catalog->kinds[row].provider : provider;
        }
    }
    const char *name =
        arena_format(all->arena, "%s to %s", request->start_mark ? request->start_mark : request->start_event,
                     request->start_mark ? request->stop_mark : request->stop_event);
    ARRAY_PUSH(all->arena, &all->definitions->list, (struct region_definition){provider, name, .is_chosen = true});
}

static bool looks_like_an_id(const struct field *field) {
    return fold_ends_with(field->name, "id") && !fold_ends_with(field->name, "valid") && !field->count.rule &&
           field->type != FIELD_STRUCT && !fold_equal(field->name, "ClrInstanceID");
}

static void find_shared_ids(struct region_definition *definition, const struct layout *start,
                            const struct layout *stop) {
    for (size_t i = 0; i < start->count && definition->field_count < REGION_MAX_KEY_FIELDS;
         i += 1U + start->fields[i].descendants) {
        const char *name = start->fields[i].name;
        if (looks_like_an_id(&start->fields[i]) && layout_has(stop, name)) {
            definition->start_fields[definition->field_count] = name;
            definition->stop_fields[definition->field_count++] = name;
        }
    }
}

static void choose_key_fields(struct defining *all) {
    const struct region_request *request = all->request;
    struct region_definitions *definitions = all->definitions;
    struct layouts {
        const struct layout *start, *stop;
    } *layouts = ARENA_NEW(all->arena, struct layouts, definitions->list.count);
    for (size_t row = 0; layouts && row < all->catalog->trace->kinds.count; row++) {
        const struct event_schema *schema = all->catalog->kinds[row].schema;
        struct kind_role role = definitions->roles[row];
        if (schema && (role.ends & REGION_STARTS)) {
            layouts[role.definition].start = &schema->layout;
        }
        if (schema && (role.ends & REGION_STOPS)) {
            layouts[role.definition].stop = &schema->layout;
        }
    }
    bool may_guess = request->pairing == PAIR_AUTOMATICALLY && !request->start_mark;
    for (size_t i = 0; layouts && i < definitions->list.count; i++) {
        struct region_definition *definition = &definitions->list.items[i];
        if (request->field) {
            definition->start_fields[0] = request->field;
            definition->stop_fields[0] = request->stop_field ? request->stop_field : request->field;
            definition->field_count = layouts[i].start && layout_has(layouts[i].start, request->field);
        } else if (may_guess && layouts[i].start && layouts[i].stop) {
            find_shared_ids(definition, layouts[i].start, layouts[i].stop);
        }
    }
}

bool regions_define(struct arena *arena, const struct event_catalog *catalog, const struct region_request *request,
                    struct region_definitions *definitions) {
    struct defining all = {arena, catalog, request, definitions};
    *definitions =
        (struct region_definitions){.roles = ARENA_NEW(arena, struct kind_role, catalog->trace->kinds.count)};
    const bool *of_provider = kinds_select(arena, catalog, &(struct kind_request){.provider = request->provider});
    if (!definitions->roles || !of_provider) {
        return false;
    }
    (request->start_event || request->start_mark ? define_by_request : define_by_names)(&all, of_provider);
    if (!arena->failed) {
        choose_key_fields(&all);
    }
    return !arena->failed;
}
