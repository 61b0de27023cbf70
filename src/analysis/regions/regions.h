// Regions: named stretches of time, such as requests, with a start and an end.
#pragma once

#include "analysis/scope.h"
#include "base/progress.h"
#include "base/sort.h"
#include "trace/schema/event_decoder.h"

enum region_kind {
    REGION_PAIRED,   // a start event and a stop event
    REGION_UI_DELAY, // as Win32k reported it
    REGION_WAIT,     // these two stand in for UI delays where none were recorded
    REGION_BUSY,
};

enum region_pairing { PAIR_AUTOMATICALLY, PAIR_BY_ACTIVITY, PAIR_BY_FIELD, PAIR_BY_THREAD, PAIR_BY_ORDER };

// With only `scope` set, it finds every application region and UI delay.
struct region_request {
    struct scope scope;   // instances that overlap the window count, at their whole length
    const char *provider; // name or GUID
    const char *name;     // part of the region's name, in any case
    // Both or neither of each pair. Events are whole names or ids, split by commas; marks are parts of their text.
    const char *start_event, *stop_event;
    const char *start_mark, *stop_mark;
    enum region_pairing pairing;
    const char *field, *stop_field; // for PAIR_BY_FIELD; the second only if the stop event names it otherwise
    bool wants_stand_ins;           // if the trace has no UI delays
    bool wants_only_ui;
    const struct progress *progress;
};

struct region_instance {
    int64_t start_ns, end_ns; // a UI delay may have begun before the trace
    uint32_t process, thread; // of the start
    uint32_t stop_process, stop_thread;
    uint32_t start_event, stop_event; // rows of `events`, or NO_ROW
};

struct region_instances ARRAY_OF(struct region_instance);

struct region_group {
    const char *provider; // "" for stand-ins and marks
    const char *name;     // with `provider`, it matches the same region in another trace
    enum region_kind kind;
    enum region_pairing pairing; // of REGION_PAIRED: what was used
    const char *field;
    struct region_instances instances;  // longest first; may be empty
    struct region_instances unfinished; // starts with no stop, earliest first. They end with the trace
    uint64_t unmatched_stops;
    uint64_t overlapping_starts; // while another with the same key was open
    uint64_t total_us;
};

struct region_report {
    ARRAY(struct region_group) groups; // by their longest instance, the stand-ins last
    bool has_ui_delays;                // anywhere in the trace
};

// `decoder` gives the arena and the trace, and counts what could not be decoded.
MUST_USE bool regions_find(struct event_decoder *decoder, const struct region_request *request,
                           struct region_report *report, struct error *err);

static inline bool region_is_stand_in(const struct region_group *group) {
    return group->kind == REGION_WAIT || group->kind == REGION_BUSY;
}

static inline uint64_t region_duration_us(const struct region_instance *instance) {
    return span_us(instance->start_ns, instance->end_ns);
}

// By duration. There must be an instance.
static inline const struct region_instance *region_at_percentile(const struct region_group *group, unsigned percent) {
    size_t last = group->instances.count - 1;
    return &group->instances.items[last - percentile_index(group->instances.count, percent)];
}

// Where an instance's time went.
struct region_times {
    uint64_t running_us, ready_us, blocked_us; // if `has_states`; summed over its threads
    uint64_t unknown_us;                       // the rest of its threads' time: no switches cover it
    uint64_t awaiting_us;                      // if `is_followed`: while no thread was working on it
    uint64_t gc_us;                            // its process's GC pauses, which overlap the others
    uint32_t thread_count;
    bool has_states;
    bool is_followed; // through .NET task events
    bool is_lost;     // it left its thread, or may have, and there are no task events to follow it by
};

struct activity_spans;

// `struct region_timer timer = {.decoder = decoder};`, for any number of instances.
struct region_timer {
    struct event_decoder *decoder;
    struct activity_spans *spans;
};

MUST_USE bool region_measure(struct region_timer *timer, const struct region_group *group,
                             const struct region_instance *instance, struct region_times *times, struct error *err);
