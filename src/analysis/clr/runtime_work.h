// The runtime's work on its own account: compiling methods and running finalizers.
//
// Each piece counts in the window where it starts. Total times are clipped to the window.
#pragma once

#include "analysis/scope.h"
#include "base/array.h"

struct runtime_work {
    ARRAY(uint32_t) rows; // in time order
    uint64_t total_us;
    uint64_t cut_count; // pieces that an edge of the window cuts
};

// Rows of `compilations`, and of `finalizer_batches`. A failure shows in the arena.
struct runtime_work find_compilations(struct arena *arena, const struct trace *trace, const struct scope *scope);
struct runtime_work find_finalizer_batches(struct arena *arena, const struct trace *trace, const struct scope *scope);
