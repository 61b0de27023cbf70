#include "analysis/scheduler/sources.h"

static bool passes(const struct wait_filter *filter, const struct thread_turn *turn) {
    return !filter || (!(filter->skips_idle && turn_is_idle(turn)) &&
                       (!filter->has_reason || turn->wait_reason == filter->reason));
}

static void scan_waits(const struct source_query *query, struct source_sink *sink) {
    const struct trace *trace = query->trace;
    for (uint32_t thread = 1; thread < trace->threads.count; thread++) {
        if (!scope_has_thread(&query->scope, trace, thread)) {
            continue;
        }
        struct turn_range turns = thread_turns_in(trace, thread, query->scope.start_ns, query->scope.end_ns);
        for (const struct thread_turn *turn = turns.first; turn < turns.end; turn++) {
            if (!(turn->flags & TURN_LACKS_START) && passes(query->filter, turn)) {
                source_yield(sink, (struct source_item){
                                       .ns = turn->start_ns,
                                       .end_ns = turn->run_ns,
                                       .thread = thread,
                                       .process = trace->threads.items[thread].process,
                                       .stack = turn->stack,
                                       .row = (uint32_t)(turn - trace->thread_turns.items),
                                       .part = turn->flags & TURN_UNFINISHED ? PART_UNFINISHED : PART_FINISHED,
                                   });
            }
        }
    }
}

static void scan_readies(const struct source_query *query, struct source_sink *sink) {
    const struct trace *trace = query->trace;
    struct row_range rows = SCOPE_ROWS(&query->scope, &trace->ready_events, ns);
    for (size_t row = rows.first; row < rows.end; row++) {
        const struct ready_event *ready = &trace->ready_events.items[row];
        source_yield(sink, (struct source_item){
                               .ns = ready->ns,
                               .weight = 1,
                               .thread = ready->thread,
                               .process = trace->threads.items[ready->thread].process,
                               .stack = ready->stack,
                               .row = (uint32_t)row,
                               .part = ready->in_dpc ? PART_FROM_DPC : PART_FROM_THREAD,
                           });
    }
}

static void scan_image_loads(const struct source_query *query, struct source_sink *sink) {
    const struct trace *trace = query->trace;
    for (uint32_t row = 0; row < trace->images.count; row++) {
        const struct image *image = &trace->images.items[row];
        if (image->load_event != NO_ROW && scope_has_time(&query->scope, image->load_ns)) {
            const struct event *event = &trace->events.items[image->load_event];
            source_yield(sink, (struct source_item){.ns = image->load_ns,
                                                    .weight = 1,
                                                    .thread = event->thread,
                                                    .process = image->process,
                                                    .stack = event->stack,
                                                    .row = row});
        }
    }
}

const struct source wait_source = {
    .name = "wait", .unit = "us", .capability = HAS_CSWITCH, .is_clipped = true, .scan = scan_waits};
const struct source ready_thread_source = {
    .name = "ready_thread", .unit = "events", .capability = HAS_READY_THREAD, .scan = scan_readies};
const struct source image_load_source = {
    .name = "image_load", .unit = "loads", .capability = HAS_IMAGE_LOAD, .scan = scan_image_loads};
