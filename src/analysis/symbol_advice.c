#include "analysis/symbol_advice.h"

#include "analysis/module_symbols.h"
#include "base/sort.h"
#include "base/utf8.h"
#include "symbols/public_servers.h"

enum { SAMPLE_MODULES = 5, NAME_SIZE_SHOWN = 100 };

// The distinct names, in order, of the modules that the server may hold and whose PDB is not at hand.
static struct symbol_texts unresolved_for(struct arena *arena, const struct trace *trace,
                                          const struct symbol_context *context, const struct public_server *server) {
    struct symbol_texts names = {0};
    ARRAY(struct symbol_want) wants = {0};
    for (uint32_t row = MODULE_STILL_WAITING + 1; row < trace->modules.count; row++) {
        const struct module *module = &trace->modules.items[row];
        if (public_server_for(trace_text(trace, module->name), trace_text(trace, module->path)) == server) {
            ARRAY_PUSH(arena, &names, trace_text(trace, module->name));
            ARRAY_PUSH(arena, &wants, (struct symbol_want){module_pdb_id(trace, row), .asks_no_server = true});
        }
    }
    struct symbol_outcome *outcomes = ARENA_NEW(arena, struct symbol_outcome, wants.count);
    struct error err = {0};
    if (arena->failed || !symbol_service_find(arena, context, wants.items, wants.count, outcomes, &err)) {
        arena->failed |= err.code == ERROR_CODE_OUT_OF_MEMORY;
        return (struct symbol_texts){0};
    }
    struct symbol_texts missing = {0}, distinct = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (outcomes[i].result != ATTEMPT_FOUND) {
            ARRAY_PUSH(arena, &missing, names.items[i]);
        }
    }
    SORT_ARRAY(arena, &missing, compare_strings, NULL);
    for (size_t i = 0; i < missing.count; i++) {
        if (!i || strcmp(missing.items[i - 1], missing.items[i]) != 0) {
            ARRAY_PUSH(arena, &distinct, missing.items[i]);
        }
    }
    ARRAY_RELEASE(arena, &wants);
    return distinct;
}

static void write_recommendation(struct json_writer *out, const struct trace *trace,
                                 const struct symbol_context *context, const struct public_server *server) {
    struct arena *arena = out->text.arena;
    struct symbol_texts names = unresolved_for(arena, trace, context, server);
    if (!names.count) {
        return;
    }
    json_begin_object(out, NULL);
    json_string(out, "reason", server->reason);
    json_string(out, "serverUrl", server->url);
    json_bool(out, "isOnPath", symbol_service_has_server(arena, context, server->url));
    json_uint(out, "matchedModuleCount", names.count);
    json_begin_array(out, "sampleModules");
    for (size_t i = 0; i < MIN(names.count, SAMPLE_MODULES); i++) {
        json_string_sized(out, NULL, names.items[i], utf8_prefix_size(names.items[i], NAME_SIZE_SHOWN));
    }
    json_end_array(out);
    json_end_object(out);
}

void symbol_status_write(struct json_writer *out, const char *key, const struct trace *trace,
                         const struct symbol_context *context) {
    const char *path = symbol_service_path(out->text.arena, context);
    json_begin_object(out, key);
    json_optional_string(out, "ntSymbolPath", path);
    json_string(out, "cacheDir", symbol_service_cache_folder(context->service));
    json_optional_string(out, "warning",
                         *path ? NULL
                               : "No symbol path is set, so native code is named only by PDBs that came with the trace "
                                 "or were uploaded. Call add_symbol_server for a recommendation, or set_symbol_path.");
    json_begin_array(out, "recommendations");
    for (size_t i = 0; i < PUBLIC_SERVER_COUNT; i++) {
        write_recommendation(out, trace, context, &public_servers[i]);
    }
    json_end_array(out);
    json_end_object(out);
}

void symbol_identities_write(struct json_writer *out, const char *key, const struct trace *trace) {
    bool *is_on_stack = ARENA_NEW(out->text.arena, bool, trace->modules.count);
    for (size_t i = 0; is_on_stack && i < trace->frames.count; i++) {
        is_on_stack[trace->frames.items[i].module] = true;
    }
    json_begin_array(out, key);
    for (uint32_t row = 0; is_on_stack && row < trace->modules.count; row++) {
        struct symbol_file_id id = module_pdb_id(trace, row);
        id = *id.name ? id : module_managed_want(trace, row).file;
        if (is_on_stack[row] && *id.name) {
            json_begin_object(out, NULL);
            json_string(out, "module", trace_module_name(trace, row));
            json_string(out, "pdbName", id.name);
            json_string(out, "pdbSignature", guid_text(&id.guid).chars);
            json_uint(out, "pdbAge", id.age);
            json_end_object(out);
        }
    }
    json_end_array(out);
}
