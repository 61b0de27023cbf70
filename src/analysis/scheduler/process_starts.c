#include "analysis/scheduler/process_starts.h"

static int compare_starts(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct spawn *)a)->start_ns, ((const struct spawn *)b)->start_ns);
}

struct spawns spawns_in(struct arena *arena, const struct trace *trace, const struct scope *window) {
    struct spawns spawns = {0};
    uint32_t *numbers = ARENA_NEW(arena, uint32_t, trace->processes.count); // of each process's spawn, from 1
    for (uint32_t row = 1; numbers && row < trace->processes.count; row++) {
        const struct process *process = &trace->processes.items[row];
        if (process->has_start && scope_has_time(window, process->start_ns)) {
            uint32_t creator = process->start_event == NO_ROW ? 0 : trace->events.items[process->start_event].thread;
            struct spawn spawn = {row, creator, 0, process->start_ns, process->start_ns};
            numbers[row] = ARRAY_PUSH(arena, &spawns, spawn) ? (uint32_t)spawns.count : 0;
        }
    }
    for (size_t row = 0; spawns.count && row < trace->images.count; row++) {
        const struct image *image = &trace->images.items[row];
        if (image->load_event != NO_ROW && numbers[image->process]) {
            struct spawn *spawn = &spawns.items[numbers[image->process] - 1];
            if (!spawn->load_count++) {
                spawn->first_load_ns = MAX(image->load_ns, spawn->start_ns);
            }
        }
    }
    SORT_ARRAY(arena, &spawns, compare_starts, NULL);
    return spawns;
}

struct gap_spread gap_spread_of(struct arena *arena, const struct spawn *spawns, size_t count) {
    struct gap_spread spread = {0};
    uint64_t *gaps = ARENA_NEW(arena, uint64_t, count);
    for (size_t i = 0; gaps && i < count; i++) {
        if (spawns[i].load_count) {
            gaps[spread.count++] = spawn_gap_us(&spawns[i]);
            spread.total_us = add_saturating(spread.total_us, spawn_gap_us(&spawns[i]));
        }
    }
    if (spread.count) {
        sort_stable(arena, gaps, spread.count, sizeof *gaps, compare_uint64, NULL);
        spread.median_us = gaps[percentile_index(spread.count, 50)];
        spread.p95_us = gaps[percentile_index(spread.count, 95)];
        spread.max_us = gaps[spread.count - 1];
    }
    return spread;
}

static int compare_parents(const void *first, const void *second, const void *context) {
    const struct trace *trace = context;
    const struct process *a = &trace->processes.items[((const struct spawn *)first)->process];
    const struct process *b = &trace->processes.items[((const struct spawn *)second)->process];
    return a->parent_pid != b->parent_pid ? COMPARE(a->parent_pid, b->parent_pid) : COMPARE(a->parent, b->parent);
}

static int compare_total_gaps(const void *first, const void *second, UNUSED const void *context) {
    const struct parent_spawns *a = first;
    const struct parent_spawns *b = second;
    return a->gaps.total_us != b->gaps.total_us ? COMPARE(b->gaps.total_us, a->gaps.total_us)
                                                : COMPARE(b->count, a->count);
}

struct parents parents_of(struct arena *arena, const struct trace *trace, const struct spawns *spawns) {
    struct parents parents = {0};
    struct spawn *sorted = spawns->count ? arena_copy(arena, spawns->items, spawns->count * sizeof *sorted) : NULL;
    if (!sorted || !sort_stable(arena, sorted, spawns->count, sizeof *sorted, compare_parents, trace)) {
        return parents;
    }
    for (size_t first = 0, end = 0; first < spawns->count; first = end) {
        while (end < spawns->count && compare_parents(&sorted[first], &sorted[end], trace) == 0) {
            end++;
        }
        const struct process *child = &trace->processes.items[sorted[first].process];
        struct gap_spread gaps = gap_spread_of(arena, sorted + first, end - first);
        ARRAY_PUSH(arena, &parents,
                   (struct parent_spawns){child->parent, child->parent_pid, sorted + first, end - first, gaps});
    }
    SORT_ARRAY(arena, &parents, compare_total_gaps, NULL);
    return parents;
}

struct image_loads image_loads_of(struct arena *arena, const struct trace *trace, uint32_t process,
                                  const struct scope *window) {
    struct image_loads loads = {0};
    struct image_load load = {.is_first = true};
    for (size_t row = 0; process && row < trace->images.count; row++) {
        load.image = &trace->images.items[row];
        if (load.image->process == process && load.image->load_event != NO_ROW) {
            if (scope_has_time(window, load.image->load_ns)) {
                ARRAY_PUSH(arena, &loads, load);
            }
            load = (struct image_load){.previous_ns = load.image->load_ns};
        }
    }
    return loads;
}
