#include "analysis/clr/heap_history.h"

#include "base/map.h"

uint64_t heap_total(const struct heap_stats *stats) {
    uint64_t total = 0;
    for (size_t part = 0; part < HEAP_PARTS; part++) {
        total = add_saturating(total, stats->bytes[part]);
    }
    return total;
}

static int by_largest_heap(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct heap_trend *)b)->max_bytes, ((const struct heap_trend *)a)->max_bytes);
}

struct heap_history find_heap_history(struct arena *arena, const struct trace *trace, const struct scope *scope) {
    struct heap_history history = {0};
    struct map places = {0}; // in `processes`, plus 1
    struct row_range rows = SCOPE_ROWS(scope, &trace->heap_stats, ns);
    for (size_t row = rows.first; row < rows.end; row++) {
        const struct heap_stats *stats = &trace->heap_stats.items[row];
        if (!scope_has_process(scope, stats->process)) {
            continue;
        }
        uint64_t bytes = heap_total(stats);
        uint32_t *place = map_insert(arena, &places, stats->process, 0);
        if (!place || (!*place && !ARRAY_PUSH(arena, &history.processes, (struct heap_trend){stats->process, bytes}))) {
            break;
        }
        *place = *place ? *place : (uint32_t)history.processes.count;
        ASSUME(history.processes.items);
        struct heap_trend *trend = &history.processes.items[*place - 1];
        trend->last_bytes = bytes;
        trend->max_bytes = MAX(trend->max_bytes, bytes);
        ARRAY_PUSH(arena, &history.rows, (uint32_t)row);
    }
    SORT_ARRAY(arena, &history.processes, by_largest_heap, NULL);
    return history;
}
