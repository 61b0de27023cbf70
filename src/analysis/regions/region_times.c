// Where an instance's time went.
#include "analysis/regions/activity_spans.h"
#include "analysis/regions/regions.h"
#include "analysis/scheduler/thread_states.h"
#include "base/intervals.h"

static int compare_by_thread(const void *a, const void *b, UNUSED const void *context) {
    const struct work_span *first = a;
    const struct work_span *second = b;
    int order = COMPARE(first->thread, second->thread);
    return order ? order : COMPARE(first->start_ns, second->start_ns);
}

static uint64_t gc_pause_us(const struct trace *trace, const struct region_instance *instance) {
    uint64_t us = 0;
    struct interval_search search =
        INTERVAL_SEARCH(&trace->gc_pauses, ns, &trace->gc_pause_ends, instance->start_ns, instance->end_ns);
    for (size_t row; interval_next(&search, &row);) {
        const struct gc_pause *pause = &trace->gc_pauses.items[row];
        if (pause->process == instance->process && pause->gc != NO_ROW) {
            us += span_us(MAX(pause->ns, instance->start_ns), MIN(pause->end_ns, instance->end_ns));
        }
    }
    return us;
}

// A followed span ends where its thread goes back to the pool, whether or not an event says so.
static void add_states(const struct trace *trace, struct work_span *span, struct region_times *times) {
    uint64_t *totals[] = {[THREAD_BLOCKED] = &times->blocked_us,
                          [THREAD_READY] = &times->ready_us,
                          [THREAD_RUNNING] = &times->running_us,
                          [THREAD_UNKNOWN] = &times->unknown_us};
    uint64_t known_before = times->blocked_us + times->ready_us + times->running_us + times->unknown_us;
    struct state_walk walk = thread_states_in(trace, span->thread, span->start_ns, span->end_ns);
    for (struct thread_state state; thread_state_next(&walk, &state);) {
        if (times->is_followed && state.kind == THREAD_BLOCKED && turn_is_idle(state.turn)) {
            span->end_ns = state.start_ns;
            break;
        }
        *totals[state.kind] += span_us(state.start_ns, state.end_ns);
        times->has_states |= state.kind != THREAD_UNKNOWN;
        times->is_lost |= state.kind == THREAD_BLOCKED && turn_is_idle(state.turn);
    }
    uint64_t known = times->blocked_us + times->ready_us + times->running_us + times->unknown_us - known_before;
    times->unknown_us += span_us(span->start_ns, span->end_ns) - known;
}

static void add_spans(struct arena *arena, const struct trace *trace, struct work_spans *spans,
                      struct region_times *times) {
    SORT_ARRAY(arena, spans, compare_by_thread, NULL);
    for (size_t i = 0; i < spans->count; i++) {
        struct work_span *span = &spans->items[i];
        if (i && span[-1].thread == span->thread) {
            span->start_ns = MAX(span->start_ns, span[-1].end_ns);
            span->end_ns = MAX(span->end_ns, span->start_ns);
        } else {
            times->thread_count++;
        }
        add_states(trace, span, times);
    }
}

static uint64_t uncovered_us(struct arena *arena, struct work_spans *spans, struct work_span whole) {
    SORT_ARRAY(arena, spans, compare_work_spans, NULL);
    uint64_t us = 0;
    int64_t covered_ns = whole.start_ns;
    for (size_t i = 0; i < spans->count; i++) {
        us += span_us(covered_ns, spans->items[i].start_ns);
        covered_ns = MAX(covered_ns, spans->items[i].end_ns);
    }
    return us + span_us(covered_ns, whole.end_ns);
}

static bool follow(struct region_timer *timer, const struct region_instance *instance, struct work_spans *spans,
                   struct error *err) {
    struct event_decoder *decoder = timer->decoder;
    timer->spans = timer->spans ? timer->spans : activity_spans_create(decoder, err);
    if (!timer->spans ||
        !event_decode_header(decoder, &decoder->catalog->trace->events.items[instance->start_event], err)) {
        return false;
    }
    struct cursor in = cursor_over(decoder->record.activity_id, decoder->record.activity_id ? sizeof(struct guid) : 0);
    struct guid activity = cursor_guid(&in);
    activity_spans_collect(timer->spans, &activity,
                           (struct work_span){instance->start_ns, instance->end_ns, instance->thread}, spans);
    return true;
}

bool region_measure(struct region_timer *timer, const struct region_group *group,
                    const struct region_instance *instance, struct region_times *times, struct error *err) {
    struct arena *arena = timer->decoder->arena;
    const struct trace *trace = timer->decoder->catalog->trace;
    struct work_span whole = {instance->start_ns, instance->end_ns, instance->thread};
    struct work_spans spans = {0};
    if (group->kind == REGION_PAIRED && !follow(timer, instance, &spans, err)) {
        return false;
    }
    *times = (struct region_times){.is_followed = spans.count > 0, .gc_us = gc_pause_us(trace, instance)};
    if (!times->is_followed) {
        ARRAY_PUSH(arena, &spans, whole);
    }
    add_spans(arena, trace, &spans, times);
    times->awaiting_us = uncovered_us(arena, &spans, whole);
    times->is_lost = group->kind == REGION_PAIRED && !times->is_followed &&
                     (times->is_lost || instance->stop_thread != instance->thread);
    return !arena->failed || fail_out_of_memory(err);
}
