// Threads that stopped for good. A wait that never ends has no stack and no waker, and most such waits are only threads
// with nothing to do. So a hang is told by the wait's reason, and by how it breaks with the thread's earlier habits.
#include "analysis/scheduler/thread_states.h"
#include "analysis/triage/checks.h"
#include "base/text.h"

enum { HABIT_FACTOR = 5, THREADS_IN_SUMMARY = 4, REGULAR_TURNS = 20 };

enum suspicion {
    SUSPICION_NONE,
    SUSPICION_WEAK,    // a thread that was at work waits for an event or a mutex
    SUSPICION_LIKELY,  // the same after much or regular work, or a wait that can be for a lock
    SUSPICION_CERTAIN, // a kernel lock, which nothing holds for long
};

struct history {
    int64_t longest_alike_ns;       // of the earlier waits for the same reason
    int64_t first_wait_ns;          // before its first run, for a reason unknown
    int64_t running_ns, watched_ns; // from its first run
    size_t turns;
};

static struct history history_before(const struct trace *trace, const struct thread_turn *last) {
    struct turn_range turns = thread_turns_in(trace, last->thread, -TIME_LIMIT_NS, TIME_LIMIT_NS);
    struct history history = {.watched_ns = MAX(last->start_ns - turns.first->run_ns, 0), .turns = last - turns.first};
    for (const struct thread_turn *turn = turns.first; turn < last; turn++) {
        history.running_ns += turn->end_ns - turn->run_ns;
        if (turn->flags & TURN_LACKS_START) {
            history.first_wait_ns = MAX(history.first_wait_ns, turn->ready_ns - turn->start_ns);
        } else if (turn->wait_reason == last->wait_reason) {
            history.longest_alike_ns = MAX(history.longest_alike_ns, turn->ready_ns - turn->start_ns);
        }
    }
    return history;
}

static enum suspicion suspicion_of(const struct trace *trace, const struct thread_turn *last) {
    const struct scheduler_facts *facts = trace->scheduler_facts.items;
    int64_t ns = facts->last_ns - last->start_ns;
    uint8_t reason = last->wait_reason;
    if (ns < MAX(50 * MS, MIN(500 * MS, (facts->last_ns - facts->first_ns) / 2))) {
        return SUSPICION_NONE;
    }
    if (wait_reason_is_kernel_lock(reason)) {
        return SUSPICION_CERTAIN;
    }
    bool is_for_thread = wait_reason_is_user_lock(reason) || reason == WAIT_REASON_LPC_REPLY;
    if (!is_for_thread && reason != WAIT_REASON_USER_REQUEST && reason != WAIT_REASON_EXECUTIVE) {
        return SUSPICION_NONE;
    }
    struct history history = history_before(trace, last);
    if (ns / HABIT_FACTOR < history.longest_alike_ns || ns < history.first_wait_ns) {
        return SUSPICION_NONE;
    }
    bool is_regular = history.turns >= REGULAR_TURNS && history.watched_ns >= ns / 10;
    bool was_busy = history.running_ns >= history.watched_ns / 20;
    if (is_for_thread || is_regular || (was_busy && history.running_ns >= 100 * MS)) {
        return SUSPICION_LIKELY;
    }
    return was_busy && history.running_ns >= MS ? SUSPICION_WEAK : SUSPICION_NONE;
}

// By process, for those with a suspect thread.
struct activity {
    int64_t stopped_ns; // when its last suspect stopped
    int64_t before_ns, after_ns;
};

static void measure_activity(const struct trace *trace, struct activity *processes) {
    for (uint32_t thread = 1; thread < trace->threads.count; thread++) {
        struct activity *process = &processes[trace->threads.items[thread].process];
        struct turn_range turns = thread_turns_in(trace, thread, -TIME_LIMIT_NS, TIME_LIMIT_NS);
        for (const struct thread_turn *turn = turns.first; process->stopped_ns && turn < turns.end; turn++) {
            int64_t *ns = turn->end_ns <= process->stopped_ns ? &process->before_ns : &process->after_ns;
            *ns = MIN(*ns + (turn->end_ns - turn->run_ns), TIME_LIMIT_NS);
        }
    }
}

static bool fell_silent(const struct trace *trace, const struct activity *process) {
    const struct scheduler_facts *facts = trace->scheduler_facts.items;
    return 10 * (double)process->after_ns * (double)(process->stopped_ns - facts->first_ns) <=
           (double)process->before_ns * (double)(facts->last_ns - process->stopped_ns);
}

// A spell's row is its thread.
static bool is_hang(const struct triage *triage, const struct burden *burden, const uint8_t *suspicions,
                    bool is_silent) {
    const struct trace *trace = triage->trace;
    for (size_t i = 0; i < burden->count; i++) {
        enum suspicion suspicion = suspicions[burden->spells[i].row];
        if (suspicion == SUSPICION_CERTAIN || (suspicion == SUSPICION_LIKELY && is_silent) ||
            (triage->scope->processes && (suspicion == SUSPICION_LIKELY || is_silent))) {
            return true;
        }
        if (i) {
            // The threads of a deadlock stop together.
            int64_t ns = thread_last_turn(trace, burden->spells[i].row)->start_ns;
            int64_t apart_ns = ns - thread_last_turn(trace, burden->spells[i - 1].row)->start_ns;
            if (is_silent || MAX(apart_ns, -apart_ns) <= (trace->scheduler_facts.items->last_ns - ns) / 20) {
                return true;
            }
        }
    }
    return false;
}

static void report_hang(struct triage *triage, const struct burden *burden, bool is_silent) {
    const struct trace *trace = triage->trace;
    struct text threads = {.arena = triage->arena};
    for (size_t i = 0; i < MIN(burden->count, THREADS_IN_SUMMARY); i++) {
        const struct thread_turn *last = thread_last_turn(trace, burden->spells[i].row);
        text_format(&threads, "%stid %" PRIu32 " at %" PRId64 " us (%s)", i ? ", " : "",
                    trace->threads.items[last->thread].tid, ns_to_us(last->start_ns),
                    wait_reason_text(last->wait_reason).chars);
    }
    struct finding finding = finding_of_burden(FINDING_HANG, burden, VIEW_UNFINISHED_WAITS, burden->key);
    finding.thread = burden->longest.row;
    finding.next = (struct lead){VIEW_CRITICAL_PATH, burden->key, finding.thread, finding.start_ns, finding.end_ns};
    triage_add(triage, finding, "%s looks hung%s: %s blocked and never woke, for %s: %s%s.%s",
               process_text(triage, burden->key), burden->count > 1 ? ", perhaps in a deadlock" : "",
               count_text(triage, burden->count, "thread"), time_text(triage, burden->wall_ns), text_chars(&threads),
               burden->count > THREADS_IN_SUMMARY ? " and others" : "",
               is_silent ? " The process did almost nothing afterwards." : "");
}

// The kernel's workers wait for work in ways of their own, and a thread that ended was woken, recorded or not.
// A trace that was cut down to some processes shows the others leave processors, but seldom return.
static bool may_hang(const struct triage *triage, uint32_t row, const struct thread_turn *last) {
    const struct thread *thread = &triage->trace->threads.items[row];
    const struct process *process = &triage->trace->processes.items[thread->process];
    return last && turn_is_stuck(last) && !(last->flags & TURN_LACKS_START) && last->start_ns < triage->end_ns &&
           thread->process && !thread->has_end && !process->has_end && triage_suspects_thread(triage, row) &&
           (process->is_recorded || !triage->trace->scheduler_facts.items->chain_breaks) &&
           (process->pid != SYSTEM_PID || wait_reason_is_kernel_lock(last->wait_reason));
}

void check_hangs(struct triage *triage) {
    const struct trace *trace = triage->trace;
    if (!triage_can_check(triage, FINDING_HANG, trace->scheduler_facts.count)) {
        return;
    }
    uint8_t *suspicions = ARENA_NEW(triage->arena, uint8_t, trace->threads.count);
    struct activity *processes = ARENA_NEW(triage->arena, struct activity, trace->processes.count);
    struct spells spells = {0};
    for (uint32_t thread = 1; suspicions && processes && thread < trace->threads.count; thread++) {
        const struct thread_turn *last = thread_last_turn(trace, thread);
        suspicions[thread] = may_hang(triage, thread, last) ? suspicion_of(trace, last) : SUSPICION_NONE;
        if (suspicions[thread]) {
            uint32_t process = trace->threads.items[thread].process;
            processes[process].stopped_ns = MAX(processes[process].stopped_ns, last->start_ns);
            triage_add_spell(triage, &spells, (struct spell){last->start_ns, last->run_ns, process, thread});
        }
    }
    if (!spells.count) {
        return;
    }
    measure_activity(trace, processes);
    struct burdens burdens = burdens_of(triage->arena, &spells);
    for (size_t i = 0; i < burdens.count; i++) {
        bool is_silent = fell_silent(trace, &processes[burdens.items[i].key]);
        if (is_hang(triage, &burdens.items[i], suspicions, is_silent)) {
            report_hang(triage, &burdens.items[i], is_silent);
        }
    }
}
