#include "trace/schema/catalog.h"

#include "base/memory.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "base/whole_file.h"
#include "trace/schema/built_in.h"
#include "trace/schema/manifest.h"
#include "trace/schema/manifest_files.h"
#include "trace/schema/merged_schemas.h"
#include "trace/schema/payload.h"
#include "trace/schema/provider_names.h"
#include "trace/schema/trace_logging.h"

struct building {
    struct event_catalog *catalog;
    const struct trace *trace;
    struct kind_description *kinds;
    struct arena *arena;
    struct arena scratch;
    struct built_in_cache built_in;
    struct schema_set traits, logged, merged, files; // the first holds names alone
};

static const char *provider_name(struct building *building, const struct event_identity *identity) {
    const struct schema_set *sets[] = {&building->traits, &building->logged, &building->merged, &building->files};
    const char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(sets) && !name && identity->format != FORMAT_KERNEL; i++) {
        name = schema_set_provider_name(sets[i], &identity->provider);
    }
    name = name ? name : well_known_provider_name(identity);
    return name ? name : arena_string(building->arena, guid_text(&identity->provider).chars);
}

static void add_problem(struct building *building, const char *what, const struct error *err) {
    building->arena->failed |= err->code == ERROR_CODE_OUT_OF_MEMORY;
    ARRAY_PUSH(building->arena, &building->catalog->problems,
               arena_format(building->arena, "%s could not be read. %s", what, err->cause));
}

static void add_logged_problem(struct building *building, const struct guid *provider, const struct error *err) {
    const char *name = provider_name(building, &(struct event_identity){*provider, .format = FORMAT_MANIFEST});
    add_problem(building, arena_format(&building->scratch, "The manifest that %s logged", name), err);
}

// Its number in `logged_sets`, from 1, or 0 if it does not parse.
static uint32_t read_logged_manifest(struct building *building, const struct logged_manifest *manifest) {
    struct schema_set *set = ARENA_NEW(building->arena, struct schema_set, 1);
    struct error err = {0};
    if (!set) {
        return 0;
    }
    set->arena = building->arena;
    if (!manifest_read(trace_bytes(building->trace, manifest->xml), NULL, set, &err)) {
        add_logged_problem(building, &manifest->provider, &err);
        return 0;
    }
    schema_set_add_provider(&building->logged, &manifest->provider, schema_set_provider_name(set, &manifest->provider));
    struct event_catalog *catalog = building->catalog;
    return ARRAY_PUSH(building->arena, &catalog->logged_sets, set) ? (uint32_t)catalog->logged_sets.count : 0;
}

// Two processes may hold different builds of one EventSource, so each keeps the manifest that it logged.
static void read_logged_manifests(struct building *building) {
    struct event_catalog *catalog = building->catalog;
    struct map set_of_text = {0};
    struct map is_reported = {0};
    for (size_t i = 0; i < building->trace->logged_manifests.count; i++) {
        const struct logged_manifest *manifest = &building->trace->logged_manifests.items[i];
        if (!manifest->xml) {
            continue;
        }
        if (!map_find(&set_of_text, manifest->xml, 0)) {
            map_put(&building->scratch, &set_of_text, manifest->xml, 0, read_logged_manifest(building, manifest));
        }
        map_put(&building->scratch, &is_reported, GUID_KEY(&manifest->provider), 1);
        uint32_t set = map_get(&set_of_text, manifest->xml, 0, 0);
        uint32_t *first =
            set ? map_insert(building->arena, &catalog->logged_providers, GUID_KEY(&manifest->provider)) : NULL;
        if (first) {
            *first = *first ? *first : set;
            map_put(building->arena, &catalog->logged_set_of, *first, manifest->process, set);
        }
    }
    for (size_t i = 0; i < building->trace->logged_manifests.count; i++) {
        const struct guid *provider = &building->trace->logged_manifests.items[i].provider;
        if (!map_find(&is_reported, GUID_KEY(provider))) {
            map_put(&building->scratch, &is_reported, GUID_KEY(provider), 1);
            add_logged_problem(building, provider, &(struct error){.cause = "Some of its chunks are missing."});
        }
    }
}

static const struct event_schema *schema_in(const struct schema_set *set, const struct event_identity *identity) {
    return schema_set_find(set, &identity->provider, identity->id, identity->version);
}

// From the manifest of one process, or with `process` 0 from the first that was logged. NULL if it has none.
static const struct event_schema *logged_schema(const struct event_catalog *catalog,
                                                const struct event_identity *identity, uint32_t process) {
    uint32_t first = map_get(&catalog->logged_providers, GUID_KEY(&identity->provider), 0);
    uint32_t set = map_get(&catalog->logged_set_of, first, process, first);
    return set ? schema_in(catalog->logged_sets.items[set - 1], identity) : NULL;
}

// An event that only a later manifest describes is still named: by that of a process that logged the event.
static void find_logged_schemas(struct building *building) {
    const struct trace *trace = building->trace;
    size_t missing = 0;
    bool *is_missing = ARENA_NEW(&building->scratch, bool, trace->kinds.count);
    for (size_t i = 0; is_missing && i < trace->kinds.count; i++) {
        const struct event_identity *identity = &trace->kinds.items[i].identity;
        if (identity->format == FORMAT_MANIFEST && !trace->kinds.items[i].schema && !is_manifest_chunk(identity)) {
            building->kinds[i].schema = logged_schema(building->catalog, identity, 0);
            is_missing[i] = !building->kinds[i].schema &&
                            map_find(&building->catalog->logged_providers, GUID_KEY(&identity->provider));
            missing += is_missing[i];
        }
    }
    for (size_t i = 0; missing && i < trace->events.count; i++) {
        const struct event *event = &trace->events.items[i];
        if (is_missing[event->kind]) {
            const struct event_identity *identity = &trace->kinds.items[event->kind].identity;
            building->kinds[event->kind].schema = logged_schema(building->catalog, identity, event->process);
            is_missing[event->kind] = !building->kinds[event->kind].schema;
            missing -= !is_missing[event->kind];
        }
    }
}

// Sets the schema from what is built in or in the trace. False if a manifest file might give a better one.
static bool find_own_schema(struct building *building, const struct event_kind *kind, struct kind_description *found) {
    const struct event_identity *identity = &kind->identity;
    const struct event_schema *logged = found->schema;
    struct built_in_match built_in = built_in_find(&building->built_in, identity);
    bool is_described = identity->format == FORMAT_MANIFEST || identity->format == FORMAT_CLASSIC;
    const struct event_schema *merged = is_described ? schema_in(&building->merged, identity) : NULL;
    found->origin = ORIGIN_BUILT_IN;
    if (kind->schema) {
        found->schema =
            trace_logging_schema(building->arena, trace_bytes(building->trace, kind->schema), identity->opcode);
        found->origin = ORIGIN_TRACE_LOGGING;
    } else if (is_manifest_chunk(identity) || identity->is_string_only) {
        found->schema = identity->is_string_only ? built_in_string_event() : built_in_manifest_chunk();
    } else if (built_in.has_layout && !built_in.is_fallback && !built_in.is_newer_version) {
        found->schema = built_in.schema;
    } else if (logged || merged) {
        found->schema = logged ? logged : merged;
        found->origin = logged ? ORIGIN_EVENT_SOURCE : ORIGIN_MERGE;
    } else {
        found->schema = built_in.has_layout ? built_in.schema : NULL;
        found->is_newer_version = built_in.is_newer_version;
        return identity->format != FORMAT_MANIFEST;
    }
    return true;
}

static void read_manifest_files(struct building *building, const struct schema_library *library,
                                const struct map *wanted) {
    struct manifest_files files = manifest_files_find(&building->scratch, library);
    for (size_t i = 0; i < files.problems.count; i++) {
        ARRAY_PUSH(building->arena, &building->catalog->problems,
                   arena_string(building->arena, files.problems.items[i]));
    }
    for (size_t i = 0; i < files.paths.count && !building->arena->failed; i++) {
        struct arena arena = {0};
        struct error err = {0};
        struct bytes xml;
        const char *name = schema_name(&arena, path_file_name(files.paths.items[i]));
        if (!whole_file_read(&arena, files.paths.items[i], MANIFEST_MAX_SIZE, &xml, &err)) {
            // The cause would show the server's folders.
            struct error brief = {0};
            error_set(&brief, err.code, "The file is over %d MB or cannot be opened (%s).", MANIFEST_MAX_SIZE >> 20,
                      error_code_name(err.code));
            add_problem(building, name, &brief);
        } else if (!manifest_read(xml, wanted, &building->files, &err)) {
            add_problem(building, name, &err);
        }
        arena_deinit(&arena);
    }
}

static void find_schemas(struct building *building, const struct schema_library *library) {
    const struct trace *trace = building->trace;
    struct map wanted = {0};
    ARRAY(size_t) open_kinds = {0};
    for (size_t i = 0; i < trace->kinds.count; i++) {
        if (!find_own_schema(building, &trace->kinds.items[i], &building->kinds[i])) {
            map_put(&building->scratch, &wanted, GUID_KEY(&trace->kinds.items[i].identity.provider), 1);
            ARRAY_PUSH(&building->scratch, &open_kinds, i);
        }
    }
    building->catalog->uses_manifest_files = open_kinds.count > 0;
    if (open_kinds.count) {
        read_manifest_files(building, library, &wanted);
    }
    for (size_t i = 0; i < open_kinds.count; i++) {
        const struct event_schema *schema =
            schema_in(&building->files, &trace->kinds.items[open_kinds.items[i]].identity);
        if (schema) {
            building->kinds[open_kinds.items[i]] =
                (struct kind_description){.schema = schema, .origin = ORIGIN_MANIFEST_FILE};
        }
    }
}

// A kernel or classic opcode that is not known still belongs to its class's task.
static const char *task_of_class(struct building *building, const struct event_identity *identity) {
    struct event_identity sibling = *identity;
    for (unsigned opcode = 0; opcode < 64; opcode++) {
        sibling.id = (uint16_t)((identity->id & 0xFF00) | opcode);
        const struct event_schema *schema = built_in_find(&building->built_in, &sibling).schema;
        if (schema) {
            return schema->task;
        }
    }
    return identity->format == FORMAT_KERNEL ? arena_format(building->arena, "Group(%u)", identity->id >> 8U) : NULL;
}

static void name_kind(struct building *building, const struct event_kind *kind, struct kind_description *description) {
    const struct event_identity *identity = &kind->identity;
    struct built_in_match built_in = built_in_find(&building->built_in, identity);
    bool is_named_here = built_in.schema && !kind->schema && (!built_in.is_fallback || !description->schema);
    const struct event_schema *naming = is_named_here ? built_in.schema : description->schema;
    const char *task = naming ? naming->task : NULL;
    const char *opcode = naming ? naming->opcode : NULL;
    if (identity->format == FORMAT_WPP) {
        task = arena_format(building->arena, "Message(%u)", identity->id);
    } else if (!naming && identity->format != FORMAT_MANIFEST) {
        opcode = arena_format(building->arena, "Opcode(%u)", identity->opcode);
        task = task_of_class(building, identity);
    } else if (!task) {
        task = arena_format(building->arena, "EventID(%u)", identity->id);
    }
    description->provider = provider_name(building, identity);
    description->task = task ? task : opcode;
    description->name = task && opcode ? arena_format(building->arena, "%s/%s", task, opcode) : description->task;
    description->origin = description->schema ? description->origin : ORIGIN_NONE;
    description->is_mark =
        description->schema && (identity->is_string_only || strcmp(opcode ? opcode : description->task, "Mark") == 0);
}

static void name_kinds(struct building *building) {
    struct string_pool names = {.arena = &building->scratch};
    struct map first_kinds = {0};
    for (size_t i = 0; i < building->trace->kinds.count; i++) {
        struct kind_description *description = &building->kinds[i];
        name_kind(building, &building->trace->kinds.items[i], description);
        uint32_t provider = string_pool_add_text(&names, description->provider);
        uint32_t name = string_pool_add_text(&names, description->name);
        description->name_number = map_get(&first_kinds, provider, name, (uint32_t)i);
        map_put(&building->scratch, &first_kinds, provider, name, description->name_number);
    }
}

static void read_descriptions(struct building *building) {
    const struct trace *trace = building->trace;
    for (const struct event_kind *kind = trace->kinds.items; kind < trace->kinds.items + trace->kinds.count; kind++) {
        if (kind->traits && !schema_set_provider_name(&building->traits, &kind->identity.provider)) {
            schema_set_add_provider(&building->traits, &kind->identity.provider,
                                    trace_logging_provider_name(building->arena, trace_bytes(trace, kind->traits)));
        }
    }
    size_t damaged = merged_schemas_read(trace, &building->merged);
    if (damaged) {
        ARRAY_PUSH(building->arena, &building->catalog->problems,
                   arena_format(building->arena, "%zu of the schemas that the merge added are damaged.", damaged));
    }
    read_logged_manifests(building);
    find_logged_schemas(building);
}

struct event_catalog *event_catalog_create(const struct trace *trace, const struct schema_library *library) {
    struct event_catalog *catalog = memory_alloc(sizeof *catalog);
    if (!catalog) {
        return NULL;
    }
    struct building building = {.catalog = catalog, .trace = trace, .arena = &catalog->arena};
    building.built_in.arena = building.traits.arena = building.logged.arena = building.merged.arena =
        building.files.arena = building.arena;
    catalog->trace = trace;
    catalog->kinds = building.kinds = ARENA_NEW(building.arena, struct kind_description, trace->kinds.count);
    if (building.kinds && trace->kinds.count) {
        read_descriptions(&building);
        find_schemas(&building, library);
        name_kinds(&building);
    }
    bool has_failed = building.scratch.failed || catalog->arena.failed;
    arena_deinit(&building.scratch);
    if (has_failed) {
        event_catalog_destroy(catalog);
        return NULL;
    }
    return catalog;
}

void event_catalog_destroy(struct event_catalog *catalog) {
    if (catalog) {
        arena_deinit(&catalog->arena);
        memory_free(catalog);
    }
}

const struct event_schema *event_catalog_schema(const struct event_catalog *catalog, const struct event *event) {
    const struct kind_description *kind = &catalog->kinds[event->kind];
    const struct event_schema *own =
        kind->origin == ORIGIN_EVENT_SOURCE
            ? logged_schema(catalog, &catalog->trace->kinds.items[event->kind].identity, event->process)
            : NULL;
    return own ? own : kind->schema;
}

bool event_catalog_has_field(const struct event_catalog *catalog, size_t kind, const char *path) {
    const struct event_schema *schema = catalog->kinds[kind].schema;
    bool has_field = schema && layout_has(&schema->layout, path);
    size_t set_count = catalog->kinds[kind].origin == ORIGIN_EVENT_SOURCE ? catalog->logged_sets.count : 0;
    for (size_t i = 0; i < set_count && !has_field; i++) {
        schema = schema_in(catalog->logged_sets.items[i], &catalog->trace->kinds.items[kind].identity);
        has_field = schema && layout_has(&schema->layout, path);
    }
    return has_field;
}

const char *schema_origin_name(enum schema_origin origin) {
    static const char *const names[] = {"none", "builtIn", "traceLogging", "eventSource", "merged", "manifestFile"};
    return names[origin];
}
