#include "analysis/clr/collections.h"

#include "base/intervals.h"
#include "base/map.h"

struct summing {
    struct arena *arena;
    const struct trace *trace;
    const struct scope *scope;
    struct gc_summary *summary;
    struct map places; // a process's place in `processes`, plus 1
    struct gc_process spare;
};

const char *gc_reason_name(uint32_t reason) {
    static const char *const names[GC_REASONS] = {"AllocSmall",
                                                  "Induced",
                                                  "LowMemory",
                                                  "Empty",
                                                  "AllocLarge",
                                                  "OutOfSpaceSOH",
                                                  "OutOfSpaceLOH",
                                                  "InducedNotForced",
                                                  "Internal",
                                                  "InducedLowMemory",
                                                  "InducedCompacting",
                                                  "LowMemoryHost",
                                                  "PMFullGC",
                                                  "LowMemoryHostBlocking",
                                                  "Unknown"};
    return names[MIN(reason, GC_REASONS - 1)];
}

const char *gc_type_name(enum gc_type type) {
    static const char *const names[GC_TYPES] = {"blocking", "background", "foreground"};
    return names[type];
}

static struct gc_process *row_of(struct summing *work, uint32_t process) {
    const struct process *life = &work->trace->processes.items[process];
    uint32_t *place = map_insert(work->arena, &work->places, process, 0);
    if (place && !*place) {
        // A circular recording begins long after the trace's nominal start.
        int64_t recorded_from_ns = work->trace->health.is_wrapped ? work->trace->facts.first_event_ns : 0;
        int64_t from_ns = MAX(MAX(life->start_ns, recorded_from_ns), work->scope->start_ns);
        struct gc_process row = {process, .span_us = span_us(from_ns, MIN(life->end_ns, work->scope->end_ns))};
        *place = ARRAY_PUSH(work->arena, &work->summary->processes, row) ? (uint32_t)work->summary->processes.count : 0;
    }
    return place && *place ? &work->summary->processes.items[*place - 1] : &work->spare;
}

static void add_to_breakdowns(struct gc_summary *summary, const struct gc *gc, struct gc_totals more) {
    struct gc_totals *const totals[] = {&summary->generations[gc->generation], &summary->types[gc->type],
                                        &summary->reasons[MIN(gc->reason, GC_REASONS - 1)]};
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        totals[i]->count += more.count;
        totals[i]->pause_us += more.pause_us;
    }
    summary->count += more.count;
    summary->pause_us += more.pause_us;
}

static void add_collections(struct summing *work) {
    const struct trace *trace = work->trace;
    const struct scope *scope = work->scope;
    struct interval_search search = INTERVAL_SEARCH(&trace->gcs, ns, &trace->gc_ends, scope->start_ns, scope->end_ns);
    for (size_t row; interval_next(&search, &row);) {
        const struct gc *gc = &trace->gcs.items[row];
        int64_t start_ns = gc->ns;
        int64_t end_ns = gc->end_ns;
        if (!scope_has_process(scope, gc->process) || !scope_clip(scope, &start_ns, &end_ns)) {
            continue;
        }
        bool starts_inside = start_ns == gc->ns;
        work->summary->incomplete_count += starts_inside && !gc->is_whole;
        work->summary->duration_us += gc->is_whole ? span_us(start_ns, end_ns) : 0;
        if (starts_inside && gc->is_whole) {
            add_to_breakdowns(work->summary, gc, (struct gc_totals){.count = 1});
            ARRAY_PUSH(work->arena, &work->summary->gcs, (uint32_t)row);
            struct gc_process *process = row_of(work, gc->process);
            process->count++;
            process->max_pause_us = MAX(process->max_pause_us, gc->pause_us);
        }
    }
}

static void add_pauses(struct summing *work) {
    const struct trace *trace = work->trace;
    const struct scope *scope = work->scope;
    struct interval_search search =
        INTERVAL_SEARCH(&trace->gc_pauses, ns, &trace->gc_pause_ends, scope->start_ns, scope->end_ns);
    for (size_t row; interval_next(&search, &row);) {
        const struct gc_pause *pause = &trace->gc_pauses.items[row];
        int64_t start_ns = pause->ns;
        int64_t end_ns = pause->end_ns;
        if (!scope_has_process(scope, pause->process) || !scope_clip(scope, &start_ns, &end_ns)) {
            continue;
        }
        uint64_t us = span_us(start_ns, end_ns);
        if (pause->gc == NO_ROW) {
            work->summary->other_pause_us += us;
            continue;
        }
        work->summary->cut_count += start_ns != pause->ns || end_ns != pause->end_ns;
        add_to_breakdowns(work->summary, &trace->gcs.items[pause->gc], (struct gc_totals){.pause_us = us});
        row_of(work, pause->process)->pause_us += us;
    }
}

static void find_percentiles(struct summing *work) {
    struct gc_summary *summary = work->summary;
    size_t count = summary->gcs.count;
    uint64_t *pauses = ARENA_NEW(work->arena, uint64_t, count);
    if (!pauses || !count) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        pauses[i] = work->trace->gcs.items[summary->gcs.items[i]].pause_us;
    }
    sort_stable(work->arena, pauses, count, sizeof *pauses, compare_uint64, NULL);
    summary->p50_pause_us = pauses[percentile_index(count, 50)];
    summary->p95_pause_us = pauses[percentile_index(count, 95)];
    summary->p99_pause_us = pauses[percentile_index(count, 99)];
    summary->max_pause_us = pauses[count - 1];
}

static int by_pause_time(const void *first, const void *second, UNUSED const void *context) {
    const struct gc_process *a = first;
    const struct gc_process *b = second;
    return a->pause_us != b->pause_us ? COMPARE(b->pause_us, a->pause_us) : COMPARE(a->process, b->process);
}

bool gc_summarize(struct arena *arena, const struct trace *trace, const struct scope *scope,
                  struct gc_summary *summary) {
    *summary = (struct gc_summary){0};
    struct summing work = {arena, trace, scope, summary};
    add_collections(&work);
    add_pauses(&work);
    find_percentiles(&work);
    for (size_t i = 0; i < summary->processes.count; i++) { // a pause may run past its process's exit record
        struct gc_process *process = &summary->processes.items[i];
        process->span_us = MAX(process->span_us, process->pause_us);
    }
    SORT_ARRAY(arena, &summary->processes, by_pause_time, NULL);
    if (summary->processes.count && summary->processes.items[0].span_us) {
        const struct gc_process *first = &summary->processes.items[0];
        summary->paused_pct = 100.0 * (double)first->pause_us / (double)first->span_us;
    }
    return !arena->failed;
}
