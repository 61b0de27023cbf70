// The managed heap's size after each garbage collection.
#pragma once

#include "analysis/scope.h"
#include "base/array.h"

struct heap_trend {
    uint32_t process;
    uint64_t first_bytes, last_bytes, max_bytes;
};

struct heap_history {
    ARRAY(uint32_t) rows;               // of `heap_stats`, in time order
    ARRAY(struct heap_trend) processes; // largest heap first
};

// A failure shows in the arena.
struct heap_history find_heap_history(struct arena *arena, const struct trace *trace, const struct scope *scope);

uint64_t heap_total(const struct heap_stats *stats);
