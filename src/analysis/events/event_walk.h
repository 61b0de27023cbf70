// Visits the events of some kinds in a scope, in time order.
#pragma once

#include "analysis/scope.h"
#include "base/progress.h"

// struct event_walk walk = events_in(trace, scope, kinds, progress, err);
// for (const struct event *event; (event = event_walk_next(&walk));) { ... }
// return !walk.is_cancelled;
struct event_walk {
    const struct event *first, *next, *end;
    const struct scope *scope;
    const bool *kinds;
    const struct progress *progress;
    struct error *err;
    size_t given;
    bool is_cancelled; // then `err` is set
};

static inline struct event_walk events_in(const struct trace *trace, const struct scope *scope, const bool *kinds,
                                          const struct progress *progress, struct error *err) {
    if (!trace->events.count) {
        return (struct event_walk){0};
    }
    struct row_range rows = SCOPE_ROWS(scope, &trace->events, ns);
    const struct event *events = trace->events.items;
    return (struct event_walk){
        events + rows.first, events + rows.first, events + rows.end, scope, kinds, progress, err};
}

static inline const struct event *event_walk_next(struct event_walk *walk) {
    enum { REPORT_EVERY = 1 << 16 };
    if (++walk->given % REPORT_EVERY == 0 &&
        !progress_step(walk->progress, "reading events", (uint64_t)(walk->next - walk->first),
                       (uint64_t)(walk->end - walk->first), walk->err)) {
        walk->is_cancelled = true;
        return NULL;
    }
    while (walk->next < walk->end) {
        const struct event *event = walk->next++;
        if (walk->kinds[event->kind] && scope_has(walk->scope, event->process, event->thread)) {
            return event;
        }
    }
    return NULL;
}
