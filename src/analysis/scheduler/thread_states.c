#include "analysis/scheduler/thread_states.h"

const char *thread_state_name(enum thread_state_kind kind) {
    static const char *const names[] = {"blocked", "ready", "running", "unknown"};
    return names[kind];
}

static struct turn_range all_turns(const struct trace *trace, uint32_t thread) {
    static const struct thread_turn none;
    if (!trace->first_turns.count) {
        return (struct turn_range){&none, &none};
    }
    return (struct turn_range){trace->thread_turns.items + trace->first_turns.items[thread],
                               trace->thread_turns.items + trace->first_turns.items[thread + 1]};
}

const struct thread_turn *thread_last_turn(const struct trace *trace, uint32_t thread) {
    struct turn_range turns = all_turns(trace, thread);
    return turns.first < turns.end ? turns.end - 1 : NULL;
}

static const struct thread_turn *first_turn_from(struct turn_range turns, size_t field, int64_t ns) {
    return turns.first + search_first_at_least(turns.first, turns.end - turns.first, sizeof *turns.first, field, ns);
}

struct turn_range thread_turns_in(const struct trace *trace, uint32_t thread, int64_t start_ns, int64_t end_ns) {
    struct turn_range turns = all_turns(trace, thread);
    turns.first = first_turn_from(turns, offsetof(struct thread_turn, end_ns), start_ns);
    turns.end = first_turn_from(turns, offsetof(struct thread_turn, start_ns), end_ns);
    return turns;
}

struct thread_state thread_state_before(const struct trace *trace, uint32_t thread, int64_t ns) {
    struct turn_range turns = all_turns(trace, thread);
    const struct thread_turn *turn = first_turn_from(turns, offsetof(struct thread_turn, end_ns), ns);
    if (turn == turns.end || turn->start_ns >= ns) {
        return (struct thread_state){turn == turns.first ? -TIME_LIMIT_NS : turn[-1].end_ns,
                                     turn == turns.end ? TIME_LIMIT_NS : turn->start_ns, THREAD_UNKNOWN, NULL};
    }
    return turn_state(turn, ns > turn->run_ns ? THREAD_RUNNING : ns > turn->ready_ns ? THREAD_READY : THREAD_BLOCKED);
}

struct state_walk thread_states_in(const struct trace *trace, uint32_t thread, int64_t start_ns, int64_t end_ns) {
    struct turn_range turns = all_turns(trace, thread);
    int64_t born_ns = trace->threads.items[thread].start_ns;
    int64_t gone_ns = trace->threads.items[thread].end_ns;
    if (turns.first < turns.end) {
        // A thread runs a little past its end event.
        born_ns = MIN(born_ns, turns.first->start_ns);
        gone_ns = MAX(gone_ns, turns.end[-1].end_ns);
    }
    return (struct state_walk){thread_turns_in(trace, thread, start_ns, end_ns), MAX(start_ns, born_ns),
                               MIN(end_ns, gone_ns)};
}

bool thread_state_next(struct state_walk *walk, struct thread_state *state) {
    if (walk->at_ns >= walk->end_ns) {
        return false;
    }
    while (walk->turns.first < walk->turns.end && walk->turns.first->end_ns <= walk->at_ns) {
        walk->turns.first++;
    }
    const struct thread_turn *turn = walk->turns.first;
    int64_t ns = walk->at_ns;
    if (turn == walk->turns.end || turn->start_ns > ns) {
        *state = (struct thread_state){.end_ns = turn == walk->turns.end ? walk->end_ns : turn->start_ns,
                                       .kind = THREAD_UNKNOWN};
    } else {
        *state = turn_state(turn, ns < turn->ready_ns ? THREAD_BLOCKED
                                  : ns < turn->run_ns ? THREAD_READY
                                                      : THREAD_RUNNING);
    }
    state->start_ns = ns;
    state->end_ns = walk->at_ns = MIN(state->end_ns, walk->end_ns);
    return true;
}

struct thread_times thread_times_in(const struct trace *trace, uint32_t thread, int64_t start_ns, int64_t end_ns) {
    struct thread_times times = {{0}};
    struct state_walk walk = thread_states_in(trace, thread, start_ns, end_ns);
    for (struct thread_state state; thread_state_next(&walk, &state);) {
        times.us[state.kind] += span_us(state.start_ns, state.end_ns);
    }
    return times;
}
