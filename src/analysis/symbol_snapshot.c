#include "analysis/symbol_snapshot.h"

#include "base/sort.h"
#include "base/string_pool.h"
#include "base/utf8.h"

enum { NAMES_SHOWN = 5 };

void symbol_snapshot_init(struct symbol_snapshot *snapshot, struct arena *arena, const struct trace *trace,
                          const struct symbol_context *context) {
    *snapshot = (struct symbol_snapshot){arena, trace, context && context->service ? context : NULL,
                                         ARENA_NEW(arena, struct module_symbols, trace->modules.count)};
}

void symbol_snapshot_deinit(struct symbol_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->settled.count; i++) {
        struct module_symbols *module = &snapshot->modules[snapshot->settled.items[i]];
        symbol_table_release(module->table);
        module->table = NULL;
    }
}

static int compare_heaviest_first(const void *a, const void *b, const void *context) {
    const uint64_t *weights = context;
    return COMPARE(weights[*(const uint32_t *)b], weights[*(const uint32_t *)a]);
}

bool symbol_snapshot_add(struct symbol_snapshot *snapshot, const uint64_t *module_weights, uint64_t total_weight,
                         struct error *err) {
    struct arena *arena = snapshot->arena;
    size_t first = snapshot->settled.count;
    for (uint32_t row = 0; snapshot->context && row < snapshot->trace->modules.count; row++) {
        if (module_weights[row] && !snapshot->modules[row].is_settled) {
            snapshot->modules[row].is_settled = ARRAY_PUSH(arena, &snapshot->settled, row);
        }
    }
    size_t count = snapshot->settled.count - first;
    if (!count) {
        return true;
    }
    uint32_t *rows = snapshot->settled.items + first;
    struct symbol_want *wants = ARENA_NEW(arena, struct symbol_want, count);
    struct symbol_outcome *outcomes = ARENA_NEW(arena, struct symbol_outcome, count);
    if (!wants || !outcomes || !sort_stable(arena, rows, count, sizeof *rows, compare_heaviest_first, module_weights)) {
        return fail_out_of_memory(err);
    }
    for (size_t i = 0; i < count; i++) {
        struct module_symbols *module = &snapshot->modules[rows[i]];
        module->is_skipped = module_is_too_light(snapshot->context, module_weights[rows[i]], total_weight);
        if (!module->is_skipped) {
            wants[i] = module_native_want(snapshot->trace, rows[i]);
            module->outcome = &outcomes[i];
        }
    }
    bool ok = symbol_service_find(arena, snapshot->context, wants, count, outcomes, err);
    for (size_t i = 0; i < count; i++) {
        snapshot->modules[rows[i]].table = outcomes[i].table;
    }
    arena_release(arena, wants, count * sizeof *wants);
    return ok;
}

typedef bool module_test(const struct module_symbols *module);

static struct symbol_texts names_where(const struct symbol_snapshot *snapshot, module_test *test) {
    struct symbol_texts names = {0};
    struct string_pool seen = {.arena = snapshot->arena};
    for (size_t i = 0; i < snapshot->settled.count; i++) {
        uint32_t row = snapshot->settled.items[i];
        const char *name = trace_module_name(snapshot->trace, row);
        if (test(&snapshot->modules[row]) && string_pool_add_text(&seen, name) > names.count) {
            ARRAY_PUSH(snapshot->arena, &names, name);
        }
    }
    return names;
}

static bool is_pending(const struct module_symbols *module) {
    return module->outcome && module->outcome->result == ATTEMPT_PENDING;
}

static bool is_skipped(const struct module_symbols *module) {
    return module->is_skipped;
}

// Of the search for its PDB, even where exports stand in.
static enum attempt_result verdict_of(const struct module_symbols *module) {
    const struct attempt *verdict =
        module->outcome && !is_pending(module) ? attempts_verdict(&module->outcome->attempts) : NULL;
    return verdict ? verdict->result : ATTEMPT_NOT_FOUND;
}

static bool is_mismatched(const struct module_symbols *module) {
    return verdict_of(module) == ATTEMPT_MISMATCH;
}

static bool has_failed(const struct module_symbols *module) {
    return verdict_of(module) >= ATTEMPT_UNAVAILABLE && verdict_of(module) <= ATTEMPT_BAD_FILE;
}

static bool has_only_exports(const struct module_symbols *module) {
    return module->table && module->table->facts.origin == SYMBOLS_FROM_EXPORTS && module->table->functions.count;
}

struct symbol_texts symbol_snapshot_pending(const struct symbol_snapshot *snapshot) {
    return names_where(snapshot, is_pending);
}

struct symbol_texts symbol_snapshot_warnings(const struct symbol_snapshot *snapshot) {
    static const struct {
        module_test *test;
        const char *before, *after;
    } kinds[] = {
        {is_pending, "symbols_pending: Symbols are still being fetched for",
         "Make the same call again for their names."},
        {is_mismatched, "symbols_mismatch: Only a PDB of another build was found, and not used, for",
         "diagnose_symbols shows both identities."},
        {has_failed, "symbols_failed: A symbol server or file failed for", "diagnose_symbols says how."},
        {has_only_exports, "symbols_exports_only: With no PDB, only the exported functions are named in",
         "diagnose_symbols says where the PDB was looked for."},
        {is_skipped, "symbols_skipped: No symbols were looked for in", "Each weighs less than --symbol-min-share."},
    };
    struct symbol_texts warnings = {0};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        struct symbol_texts names = names_where(snapshot, kinds[kind].test);
        struct text text = {.arena = snapshot->arena};
        for (size_t i = 0; i < MIN(names.count, NAMES_SHOWN); i++) {
            text_format(&text, "%s %.*s", i ? "," : kinds[kind].before, (int)utf8_prefix_size(names.items[i], 60),
                        names.items[i]);
        }
        if (names.count > NAMES_SHOWN) {
            text_format(&text, " and %zu more", names.count - NAMES_SHOWN);
        }
        if (names.count) {
            text_format(&text, ". %s", kinds[kind].after);
            ARRAY_PUSH(snapshot->arena, &warnings, text_chars(&text));
        }
    }
    return warnings;
}
