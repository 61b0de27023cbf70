#include "analysis/clr/sources.h"

#include "base/intervals.h"
#include "base/utf8.h"

static const char *type_name(const struct trace *trace, text_id type) {
    return type ? trace_text(trace, type) : UNKNOWN_TYPE;
}

static void scan_typed(const struct source_query *query, struct source_sink *sink, const struct typed_event *events,
                       struct row_range rows, bool has_parts) {
    const struct trace *trace = query->trace;
    for (size_t row = rows.first; row < rows.end; row++) {
        const struct typed_event *event = &events[row];
        if (!query->filter || fold_contains(type_name(trace, event->type), query->filter)) {
            source_yield(sink, (struct source_item){
                                   .ns = event->ns,
                                   .weight = event->weight,
                                   .thread = event->thread,
                                   .process = trace->threads.items[event->thread].process,
                                   .stack = event->stack,
                                   .row = (uint32_t)row,
                                   .part = has_parts ? (uint8_t)MIN(event->detail, SOURCE_PARTS - 1) : 0,
                               });
        }
    }
}

static void scan_allocations(const struct source_query *query, struct source_sink *sink) {
    const struct trace *trace = query->trace;
    scan_typed(query, sink, trace->clr_allocations.items, SCOPE_ROWS(&query->scope, &trace->clr_allocations, ns), true);
}

static void scan_exceptions(const struct source_query *query, struct source_sink *sink) {
    const struct trace *trace = query->trace;
    scan_typed(query, sink, trace->clr_exceptions.items, SCOPE_ROWS(&query->scope, &trace->clr_exceptions, ns), false);
}

static void scan_lock_waits(const struct source_query *query, struct source_sink *sink, bool has_stop) {
    const struct trace *trace = query->trace;
    struct interval_search search =
        INTERVAL_SEARCH(&trace->contentions, ns, &trace->contention_ends, query->scope.start_ns, query->scope.end_ns);
    for (size_t row; interval_next(&search, &row);) {
        const struct contention *wait = &trace->contentions.items[row];
        if (wait->has_stop == has_stop) {
            source_yield(sink, (struct source_item){.ns = wait->ns,
                                                    .end_ns = wait->end_ns,
                                                    .thread = wait->thread,
                                                    .process = trace->threads.items[wait->thread].process,
                                                    .stack = wait->stack,
                                                    .row = (uint32_t)row});
        }
    }
}

static void scan_finished_contention(const struct source_query *query, struct source_sink *sink) {
    scan_lock_waits(query, sink, true);
}

static void scan_unfinished_contention(const struct source_query *query, struct source_sink *sink) {
    scan_lock_waits(query, sink, false);
}

static void scan_gc_pauses(const struct source_query *query, struct source_sink *sink) {
    const struct trace *trace = query->trace;
    sink->scope.threads = NULL;
    struct interval_search search =
        INTERVAL_SEARCH(&trace->gc_pauses, ns, &trace->gc_pause_ends, query->scope.start_ns, query->scope.end_ns);
    for (size_t row; interval_next(&search, &row);) {
        const struct gc_pause *pause = &trace->gc_pauses.items[row];
        if (pause->gc != NO_ROW) {
            source_yield(
                sink, (struct source_item){
                          .ns = pause->ns, .end_ns = pause->end_ns, .process = pause->process, .row = (uint32_t)row});
        }
    }
}

const struct source clr_alloc_source = {
    .name = "clr_alloc", .unit = "bytes", .capability = HAS_CLR_ALLOC, .is_sampled = true, .scan = scan_allocations};

const struct source clr_exception_source = {
    .name = "clr_exception", .unit = "events", .capability = HAS_CLR_EXCEPTION, .scan = scan_exceptions};

const struct source clr_contention_source = {.name = "clr_contention",
                                             .unit = "us",
                                             .capability = HAS_CLR_CONTENTION,
                                             .is_clipped = true,
                                             .scan = scan_finished_contention};

const struct source gc_pause_source = {
    .name = "gc_pause", .unit = "us", .capability = HAS_CLR_GC, .is_clipped = true, .scan = scan_gc_pauses};

struct source_totals sum_unfinished_contention(const struct source_query *query) {
    struct source unfinished = clr_contention_source;
    unfinished.scan = scan_unfinished_contention;
    struct source_query other = *query;
    other.source = &unfinished;
    other.stacks = NULL; // a selection covers only the stacks of finished waits
    return source_sum(&other);
}

struct type_ranking {
    const struct trace *trace;
    const struct typed_event *events;
    bool with_details;
    struct tally tally;
};

static void rank_event(struct type_ranking *ranking, const struct typed_event *event) {
    struct tally_row *row = tally_row(&ranking->tally, event->type, ranking->with_details ? event->detail : 0);
    row->name = type_name(ranking->trace, event->type);
    row->count++;
    row->bytes = add_saturating(row->bytes, event->weight);
}

static void rank_items(void *context, const struct source_item *items, size_t count) {
    struct type_ranking *ranking = context;
    for (size_t i = 0; i < count; i++) {
        rank_event(ranking, &ranking->events[items[i].row]);
    }
}

struct tally rank_allocated_types(const struct source_query *query) {
    struct type_ranking ranking = {query->trace, query->trace->clr_allocations.items, false, {query->arena}};
    source_scan(query, rank_items, &ranking);
    tally_sort(&ranking.tally, TALLY_BY_BYTES);
    return ranking.tally;
}

struct tally rank_thrown_types(const struct source_query *query, bool with_messages) {
    struct type_ranking ranking = {query->trace, query->trace->clr_exceptions.items, with_messages, {query->arena}};
    source_scan(query, rank_items, &ranking);
    tally_sort(&ranking.tally, TALLY_BY_COUNT);
    return ranking.tally;
}

struct tally rank_finalized_types(struct arena *arena, const struct trace *trace, const struct scope *scope) {
    struct type_ranking ranking = {trace, trace->finalized_objects.items, false, {arena}};
    struct row_range rows = SCOPE_ROWS(scope, &trace->finalized_objects, ns);
    for (size_t row = rows.first; row < rows.end; row++) {
        if (scope_has_thread(scope, trace, ranking.events[row].thread)) {
            rank_event(&ranking, &ranking.events[row]);
        }
    }
    tally_sort(&ranking.tally, TALLY_BY_COUNT);
    return ranking.tally;
}
