// What went on during the gaps between process starts and their first image loads.
#include "analysis/scheduler/process_starts.h"
#include "analysis/scheduler/stack_drivers.h"

struct gap {
    int64_t start_ns, end_ns;
    int64_t earlier_ns; // the length of the gaps before it
    uint32_t thread;
};

struct gaps ARRAY_OF(struct gap);

static int compare_gap_threads(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct gap *)a)->thread, ((const struct gap *)b)->thread);
}

// Joins the gaps that overlap: those of each creator, or else all.
static struct gaps joined_gaps(struct arena *arena, const struct spawn *spawns, size_t count, bool by_creator) {
    struct gaps gaps = {0};
    for (size_t i = 0; i < count; i++) {
        if (spawns[i].first_load_ns > spawns[i].start_ns && (spawns[i].creator || !by_creator)) {
            ARRAY_PUSH(
                arena, &gaps,
                (struct gap){spawns[i].start_ns, spawns[i].first_load_ns, 0, by_creator ? spawns[i].creator : 0});
        }
    }
    SORT_ARRAY(arena, &gaps, compare_gap_threads, NULL);
    size_t kept = MIN(gaps.count, 1);
    for (size_t i = 1; i < gaps.count; i++) {
        struct gap *last = &gaps.items[kept - 1];
        struct gap gap = gaps.items[i];
        if (gap.thread == last->thread && gap.start_ns <= last->end_ns) {
            last->end_ns = MAX(last->end_ns, gap.end_ns);
        } else {
            gap.earlier_ns = by_creator ? 0 : last->earlier_ns + (last->end_ns - last->start_ns);
            gaps.items[kept++] = gap;
        }
    }
    gaps.count = kept;
    return gaps;
}

// How much of the time before `ns` lies in a gap.
static int64_t gap_time_before(const struct gaps *gaps, int64_t ns) {
    size_t after = FIRST_AT_LEAST(gaps, start_ns, ns);
    if (!after) {
        return 0;
    }
    const struct gap *gap = &gaps->items[after - 1];
    return gap->earlier_ns + MIN(ns, gap->end_ns) - gap->start_ns;
}

static void add_gap_time(struct tally *processes, const struct gaps *gaps, uint32_t process, int64_t start_ns,
                         int64_t end_ns) {
    int64_t ns = gap_time_before(gaps, end_ns) - gap_time_before(gaps, start_ns);
    if (ns > 0) {
        tally_add_ns(processes, process, ns);
    }
}

struct tally processes_running_in_gaps(struct arena *arena, const struct trace *trace, const struct spawn *spawns,
                                       size_t count) {
    struct tally processes = {.arena = arena};
    struct gaps gaps = joined_gaps(arena, spawns, count, false);
    for (uint32_t thread = 1; gaps.count && thread < trace->threads.count; thread++) {
        struct turn_range turns =
            thread_turns_in(trace, thread, gaps.items[0].start_ns, gaps.items[gaps.count - 1].end_ns);
        for (const struct thread_turn *turn = turns.first; turn < turns.end; turn++) {
            add_gap_time(&processes, &gaps, trace->threads.items[thread].process, turn->run_ns, turn->end_ns);
        }
    }
    for (size_t i = 0; !trace->context_switches.count && i < gaps.count; i++) {
        struct row_range rows = SCOPE_ROWS(&gaps.items[i], &trace->samples, ns);
        for (size_t row = rows.first; row < rows.end; row++) {
            const struct sample *sample = &trace->samples.items[row];
            tally_add_ns(&processes, trace->threads.items[sample->thread].process, sample->interval);
        }
    }
    rank_process_tally(trace, &processes, TALLY_BY_TIME);
    return processes;
}

static int compare_sample_keys(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct sample_key *)a)->key, ((const struct sample_key *)b)->key);
}

struct creator_samples creator_samples_of(struct arena *arena, const struct trace *trace, const struct spawns *spawns) {
    struct creator_samples samples = {.arena = arena, .trace = trace};
    bool *is_creator = ARENA_NEW(arena, bool, trace->threads.count);
    struct gaps gaps = joined_gaps(arena, spawns->items, spawns->count, false);
    for (size_t i = 0; is_creator && i < spawns->count; i++) {
        is_creator[spawns->items[i].creator] = true;
    }
    for (size_t i = 0; is_creator && i < gaps.count; i++) {
        struct row_range rows = SCOPE_ROWS(&gaps.items[i], &trace->samples, ns);
        for (size_t row = rows.first; row < rows.end; row++) {
            const struct sample *sample = &trace->samples.items[row];
            // A DPC or an interrupt only borrows the thread.
            if (is_creator[sample->thread] && !(sample->flags & (SAMPLE_IN_DPC | SAMPLE_IN_INTERRUPT))) {
                ARRAY_PUSH(arena, &samples.by_thread,
                           (struct sample_key){((int64_t)sample->thread << 32) + (int64_t)row});
            }
        }
    }
    SORT_ARRAY(arena, &samples.by_thread, compare_sample_keys, NULL);
    return samples;
}

static void add_samples(const struct creator_samples *samples, const struct gap *gap, struct tally *stacks,
                        struct creator_activity *activity) {
    struct row_range rows = SCOPE_ROWS(gap, &samples->trace->samples, ns);
    int64_t thread_key = (int64_t)gap->thread << 32;
    size_t end = FIRST_AT_LEAST(&samples->by_thread, key, thread_key + (int64_t)rows.end);
    for (size_t i = FIRST_AT_LEAST(&samples->by_thread, key, thread_key + (int64_t)rows.first); i < end; i++) {
        const struct sample *sample = &samples->trace->samples.items[(uint32_t)samples->by_thread.items[i].key];
        activity->sampled_ns += sample->interval;
        tally_add_ns(stacks, sample->stack, sample->interval);
    }
}

struct creator_activity creator_activity_of(const struct creator_samples *samples, const struct spawn *spawns,
                                            size_t count) {
    struct creator_activity activity = {0};
    struct tally stacks = {.arena = samples->arena};
    struct gaps gaps = joined_gaps(samples->arena, spawns, count, true);
    for (size_t i = 0; i < gaps.count; i++) {
        const struct gap *gap = &gaps.items[i];
        struct state_walk walk = thread_states_in(samples->trace, gap->thread, gap->start_ns, gap->end_ns);
        for (struct thread_state state; thread_state_next(&walk, &state);) {
            activity.times.us[state.kind] += span_us(state.start_ns, state.end_ns);
            if (state.kind == THREAD_BLOCKED) {
                tally_add_ns(&stacks, state.turn->stack, state.end_ns - state.start_ns);
            }
        }
        add_samples(samples, gap, &stacks, &activity);
    }
    for (size_t i = 0; i < stacks.rows.count; i++) {
        activity.has_stacks |= trace_stack_is_recorded(samples->trace, stacks.rows.items[i].id);
    }
    activity.drivers = drivers_on_stacks(samples->trace, &stacks);
    return activity;
}
