// Without Win32k's events, long waits and busy stretches are the best sign of a window that did not respond.
#include "analysis/regions/finders.h"
#include "analysis/scheduler/thread_states.h"

enum {
    SHORTEST_NS = 20 * 1000 * 1000,
    LONGEST_PAUSE_NS = 1000 * 1000, // a shorter wait does not end a busy stretch
    MOST_MISSED_SAMPLES = 2,
};

struct finding {
    struct arena *arena;
    const struct trace *trace;
    const struct scope *scope;
    struct region_group waits, stretches;
};

struct stretch {
    int64_t start_ns, end_ns;
};

static void add(struct finding *all, struct region_instances *list, uint32_t thread, struct stretch stretch) {
    uint32_t process = all->trace->threads.items[thread].process;
    struct region_instance instance = {stretch.start_ns, stretch.end_ns, process, thread,
                                       process,          thread,         NO_ROW,  NO_ROW};
    if (stretch.end_ns - stretch.start_ns >= SHORTEST_NS && region_is_in_scope(all->scope, instance)) {
        ARRAY_PUSH(all->arena, list, instance);
    }
}

static bool waits_for_messages(const struct thread_turn *turn) {
    return turn->wait_reason == WAIT_REASON_WINDOW_MESSAGE && !(turn->flags & TURN_PREEMPTED);
}

// The turn's wait shows that the thread had nothing to do.
static bool is_rest(const struct thread_turn *turn) {
    return waits_for_messages(turn) || turn_is_idle(turn);
}

static bool continues_stretch(const struct thread_turn *turn) {
    return turn->start_ns == turn[-1].end_ns && turn->ready_ns - turn->start_ns < LONGEST_PAUSE_NS && !is_rest(turn);
}

static void add_from_turns(struct finding *all, uint32_t thread) {
    struct turn_range life = thread_turns_in(all->trace, thread, -TIME_LIMIT_NS, TIME_LIMIT_NS);
    struct turn_range turns = thread_turns_in(all->trace, thread, all->scope->start_ns, all->scope->end_ns);
    if (turns.first >= turns.end) {
        return;
    }
    // A stretch counts at its whole length.
    while (turns.first > life.first && continues_stretch(turns.first)) {
        turns.first--;
    }
    while (turns.end < life.end && continues_stretch(turns.end)) {
        turns.end++;
    }
    struct stretch busy = {0};
    for (const struct thread_turn *turn = turns.first; turn < turns.end; turn++) {
        if (turn == turns.first || !continues_stretch(turn)) {
            add(all, &all->stretches.instances, thread, busy);
            busy.start_ns = turn->ready_ns;
        }
        busy.end_ns = turn->end_ns;
        if (!is_rest(turn) && !(turn->flags & TURN_LACKS_START)) {
            add(all, turn->flags & TURN_UNFINISHED ? &all->waits.unfinished : &all->waits.instances, thread,
                (struct stretch){turn->start_ns, turn->ready_ns});
        }
    }
    add(all, &all->stretches.instances, thread, busy);
}

static bool is_ui_thread(const struct trace *trace, uint32_t thread) {
    struct turn_range turns = thread_turns_in(trace, thread, -TIME_LIMIT_NS, TIME_LIMIT_NS);
    while (turns.first < turns.end && !waits_for_messages(turns.first)) {
        turns.first++;
    }
    return turns.first < turns.end;
}

// Threads that serve windows, or all if the scope has none: most long waits of the others hold nobody up.
static void add_from_switches(struct finding *all) {
    const struct trace *trace = all->trace;
    bool has_ui_threads = false;
    for (uint32_t thread = 1; thread < trace->threads.count; thread++) {
        if (scope_has_thread(all->scope, trace, thread) && is_ui_thread(trace, thread)) {
            has_ui_threads = true;
            add_from_turns(all, thread);
        }
    }
    for (uint32_t thread = 1; thread < trace->threads.count && !has_ui_threads; thread++) {
        if (scope_has_thread(all->scope, trace, thread)) {
            add_from_turns(all, thread);
        }
    }
}

static void add_from_samples(struct finding *all) {
    const struct trace *trace = all->trace;
    struct stretch *open = ARENA_NEW(all->arena, struct stretch, trace->threads.count);
    for (size_t i = 0; open && i < trace->samples.count; i++) {
        const struct sample *sample = &trace->samples.items[i];
        struct stretch *stretch = &open[sample->thread];
        if (!sample->thread || !trace->threads.items[sample->thread].tid) {
            continue;
        }
        if (!stretch->end_ns || sample->ns - stretch->end_ns > (MOST_MISSED_SAMPLES + 1) * (int64_t)sample->interval) {
            add(all, &all->stretches.instances, sample->thread, *stretch);
            stretch->start_ns = sample->ns;
        }
        stretch->end_ns = sample->ns + 1;
    }
    for (uint32_t thread = 1; open && thread < trace->threads.count; thread++) {
        add(all, &all->stretches.instances, thread, open[thread]);
    }
}

void find_stand_ins(struct arena *arena, const struct trace *trace, const struct scope *scope,
                    struct region_report *report) {
    struct finding all = {arena, trace, scope, {"", "Long wait", REGION_WAIT}, {"", "Busy stretch", REGION_BUSY}};
    (trace->thread_turns.count ? add_from_switches : add_from_samples)(&all);
    ARRAY_PUSH(arena, &report->groups, all.waits);
    ARRAY_PUSH(arena, &report->groups, all.stretches);
}
