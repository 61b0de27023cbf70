#include "analysis/events/event_source.h"

static void scan_events(const struct source_query *query, struct source_sink *sink) {
    const struct trace *trace = query->trace;
    const bool *kinds = query->filter;
    struct row_range rows = SCOPE_ROWS(&query->scope, &trace->events, ns);
    for (size_t row = rows.first; row < rows.end; row++) {
        const struct event *event = &trace->events.items[row];
        if (kinds ? kinds[event->kind] : trace->kinds.items[event->kind].identity.format != FORMAT_KERNEL) {
            source_yield(sink, (struct source_item){.ns = event->ns,
                                                    .weight = 1,
                                                    .thread = event->thread,
                                                    .process = event->process,
                                                    .stack = event->stack,
                                                    .row = (uint32_t)row});
        }
    }
}

const struct source generic_event_source = {
    .name = "generic_event", .unit = "events", .capability = CAPABILITY_COUNT, .scan = scan_events};
