// The native symbols of a trace's modules as one request sees them: each module is settled once.
#pragma once

#include "analysis/module_symbols.h"

struct module_symbols {
    bool is_settled;
    bool is_skipped; // as too light
    struct symbol_table *table;
    struct symbol_outcome *outcome; // NULL if nothing was looked for
};

struct symbol_snapshot {
    struct arena *arena;
    const struct trace *trace;
    const struct symbol_context *context; // or NULL
    struct module_symbols *modules;       // by row
    ARRAY(uint32_t) settled;              // heaviest first, within each addition
};

// Sets the arena's `failed` when memory runs out.
void symbol_snapshot_init(struct symbol_snapshot *snapshot, struct arena *arena, const struct trace *trace,
                          const struct symbol_context *context);
void symbol_snapshot_deinit(struct symbol_snapshot *snapshot);

// Settles each module with a weight above 0. A `total_weight` of 0 skips none.
MUST_USE bool symbol_snapshot_add(struct symbol_snapshot *snapshot, const uint64_t *module_weights,
                                  uint64_t total_weight, struct error *err);

// The distinct names of the modules that were still being fetched.
struct symbol_texts symbol_snapshot_pending(const struct symbol_snapshot *snapshot);

// Each starts with its code.
struct symbol_texts symbol_snapshot_warnings(const struct symbol_snapshot *snapshot);
