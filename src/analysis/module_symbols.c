#include "analysis/module_symbols.h"

static struct symbol_file_id pdb_id(const struct trace *trace, const struct pdb_reference *pdb, uint32_t image_size) {
    struct symbol_file_id id = {.kind = pdb->is_portable ? SYMBOL_FILE_PORTABLE_PDB : SYMBOL_FILE_PDB,
                                .guid = pdb->guid,
                                .age = pdb->age,
                                .image_size = image_size};
    if (!pdb->is_nb10 && !guid_is_zero(&pdb->guid)) {
        symbol_file_set_name(&id, trace_text(trace, pdb->path));
    }
    return id;
}

struct symbol_file_id module_pdb_id(const struct trace *trace, uint32_t module) {
    return pdb_id(trace, &trace->modules.items[module].pdb, trace->modules.items[module].size);
}

struct symbol_file_id module_binary_id(const struct trace *trace, uint32_t module) {
    const struct module *row = &trace->modules.items[module];
    struct symbol_file_id id = {.kind = SYMBOL_FILE_BINARY, .timestamp = row->timestamp, .image_size = row->size};
    if (row->timestamp && row->size) {
        symbol_file_set_name(&id, trace_text(trace, row->path));
    }
    return id;
}

struct symbol_want module_native_want(const struct trace *trace, uint32_t module) {
    struct symbol_want want = {module_pdb_id(trace, module), module_binary_id(trace, module), .needs_table = true};
    if (want.file.kind == SYMBOL_FILE_PORTABLE_PDB) { // it knows no address
        want.file = (struct symbol_file_id){0};
    }
    return want;
}

struct symbol_want module_managed_want(const struct trace *trace, uint32_t module) {
    const struct module *row = &trace->modules.items[module];
    struct symbol_want want = {pdb_id(trace, row->il_pdb.path ? &row->il_pdb : &row->pdb, 0), .needs_table = true};
    // The runtime's events do not tell the two formats apart, and a store files them under different keys.
    want.fallback = want.file;
    want.fallback.kind = want.file.kind == SYMBOL_FILE_PDB ? SYMBOL_FILE_PORTABLE_PDB : SYMBOL_FILE_PDB;
    return want;
}

bool module_is_too_light(const struct symbol_context *context, uint64_t weight, uint64_t total_weight) {
    return context->service &&
           100 * (double)weight < symbol_service_settings(context->service)->minimum_share_pct * (double)total_weight;
}
