#include "trace/scheduler/timeline.h"

#include "trace/providers.h"

enum { HOOK_PROCESS_RUNDOWN_END = 0x0304, HOOK_THREAD_RUNDOWN_END = 0x0504 };

// A thread can be readied from another processor while its switch-out is still being logged.
enum { EARLY_READY_LIMIT_NS = 100000 };

enum phase { PHASE_UNSEEN, PHASE_RUNNING, PHASE_WAITING, PHASE_OVER };

struct thread_track {
    int64_t wait_start_ns;
    uint32_t next_turn;   // where its next one goes; while it runs, the one before is open
    uint32_t ready;       // the first since it left its processor, or NO_ROW
    uint32_t early_ready; // the last while it still ran, or NO_ROW
    uint32_t handled_out; // a switch whose switch-out was taken ahead of its time, or NO_ROW
    uint8_t phase;        // enum phase
    uint8_t wait_reason, flags;
};

struct processor_track {
    uint32_t thread;
    uint32_t next_switch; // or NO_ROW
    bool has_switched;
};

struct sweep {
    const struct trace *trace;
    struct scheduler_records *records;
    struct scheduler_facts facts;
    uint32_t *following; // by switch: the same processor's next, or NO_ROW
    struct processor_track *processors;
    struct thread_track *threads;
    uint32_t *first_turns;
    struct thread_turn *turns;
};

static bool has_timeline(const struct trace *trace, uint32_t thread) {
    return thread && trace->threads.items[thread].tid != 0;
}

// Windows stops logging switches before it writes the closing rundown, which can take seconds.
static int64_t end_of_switching(const struct trace *trace, int64_t last_switch_ns) {
    int64_t end_ns = trace->facts.duration_ns;
    for (const struct event_kind *kind = trace->kinds.items; kind < trace->kinds.items + trace->kinds.count; kind++) {
        if (is_kernel_hook(&kind->identity, HOOK_PROCESS_RUNDOWN_END, HOOK_PROCESS_RUNDOWN_END) ||
            is_kernel_hook(&kind->identity, HOOK_THREAD_RUNDOWN_END, HOOK_THREAD_RUNDOWN_END)) {
            end_ns = MIN(end_ns, kind->first_ns);
        }
    }
    return MAX(end_ns, last_switch_ns);
}

// Chains each processor's switches, which also gives a compact one its new thread.
static void link_switches(struct sweep *sweep) {
    struct context_switch *switches = sweep->records->switches.items;
    for (size_t cpu = 0; cpu < sweep->trace->facts.processor_count; cpu++) {
        sweep->processors[cpu].next_switch = NO_ROW;
    }
    for (size_t row = sweep->records->switches.count; row--;) {
        struct context_switch *change = &switches[row];
        uint32_t next = sweep->processors[change->cpu].next_switch;
        sweep->following[row] = next;
        sweep->processors[change->cpu].next_switch = (uint32_t)row;
        if (next != NO_ROW && change->is_compact) {
            change->new_thread = switches[next].old_thread;
        }
        sweep->facts.chain_breaks += next != NO_ROW && switches[next].old_thread != change->new_thread;
    }
}

// A thread has a turn for each switch-in, and perhaps one before the first and one after the last.
static size_t reserve_turns(struct sweep *sweep) {
    for (size_t row = 0; row < sweep->records->switches.count; row++) {
        const struct context_switch *change = &sweep->records->switches.items[row];
        sweep->first_turns[change->new_thread]++;
        sweep->first_turns[change->old_thread] += sweep->processors[change->cpu].next_switch == row;
    }
    size_t total = 0;
    for (uint32_t thread = 0; thread < sweep->trace->threads.count; thread++) {
        size_t room = has_timeline(sweep->trace, thread) ? (size_t)sweep->first_turns[thread] + 1 : 0;
        sweep->first_turns[thread] = (uint32_t)total;
        sweep->threads[thread] = (struct thread_track){
            .next_turn = (uint32_t)total, .ready = NO_ROW, .early_ready = NO_ROW, .handled_out = NO_ROW};
        total += room;
    }
    return total;
}

// The earliest time of which it is known that the thread made no switch but those recorded.
static int64_t watched_from(const struct sweep *sweep, uint32_t thread, int64_t until_ns) {
    int64_t from_ns = MAX(sweep->trace->threads.items[thread].start_ns, sweep->facts.first_ns);
    return sweep->facts.chain_breaks ? until_ns : MIN(from_ns, until_ns);
}

// Adds a turn whose wait ends at `ns`, and whose run is so far empty.
static struct thread_turn *end_wait(struct sweep *sweep, uint32_t thread, int64_t ns) {
    struct thread_track *track = &sweep->threads[thread];
    struct thread_turn turn = {.start_ns = track->wait_start_ns,
                               .run_ns = ns,
                               .end_ns = ns,
                               .thread = thread,
                               .wait_reason = track->wait_reason,
                               .flags = track->flags};
    turn.ready_event = track->ready != NO_ROW ? track->ready : track->early_ready;
    int64_t readied_ns = turn.ready_event == NO_ROW ? ns : MIN(sweep->records->readies.items[turn.ready_event].ns, ns);
    if (track->phase != PHASE_WAITING) {
        turn.start_ns = MIN(track->phase == PHASE_UNSEEN ? watched_from(sweep, thread, ns) : ns, readied_ns);
        turn.wait_reason = WAIT_REASON_UNKNOWN;
        turn.flags = TURN_LACKS_START;
    }
    turn.ready_ns = turn.flags & TURN_PREEMPTED ? turn.start_ns : MAX(readied_ns, turn.start_ns);
    track->ready = track->early_ready = NO_ROW;
    sweep->turns[track->next_turn] = turn;
    return &sweep->turns[track->next_turn++];
}

static void switch_out(struct sweep *sweep, uint32_t row) {
    const struct context_switch *change = &sweep->records->switches.items[row];
    const struct processor_track *processor = &sweep->processors[change->cpu];
    struct thread_track *track = &sweep->threads[change->old_thread];
    if (!has_timeline(sweep->trace, change->old_thread) || track->handled_out == row) {
        return;
    }
    if (track->phase == PHASE_UNSEEN && !processor->has_switched) {
        track->ready = NO_ROW;
        struct thread_turn *turn =
            end_wait(sweep, change->old_thread, watched_from(sweep, change->old_thread, change->ns));
        turn->end_ns = change->ns;
        turn->cpu = change->cpu;
        turn->flags |= TURN_OPEN_RUN;
    } else if (track->phase == PHASE_RUNNING && processor->thread == change->old_thread &&
               sweep->turns[track->next_turn - 1].cpu == change->cpu) {
        sweep->turns[track->next_turn - 1].end_ns = change->ns;
    }
    if (track->early_ready != NO_ROW &&
        change->ns - sweep->records->readies.items[track->early_ready].ns > EARLY_READY_LIMIT_NS) {
        track->early_ready = NO_ROW;
    }
    track->phase = change->old_state == KERNEL_STATE_TERMINATED ? PHASE_OVER : PHASE_WAITING;
    track->wait_start_ns = change->ns;
    track->wait_reason = change->wait_reason;
    track->flags = kernel_state_is_runnable(change->old_state) ? TURN_PREEMPTED : 0;
    track->ready = NO_ROW;
    track->handled_out = row;
}

// A thread can leave one processor and reach another within one tick, and then the two records come in either order.
static void take_simultaneous_switch_out(struct sweep *sweep, uint32_t thread, int64_t ns) {
    uint32_t row = sweep->processors[sweep->turns[sweep->threads[thread].next_turn - 1].cpu].next_switch;
    if (row != NO_ROW && sweep->records->switches.items[row].ns == ns &&
        sweep->records->switches.items[row].old_thread == thread) {
        switch_out(sweep, row);
    }
}

static void switch_in(struct sweep *sweep, uint32_t row) {
    const struct context_switch *change = &sweep->records->switches.items[row];
    sweep->processors[change->cpu] = (struct processor_track){change->new_thread, sweep->following[row], true};
    if (!has_timeline(sweep->trace, change->new_thread)) {
        return;
    }
    struct thread_track *track = &sweep->threads[change->new_thread];
    if (track->phase == PHASE_RUNNING) {
        take_simultaneous_switch_out(sweep, change->new_thread, change->ns);
    }
    struct thread_turn *turn = end_wait(sweep, change->new_thread, change->ns);
    turn->stack = sweep->records->switch_stacks.items[row];
    turn->cpu = change->cpu;
    track->phase = PHASE_RUNNING;
}

static void note_ready(struct sweep *sweep, uint32_t row) {
    struct ready_event *ready = &sweep->records->readies.items[row];
    const struct processor_track *processor = &sweep->processors[ready->cpu];
    if (!ready->waker && processor->has_switched) {
        ready->waker = processor->thread;
    } else if (!ready->waker && processor->next_switch != NO_ROW) {
        ready->waker = sweep->records->switches.items[processor->next_switch].old_thread;
    }
    ready->in_dpc |= ready->waker && !has_timeline(sweep->trace, ready->waker);
    struct thread_track *track = &sweep->threads[ready->thread];
    if (track->phase == PHASE_RUNNING) {
        track->early_ready = row;
    } else if (track->ready == NO_ROW) {
        track->ready = row;
    }
}

// Within one tick a ready event goes first, as it belongs before the switch-in that it causes.
static void replay(struct sweep *sweep) {
    const struct scheduler_records *records = sweep->records;
    uint32_t ready = 0;
    for (uint32_t row = 0; row < records->switches.count; row++) {
        for (; ready < records->readies.count && records->readies.items[ready].ns <= records->switches.items[row].ns;
             ready++) {
            note_ready(sweep, ready);
        }
        switch_out(sweep, row);
        switch_in(sweep, row);
    }
    for (; ready < records->readies.count; ready++) {
        note_ready(sweep, ready);
    }
}

static void finish_thread(struct sweep *sweep, uint32_t thread) {
    struct thread_track *track = &sweep->threads[thread];
    const struct thread *life = &sweep->trace->threads.items[thread];
    if (track->phase == PHASE_RUNNING && !sweep->facts.chain_breaks) {
        struct thread_turn *turn = &sweep->turns[track->next_turn - 1];
        turn->end_ns = MAX(turn->run_ns, MIN(life->end_ns, sweep->facts.last_ns));
        turn->flags |= TURN_OPEN_RUN;
    }
    bool is_waiting = track->phase == PHASE_WAITING && life->end_ns > track->wait_start_ns;
    bool never_ran = track->phase == PHASE_UNSEEN && watched_from(sweep, thread, life->end_ns) < life->end_ns &&
                     life->start_ns < sweep->facts.last_ns;
    if (is_waiting || never_ran) {
        struct thread_turn *turn = end_wait(sweep, thread, life->end_ns);
        turn->stack = STACK_STILL_WAITING;
        turn->flags |= TURN_UNFINISHED;
    }
}

// Closes the gaps that unused room left between threads, and returns how many turns there are.
static size_t pack_turns(struct sweep *sweep, int64_t *process_running_ns) {
    uint32_t count = 0;
    for (uint32_t thread = 0; thread < sweep->trace->threads.count; thread++) {
        if (has_timeline(sweep->trace, thread)) {
            finish_thread(sweep, thread);
        }
        uint32_t first = sweep->first_turns[thread];
        int64_t *running_ns = &process_running_ns[sweep->trace->threads.items[thread].process];
        sweep->first_turns[thread] = count;
        for (uint32_t row = first; row < sweep->threads[thread].next_turn; row++) {
            *running_ns = MIN(*running_ns + (sweep->turns[row].end_ns - sweep->turns[row].run_ns), TIME_LIMIT_NS);
            sweep->turns[count++] = sweep->turns[row];
        }
    }
    sweep->first_turns[sweep->trace->threads.count] = count;
    return count;
}

void timeline_build(struct decoding *job, struct scheduler_records *records) {
    struct trace *trace = job->trace;
    size_t switch_count = records->switches.count;
    if (!switch_count) {
        return;
    }
    struct sweep sweep = {
        .trace = trace,
        .records = records,
        .facts.first_ns =
            MAX(records->switches.items[0].ns, trace->health.is_wrapped ? trace->health.whole_from_ns : 0),
        .facts.last_ns = end_of_switching(trace, records->switches.items[switch_count - 1].ns),
        .following = ARENA_NEW(job->scratch, uint32_t, switch_count),
        .processors = ARENA_NEW(job->scratch, struct processor_track, trace->facts.processor_count),
        .threads = ARENA_NEW(job->scratch, struct thread_track, trace->threads.count),
        .first_turns = ARENA_NEW(job->tables, uint32_t, trace->threads.count + 1),
    };
    int64_t *process_running_ns = ARENA_NEW(job->tables, int64_t, trace->processes.count);
    struct scheduler_facts *facts = ARENA_NEW(job->tables, struct scheduler_facts, 1);
    if (!sweep.following || !sweep.processors || !sweep.threads || !sweep.first_turns || !process_running_ns ||
        !facts) {
        return;
    }
    link_switches(&sweep);
    size_t room = reserve_turns(&sweep);
    sweep.turns = ARENA_NEW(job->tables, struct thread_turn, room);
    if (!sweep.turns) {
        return;
    }
    replay(&sweep);
    *facts = sweep.facts;
    trace->thread_turns.count = pack_turns(&sweep, process_running_ns);
    trace->thread_turns.items = sweep.turns;
    trace->first_turns.items = sweep.first_turns;
    trace->first_turns.count = trace->threads.count + 1;
    trace->process_running_ns.items = process_running_ns;
    trace->process_running_ns.count = trace->processes.count;
    trace->scheduler_facts.items = facts;
    trace->scheduler_facts.count = 1;
}
