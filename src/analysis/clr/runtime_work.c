#include "analysis/clr/runtime_work.h"

#include "base/intervals.h"

static void add_piece(struct arena *arena, struct runtime_work *work, const struct scope *scope, size_t row,
                      int64_t start_ns, int64_t end_ns) {
    int64_t from_ns = start_ns;
    int64_t until_ns = end_ns;
    if (!scope_clip(scope, &from_ns, &until_ns)) {
        return;
    }
    work->total_us += span_us(from_ns, until_ns);
    work->cut_count += from_ns != start_ns || until_ns != end_ns;
    if (from_ns == start_ns) {
        ARRAY_PUSH(arena, &work->rows, (uint32_t)row);
    }
}

struct runtime_work find_compilations(struct arena *arena, const struct trace *trace, const struct scope *scope) {
    struct runtime_work work = {0};
    struct interval_search search =
        INTERVAL_SEARCH(&trace->compilations, ns, &trace->compilation_ends, scope->start_ns, scope->end_ns);
    for (size_t row; interval_next(&search, &row);) {
        const struct compilation *piece = &trace->compilations.items[row];
        if (scope_has_thread(scope, trace, piece->thread)) {
            add_piece(arena, &work, scope, row, piece->ns, piece->end_ns);
        }
    }
    return work;
}

struct runtime_work find_finalizer_batches(struct arena *arena, const struct trace *trace, const struct scope *scope) {
    struct runtime_work work = {0};
    struct interval_search search =
        INTERVAL_SEARCH(&trace->finalizer_batches, ns, &trace->finalizer_batch_ends, scope->start_ns, scope->end_ns);
    for (size_t row; interval_next(&search, &row);) {
        const struct finalizer_batch *piece = &trace->finalizer_batches.items[row];
        if (scope_has_thread(scope, trace, piece->thread)) {
            add_piece(arena, &work, scope, row, piece->ns, piece->end_ns);
        }
    }
    return work;
}
