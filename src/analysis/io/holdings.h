// Allocations paired with whatever ended them.
#pragma once

#include "analysis/scope.h"
#include "base/array.h"

// Bytes that one allocation held, and gave up together. A partial release splits an allocation into several.
struct holding {
    int64_t ns;
    int64_t freed_ns; // TIME_LIMIT_NS if they never were
    uint64_t bytes;
    uint32_t allocation; // its row in the trace's table
    uint32_t process, stack;
};

// In the order of their allocations.
struct holdings ARRAY_OF(struct holding);

// Both give the allocations made in the scope, whoever freed them and whenever. Short of rows if the arena fails.
struct holdings heap_holdings(struct arena *arena, const struct trace *trace, const struct scope *scope);

// Committed pages only, each held by the first commit since it was last free.
struct holdings virtual_holdings(struct arena *arena, const struct trace *trace, const struct scope *scope);
