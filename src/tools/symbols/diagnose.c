// diagnose_symbols: each module's symbols, where they were looked for, and what to do about those that are missing.
#include "analysis/code_weights.h"
#include "analysis/symbol_snapshot.h"
#include "base/sort.h"
#include "base/string_pool.h"
#include "base/utf8.h"
#include "symbols/public_servers.h"
#include "tools/call_stacks.h"
#include "tools/call_symbols.h"
#include "tools/symbols/symbol_tools.h"
#include "tools/unread_records.h"

struct module_row {
    uint32_t module;
    uint64_t weight, frame_count;
    bool has_native_frames, is_resolved;
    const char *status, *reason, *fix;
};

struct diagnosis {
    struct call *call;
    struct symbol_context context;
    struct symbol_snapshot symbols;
    struct module_row *by_module;
    bool *frame_is_counted;
    ARRAY(struct module_row) rows;
    uint64_t total_weight;
};

static struct code_place count_frame(void *context, uint32_t frame, UNUSED bool is_return_address) {
    struct diagnosis *job = context;
    const struct frame *code = &job->call->trace->frames.items[frame];
    job->by_module[code->module].frame_count += !job->frame_is_counted[frame];
    job->by_module[code->module].has_native_frames |= !code->method;
    job->frame_is_counted[frame] = true;
    return (struct code_place){code->module};
}

static bool list_modules(struct diagnosis *job) {
    struct call *call = job->call;
    const struct trace *trace = call->trace;
    struct source_query query;
    struct profile profile;
    struct code_weights weights = {0};
    job->by_module = ARENA_NEW(call->arena, struct module_row, trace->modules.count);
    job->frame_is_counted = ARENA_NEW(call->arena, bool, trace->frames.count);
    if (!call_continues(call) || !call_source_query(call, call->source, &query)) {
        return false;
    }
    if (!profile_collect(&query, &profile) ||
        !code_weigh(&profile, count_frame, job, &weights, &(struct code_weight){0})) {
        return fail_out_of_memory(call->err);
    }
    job->total_weight = profile.totals.weight;
    bool is_scoped = scope_is_narrowed(&call->scope) || arg_was_given(call, "source");
    if (is_scoped) {
        call_check_source(call, call->source, &query, profile.totals.count);
    } else {
        call_check_health(call);
    }
    check_stack_records(call);
    for (uint32_t frame = 0; !is_scoped && frame < trace->frames.count; frame++) {
        count_frame(job, frame, false);
    }
    const char *wanted = arg_text(call, "module");
    for (uint32_t module = MODULE_STILL_WAITING + 1; module < trace->modules.count; module++) {
        struct module_row row = job->by_module[module];
        row.module = module;
        row.weight = code_weight_at(&weights, module).inclusive;
        row.has_native_frames |= !row.frame_count;
        const char *file = path_file_name(trace_text(trace, trace->modules.items[module].path));
        // A trace with no stacks still has modules to ask about.
        if (wanted ? fold_contains(trace_module_name(trace, module), wanted) || fold_equal(file, wanted)
                   : row.frame_count || (!is_scoped && trace->frames.count <= FRAME_STILL_WAITING + 1)) {
            ARRAY_PUSH(call->arena, &job->rows, row);
        }
    }
    return true;
}

static void release_symbols(void *symbols) {
    symbol_snapshot_deinit(symbols);
}

static bool find_symbols(struct diagnosis *job) {
    struct call *call = job->call;
    uint64_t *weights = ARENA_NEW(call->arena, uint64_t, call->trace->modules.count);
    symbol_snapshot_init(&job->symbols, call->arena, call->trace, &job->context);
    if (!call_continues(call) || !call_defer(call, release_symbols, &job->symbols)) {
        return false;
    }
    for (size_t i = 0; i < job->rows.count; i++) {
        const struct module_row *row = &job->rows.items[i];
        weights[row->module] = row->has_native_frames ? MAX(row->weight, 1) : 0;
    }
    return symbol_snapshot_add(&job->symbols, weights, arg_text(call, "module") ? 0 : job->total_weight, call->err);
}

// Where the PDB is likely to be.
static const char *advise_place(struct diagnosis *job, uint32_t module) {
    struct arena *arena = job->call->arena;
    const struct trace *trace = job->call->trace;
    const char *name = trace_module_name(trace, module);
    const struct public_server *server = public_server_for(name, trace_text(trace, trace->modules.items[module].path));
    if (module_has_no_public_symbols(name)) {
        return "Its public builds have no PDBs. Build your own, and add that folder with set_symbol_path.";
    }
    const char *ngen = fold_ends_with(name, ".ni")
                           ? "An NGEN PDB is made where the trace is recorded: upload the trace "
                             "with WPR's .NGENPDB folder, or as PerfView's zip. "
                           : "";
    if (server && !symbol_service_has_server(arena, &job->context, server->url)) {
        return arena_format(arena, "%sCall add_symbol_server(url=\"%s\").", ngen, server->url);
    }
    return *ngen ? arena_format(arena, "%.*s", (int)strlen(ngen) - 1, ngen)
                 : "Add the folder that holds its PDB with set_symbol_path, upload it with PUT /symbols/NAME, or ask "
                   "its owner.";
}

static void judge_missing(struct diagnosis *job, struct module_row *row, const struct symbol_outcome *outcome) {
    const struct trace *trace = job->call->trace;
    const struct pdb_reference *pdb = &trace->modules.items[row->module].pdb;
    const struct attempt *verdict = attempts_verdict(&outcome->attempts);
    const char *step = verdict && verdict->result > ATTEMPT_NOT_FOUND ? verdict->next_step : NULL;
    row->status = attempt_result_name(verdict ? verdict->result : ATTEMPT_NOT_FOUND);
    row->reason = verdict && verdict->result > ATTEMPT_NOT_FOUND ? verdict->detail : "No place has its PDB.";
    if (!*module_native_want(trace, row->module).file.name) {
        row->status = "no_identity";
        row->reason = pdb->is_nb10       ? "Its PDB has the format of Visual C++ 6, which is not read."
                      : pdb->is_portable ? "It names only a portable PDB, which knows no native code."
                      : pdb->path        ? "The trace gives its PDB no usable name and GUID."
                                         : "The trace does not say which PDB it needs.";
        step = trace->health.is_unmerged ? "Merge the trace where it was recorded: wpr -merge in.etl out.etl."
               : pdb->path               ? NULL
                                         : "Link it with /DEBUG, and record again.";
    } else if (verdict && verdict->result == ATTEMPT_OFFLINE) {
        step = "Run 'etwlens symbols fetch' with missingKeys on a connected machine.";
    }
    const char *place = advise_place(job, row->module);
    bool names_server =
        strstr(place, "add_symbol_server") || module_has_no_public_symbols(trace_module_name(trace, row->module));
    row->fix = !step ? place : names_server ? arena_format(job->call->arena, "%s %s", step, place) : step;
}

static void judge(struct diagnosis *job, struct module_row *row) {
    const struct module_symbols *symbols = &job->symbols.modules[row->module];
    const struct symbol_table *table = symbols->table;
    row->fix = "Nothing is needed.";
    if (!row->has_native_frames) {
        row->status = "named_by_runtime";
        row->is_resolved = true;
    } else if (!symbols->outcome) {
        row->status = "skipped";
        row->reason = "It weighs less than --symbol-min-share.";
        row->fix = "Narrow the scope to where it is heavier.";
    } else if (symbols->outcome->result == ATTEMPT_PENDING) {
        row->status = "pending";
        row->fix = "It is still being fetched. Call again.";
    } else if (!table || symbols->outcome->is_fallback) {
        judge_missing(job, row, symbols->outcome);
        row->status = table && table->functions.count ? "exports_only" : row->status;
    } else if (!table->functions.count || table->facts.origin == SYMBOLS_FROM_MANAGED_PDB) {
        row->status = "no_code";
        row->reason = "Its PDB matches, but names no native code.";
        row->fix = "Use the PDB that the linker wrote with /DEBUG:FULL.";
    } else {
        row->status = "loaded";
        row->is_resolved = true;
        row->fix =
            table->facts.is_fastlink ? "Link with /DEBUG:FULL: a FASTLINK PDB lacks private functions." : row->fix;
    }
}

static int compare_rows(const void *a, const void *b, const void *trace) {
    const struct module_row *first = a, *second = b;
    int order = COMPARE(first->is_resolved, second->is_resolved);
    order = order ? order : COMPARE(second->weight, first->weight);
    order = order ? order : COMPARE(second->frame_count, first->frame_count);
    return order ? order : strcmp(trace_module_name(trace, first->module), trace_module_name(trace, second->module));
}

static void write_identity(struct call *call, uint32_t module) {
    struct symbol_file_id pdb = module_pdb_id(call->trace, module), binary = module_binary_id(call->trace, module);
    write_shortened(call, "filePath", trace_text(call->trace, call->trace->modules.items[module].path), 260);
    if (*pdb.name) {
        json_string(call->out, "expectedPdbName", pdb.name);
        json_string(call->out, "pdbSignature", guid_text(&pdb.guid).chars);
        json_uint(call->out, "pdbAge", pdb.age);
        json_string(call->out, "key", symbol_file_store_path(call->arena, &pdb));
    }
    json_optional_string(call->out, "binaryKey", *binary.name ? symbol_file_store_path(call->arena, &binary) : NULL);
}

static void write_modules(struct diagnosis *job) {
    struct call *call = job->call;
    struct page page = page_rows(call, "modules", job->rows.count);
    for (size_t i; page_next(&page, &i);) {
        const struct module_row *row = &job->rows.items[i];
        const struct module_symbols *symbols = &job->symbols.modules[row->module];
        json_begin_object(call->out, NULL);
        write_shortened(call, "module", trace_module_name(call->trace, row->module), 260);
        json_uint(call->out, "weight", row->weight);
        write_pct(call, "weightPct", row->weight, job->total_weight);
        json_uint(call->out, "frameCount", row->frame_count);
        json_bool(call->out, "resolved", row->is_resolved);
        json_string(call->out, "lookupStatus", row->status);
        write_identity(call, row->module);
        if (symbols->table) {
            json_bool(call->out, "hasLines", symbols->table->lines.count > 0);
        }
        json_optional_string(call->out, "failureReason", row->reason);
        json_string(call->out, "suggestion", row->fix);
        write_attempts(call, symbols->outcome ? &symbols->outcome->attempts : &(struct attempts){0});
        json_end_object(call->out);
    }
}

static void write_missing_keys(struct diagnosis *job, bool is_main_list) {
    struct call *call = job->call;
    struct string_pool keys = {.arena = call->arena};
    for (size_t i = 0; i < job->rows.count; i++) {
        struct symbol_file_id id = module_pdb_id(call->trace, job->rows.items[i].module);
        if (!job->rows.items[i].is_resolved && *id.name) {
            string_pool_add_text(&keys, symbol_file_store_path(call->arena, &id));
        }
    }
    size_t count = string_pool_count(&keys) - 1;
    struct page page =
        is_main_list ? page_rows(call, "missingKeys", count) : page_side(call, "missingKeys", count, count);
    for (size_t i; page_next(&page, &i);) {
        json_string(call->out, NULL, string_pool_text(&keys, (uint32_t)i + 1));
    }
}

static void write_suggestions(struct diagnosis *job, size_t unresolved) {
    struct call *call = job->call;
    const struct trace *trace = call->trace;
    json_begin_array(call->out, "suggestions");
    if (trace->health.is_unmerged) {
        json_string(call->out, NULL,
                    "The trace was never merged, so it identifies no PDB. Merge it where it was recorded.");
    }
    if (trace->health.lacks_clr_rundown) {
        json_string(call->out, NULL,
                    "It has no .NET rundown, so methods compiled before it began have no name. Record with one.");
    }
    for (size_t id = 0; id < PUBLIC_SERVER_COUNT; id++) {
        const struct public_server *server = &public_servers[id];
        size_t count = 0;
        for (size_t i = 0; i < unresolved; i++) {
            const struct module *module = &trace->modules.items[job->rows.items[i].module];
            count += public_server_for(trace_text(trace, module->name), trace_text(trace, module->path)) == server;
        }
        if (count && !symbol_service_has_server(call->arena, &job->context, server->url)) {
            json_string(call->out, NULL,
                        arena_format(call->arena,
                                     "Call add_symbol_server(url=\"%s\"), which may hold %zu of the modules: %s.",
                                     server->url, count, server->reason));
        }
    }
    if (unresolved && symbol_service_settings(job->context.service)->is_offline) {
        json_string(call->out, NULL,
                    "No server is asked, under --offline. Save this answer with missingKeysOnly=true and top=1000, "
                    "give it to 'etwlens symbols fetch' on a connected machine, and PUT the archive to /symbols/.");
    }
    json_string(call->out, NULL,
                unresolved ? "For your own code, add the build's folder with set_symbol_path, or upload its PDBs with "
                             "PUT /symbols/NAME."
                : job->rows.count ? "Every module that was asked about has its symbols."
                                  : "No module is on the stacks that were asked about.");
    json_end_array(call->out);
}

bool answer_diagnose_symbols(struct call *call) {
    struct diagnosis *job = ARENA_NEW(call->arena, struct diagnosis, 1);
    if (!job) {
        return fail_out_of_memory(call->err);
    }
    *job = (struct diagnosis){call, call_symbol_context(call, call->loaded)};
    if (!list_modules(job) || !find_symbols(job)) {
        return false;
    }
    size_t unresolved = 0;
    for (size_t i = 0; i < job->rows.count; i++) {
        judge(job, &job->rows.items[i]);
        unresolved += !job->rows.items[i].is_resolved;
    }
    SORT_ARRAY(call->arena, &job->rows, compare_rows, call->trace);
    struct symbol_texts pending = symbol_snapshot_pending(&job->symbols);
    if (pending.count) {
        call_warn(call, "symbols_pending",
                  "Symbols are still being fetched for %zu of the modules. Make the same call again.", pending.count);
    }
    const char *path = symbol_service_path(call->arena, &job->context);
    json_string(call->out, "currentSymbolPath", *path ? path : "<unset>");
    json_string(call->out, "cacheDir", symbol_service_cache_folder(job->context.service));
    json_string(call->out, "source", call->source->source->name);
    json_string(call->out, "unit", call->source->source->unit);
    json_uint(call->out, "resolvedModuleCount", job->rows.count - unresolved);
    json_uint(call->out, "unresolvedModuleCount", unresolved);
    write_suggestions(job, unresolved);
    if (!arg_bool(call, "missingKeysOnly")) {
        write_modules(job);
    }
    write_missing_keys(job, arg_bool(call, "missingKeysOnly"));
    return true;
}
