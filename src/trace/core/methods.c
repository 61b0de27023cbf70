// Names for .NET code, from the runtime's method and module events.
#include "base/sort.h"
#include "trace/core/modules.h"
#include "trace/providers.h"

enum clr_code_event { IGNORED, METHOD_LOAD, METHOD_UNLOAD, METHOD_RUNDOWN, MODULE_LOAD, MODULE_OTHER, IL_MAP };

struct assembly {
    text_id path;
    struct pdb_reference pdb;
    uint32_t module;
};

struct body {
    struct region region;
    uint64_t method_id;
    uint32_t assembly;
};

struct methods {
    struct decoding *job;
    ARRAY(struct method) rows;
    ARRAY(struct body) bodies; // in step with `rows`
    ARRAY(struct il_offset) il_offsets;
    ARRAY(struct assembly) assemblies;
    struct map assemblies_by_id; // (process, module id), to its place plus 1
    struct map by_address;       // (process, address) to the latest body there
    struct map by_method_id;     // (process, method id) to the latest body that an event named
    struct map early_maps;       // (process, method id) to the place in `maps` of one that awaits its body
    ARRAY(struct stack_part) maps;
    bool has_rundown;
};

static enum clr_code_event classify(const struct event_identity *identity) {
    bool is_rundown = is_from(identity, &clr_rundown_provider);
    if (!is_rundown && !is_from(identity, &clr_provider)) {
        return IGNORED;
    }
    switch (identity->id) {
    case 143:
        return is_rundown ? METHOD_RUNDOWN : METHOD_LOAD;
    case 144:
        return is_rundown ? METHOD_RUNDOWN : METHOD_UNLOAD;
    case 152:
        return is_rundown ? IGNORED : MODULE_LOAD;
    case 153:
        return MODULE_OTHER;
    case 154:
        return is_rundown ? MODULE_OTHER : IGNORED;
    case 149:
    case 150:
        return is_rundown ? IL_MAP : IGNORED;
    case 190:
        return is_rundown ? IGNORED : IL_MAP;
    default:
        return IGNORED;
    }
}

static bool wants(const struct event_identity *identity) {
    return classify(identity) != IGNORED;
}

// A method may come before its module's event, so the place is made at the first mention of either.
static uint32_t assembly_for(struct methods *state, uint32_t process, uint64_t id, bool is_new_load) {
    uint32_t *place = map_insert(state->job->scratch, &state->assemblies_by_id, process, id);
    if (place && (!*place || (is_new_load && state->assemblies.items[*place].path)) &&
        ARRAY_PUSH(state->job->scratch, &state->assemblies, (struct assembly){0})) {
        *place = (uint32_t)state->assemblies.count - 1;
    }
    return place ? *place : 0;
}

static enum record_outcome decode_module(struct methods *state, struct decoded_record *record, bool is_load) {
    struct decoding *job = state->job;
    struct cursor *in = &record->payload;
    uint64_t id = cursor_u64(in);
    cursor_skip(in, 16);
    struct bytes path = cursor_wide_string(in);
    if (in->failed) {
        return RECORD_DAMAGED;
    }
    struct pdb_reference pdb = {0};
    (void)cursor_wide_string(in);
    cursor_skip(in, 2);
    pdb.guid = cursor_guid(in);
    pdb.age = cursor_u32(in);
    pdb.path = decoding_utf16(job, cursor_wide_string(in));
    uint32_t place = assembly_for(state, record->event.process, id, is_load);
    struct assembly *assembly = &state->assemblies.items[place];
    assembly->path = decoding_path(job, path);
    assembly->pdb = record->identity->version >= 2 && !in->failed && pdb.path ? pdb : assembly->pdb;
    return RECORD_DECODED;
}

// The signature is the return type and then the arguments in parentheses.
static text_id method_name(struct decoding *job, struct bytes type, struct bytes name, struct bytes signature) {
    struct text *text = &job->input->text;
    text_truncate(text, 0);
    text_add_utf16(text, type);
    text_add(text, type.size ? "." : "");
    text_add_utf16(text, name);
    for (; signature.size && load_le16(signature.data) != '('; signature.size -= 2) {
        signature.data += 2;
    }
    text_add_utf16(text, signature);
    return decoding_bytes(job, text->chars, text->size);
}

static uint32_t body_for(struct methods *state, enum clr_code_event sort, int64_t ns, struct method method,
                         struct body body) {
    struct decoding *job = state->job;
    uint32_t *latest = map_insert(job->scratch, &state->by_address, body.region.process, method.address);
    if (!latest) {
        return 0;
    }
    if (*latest) {
        struct body *before = &state->bodies.items[*latest];
        bool is_loaded = before->region.until_ns == TIME_LIMIT_NS;
        if (before->method_id == body.method_id && state->rows.items[*latest].name == method.name &&
            (is_loaded || sort == METHOD_RUNDOWN)) {
            return *latest;
        }
        before->region.until_ns = is_loaded ? ns : before->region.until_ns;
        body.region.from_ns = before->region.until_ns;
    }
    body.region.from_ns = sort == METHOD_LOAD ? ns : body.region.from_ns;
    body.region.method = (uint32_t)state->rows.count;
    *latest = ARRAY_PUSH(job->scratch, &state->bodies, body) && ARRAY_PUSH(job->tables, &state->rows, method)
                  ? body.region.method
                  : 0;
    return *latest;
}

static void set_il_map(struct method *method, struct stack_part map) {
    method->first_il_offset = map.first;
    method->il_offset_count = map.count;
}

static enum record_outcome decode_method(struct methods *state, struct decoded_record *record,
                                         enum clr_code_event sort) {
    struct cursor *in = &record->payload;
    uint32_t process = record->event.process;
    struct method method = {0};
    uint64_t method_id = cursor_u64(in);
    uint64_t module_id = cursor_u64(in);
    method.address = cursor_u64(in);
    method.size = cursor_u32(in);
    method.token = cursor_u32(in);
    cursor_skip(in, 4);
    struct bytes type = cursor_wide_string(in);
    struct bytes name = cursor_wide_string(in);
    struct bytes signature = cursor_wide_string(in);
    if (in->failed || method.address > UINT64_MAX - method.size) {
        return RECORD_DAMAGED;
    }
    method.name = method_name(state->job, type, name, signature);
    struct body body = {.region = {.start = method.address,
                                   .end = method.address + method.size,
                                   .until_ns = TIME_LIMIT_NS,
                                   .process = process},
                        .method_id = method_id,
                        .assembly = assembly_for(state, process, module_id, false)};
    uint32_t row = process ? body_for(state, sort, record->event.ns, method, body) : 0;
    if (!row) {
        return RECORD_DECODED;
    }
    state->has_rundown |= sort == METHOD_RUNDOWN;
    if (sort == METHOD_UNLOAD) {
        state->bodies.items[row].region.until_ns = record->event.ns;
    }
    uint32_t early = map_get(&state->early_maps, process, method_id, NO_ROW);
    if (early != NO_ROW) {
        set_il_map(&state->rows.items[row], state->maps.items[early]);
        map_remove(&state->early_maps, process, method_id);
        map_remove(&state->by_method_id, process, method_id);
    } else {
        map_put(state->job->scratch, &state->by_method_id, process, method_id, row);
    }
    return RECORD_DECODED;
}

static int by_native_offset(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct il_offset *)a)->native, ((const struct il_offset *)b)->native);
}

// A map is logged next to its body's event: after a load, and before an end rundown's.
static enum record_outcome decode_il_map(struct methods *state, struct decoded_record *record) {
    enum { END_RUNDOWN_MAP = 150 };
    struct decoding *job = state->job;
    struct cursor *in = &record->payload;
    uint64_t method_id = cursor_u64(in);
    cursor_skip(in, 8);
    bool is_cold_part = cursor_u8(in) != 0;
    uint16_t count = cursor_u16(in);
    struct cursor il = cursor_split(in, count * sizeof(uint32_t));
    struct cursor native = cursor_split(in, count * sizeof(uint32_t));
    if (in->failed) {
        return RECORD_DAMAGED;
    }
    struct stack_part map = {(uint32_t)state->il_offsets.count, count};
    if (is_cold_part || map.first > UINT32_MAX - count || !ARRAY_RESERVE(job->tables, &state->il_offsets, count)) {
        return RECORD_DECODED;
    }
    for (size_t i = 0; i < count; i++) {
        state->il_offsets.items[state->il_offsets.count++] =
            (struct il_offset){.native = cursor_u32(&native), .il = cursor_u32(&il)};
    }
    sort_stable(job->scratch, state->il_offsets.items + map.first, count, sizeof(struct il_offset), by_native_offset,
                NULL);
    uint32_t row = map_get(&state->by_method_id, record->event.process, method_id, 0);
    if (row && record->identity->id != END_RUNDOWN_MAP) {
        set_il_map(&state->rows.items[row], map);
        map_remove(&state->by_method_id, record->event.process, method_id);
    } else if (ARRAY_PUSH(job->scratch, &state->maps, map)) {
        map_put(job->scratch, &state->early_maps, record->event.process, method_id, (uint32_t)state->maps.count - 1);
    }
    return RECORD_DECODED;
}

// The image of the same file, where there is one, so that its native and JIT-compiled frames share a module.
static uint32_t module_of(struct methods *state, struct assembly *assembly) {
    struct loader *loader = state->job->input->loader;
    if (assembly->module || !assembly->path) {
        return assembly->module;
    }
    assembly->module = module_with_path(state->job, assembly->path);
    if (!assembly->module) {
        assembly->module = module_add(state->job, (struct module){.path = assembly->path});
    }
    struct module *module = &loader->modules.items[assembly->module];
    if (assembly->module && !module->il_pdb.path) {
        module->il_pdb = assembly->pdb;
        module->il_pdb.is_portable = module->pdb.is_portable && guid_equal(&module->pdb.guid, &assembly->pdb.guid);
    }
    return assembly->module;
}

static void publish(struct methods *state) {
    struct decoding *job = state->job;
    struct loader *loader = job->input->loader;
    for (size_t row = 1; row < state->rows.count; row++) {
        struct body *body = &state->bodies.items[row];
        state->rows.items[row].module = body->region.module =
            module_of(state, &state->assemblies.items[body->assembly]);
        ARRAY_PUSH(&loader->trace->arena, &loader->regions, body->region);
    }
    DECODING_PUBLISH(job, methods, &state->rows);
    DECODING_PUBLISH(job, il_offsets, &state->il_offsets);
}

// A process that was running when recording began compiled its code earlier, so only a rundown can name it. The same
// goes for all code when method loads were not recorded.
static bool needs_rundown(const struct loader *loader, bool has_methods) {
    if (!has_methods) {
        return true;
    }
    for (size_t row = 0; row < loader->events.count; row++) {
        const struct event *event = &loader->events.items[row];
        if (!loader->processes[event->process].has_start &&
            is_from(&loader->kinds.items[event->kind].identity, &clr_provider)) {
            return true;
        }
    }
    return false;
}

static void run(struct decoding *job) {
    struct methods state = {.job = job};
    if (!ARRAY_PUSH(job->tables, &state.rows, (struct method){0}) ||
        !ARRAY_PUSH(job->scratch, &state.bodies, (struct body){0}) ||
        !ARRAY_PUSH(job->scratch, &state.assemblies, (struct assembly){0})) {
        return;
    }
    struct decoded_record record;
    while (decoding_next(job, &record)) {
        enum clr_code_event sort = classify(record.identity);
        if (sort == IL_MAP) {
            decoding_count(job, &record, decode_il_map(&state, &record));
        } else if (sort == MODULE_LOAD || sort == MODULE_OTHER) {
            decoding_count(job, &record, decode_module(&state, &record, sort == MODULE_LOAD));
        } else {
            decoding_count(job, &record, decode_method(&state, &record, sort));
        }
    }
    publish(&state);
    const struct loader *loader = job->input->loader;
    bool has_runtime_events = false;
    for (size_t i = 0; i < loader->kinds.count; i++) {
        has_runtime_events |= is_from(&loader->kinds.items[i].identity, &clr_provider);
    }
    job->trace->health.lacks_clr_rundown =
        has_runtime_events && !state.has_rundown && needs_rundown(loader, state.rows.count > 1);
}

const struct decoder method_decoder = {wants, run};
