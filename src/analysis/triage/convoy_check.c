// Threads that queue for a lock, over and over.
#include "analysis/scheduler/thread_states.h"
#include "analysis/triage/checks.h"
#include "base/intervals.h"
#include "base/map.h"

enum { LEAST_WAITS = 50, LEAST_THREADS = 3, NOTABLE_PCT = 10 };

// A condition variable has the same wait reasons as a lock, and an event the same as a mutex. What marks a lock is that
// it passes from hand to hand: the waker had itself just waited in the same way.
static bool waited_for_lock(const struct trace *trace, const struct thread_turn *turn) {
    if (turn->flags & (TURN_LACKS_START | TURN_UNFINISHED | TURN_PREEMPTED)) {
        return false;
    }
    bool is_user_lock = wait_reason_is_user_lock(turn->wait_reason);
    if (!is_user_lock && turn->wait_reason != WAIT_REASON_USER_REQUEST) {
        return wait_reason_is_kernel_lock(turn->wait_reason);
    }
    if (turn->ready_event == NO_ROW) {
        return is_user_lock && !trace->ready_events.count && turn->run_ns - turn->start_ns < 20 * MS;
    }
    const struct ready_event *ready = &trace->ready_events.items[turn->ready_event];
    if (ready->in_dpc || trace->threads.items[ready->waker].process != trace->threads.items[turn->thread].process) {
        return false;
    }
    const struct thread_turn *wakers = thread_state_before(trace, ready->waker, ready->ns).turn;
    return wakers && wakers->wait_reason == turn->wait_reason &&
           (is_user_lock || (wakers->stack == turn->stack && trace_stack_is_recorded(trace, turn->stack)));
}

// A spell's row is its turn or its contention.
static uint32_t waiter_of(const struct trace *trace, const struct spell *spell, bool is_managed) {
    return is_managed ? trace->contentions.items[spell->row].thread : trace->thread_turns.items[spell->row].thread;
}

static size_t count_waiters(const struct triage *triage, const struct burden *burden, bool is_managed) {
    struct map waiters = {0};
    for (size_t i = 0; i < burden->count; i++) {
        map_put(triage->arena, &waiters, waiter_of(triage->trace, &burden->spells[i], is_managed), 0, 1);
    }
    return waiters.count;
}

static const char *main_wait_reason(const struct triage *triage, const struct burden *burden) {
    double reason_ns[WAIT_REASON_COUNT] = {0};
    uint8_t heaviest = 0;
    for (const struct spell *spell = burden->spells; spell < burden->spells + burden->count; spell++) {
        uint8_t reason = triage->trace->thread_turns.items[spell->row].wait_reason;
        reason_ns[reason] += (double)(spell->end_ns - spell->start_ns);
        heaviest = reason_ns[reason] > reason_ns[heaviest] ? reason : heaviest;
    }
    return arena_string(triage->arena, wait_reason_text(heaviest).chars);
}

// A managed lock also shows as kernel waits, so a process is reported once.
static void report_convoys(struct triage *triage, struct spells *spells, bool is_managed, struct map *reported) {
    struct burdens burdens = burdens_of(triage->arena, spells);
    for (size_t n = 0; n < burdens.count; n++) {
        const struct burden *burden = &burdens.items[n];
        double queue = (double)burden->total_ns / (double)burden->wall_ns;
        bool is_one_thread = triage->scope->threads;
        if (burden->count < LEAST_WAITS || !triage_is_notable(triage, burden->wall_ns, NOTABLE_PCT) ||
            (queue < 1.5 && !is_one_thread) || map_find(reported, burden->key, 0)) {
            continue;
        }
        size_t waiters = count_waiters(triage, burden, is_managed);
        if (waiters < LEAST_THREADS && !is_one_thread) {
            continue;
        }
        map_put(triage->arena, reported, burden->key, 0, 1);
        struct finding finding = finding_of_burden(
            FINDING_LOCK_CONVOY, burden, is_managed ? VIEW_MANAGED_LOCKS : VIEW_WAIT_STACKS_OF_REASON, burden->key);
        finding.evidence.subject = is_managed ? NULL : main_wait_reason(triage, burden);
        uint32_t waiter = waiter_of(triage->trace, &burden->longest, is_managed);
        finding.next = (struct lead){triage->trace->ready_events.count ? VIEW_CRITICAL_PATH : VIEW_NONE, burden->key,
                                     waiter, finding.start_ns, finding.end_ns};
        triage_add(triage, finding,
                   "%s of %s waited %zu times for a lock (%s). For %s there was a queue, of %.1f on average.",
                   count_text(triage, waiters, "thread"), process_text(triage, burden->key), burden->count,
                   is_managed ? ".NET" : finding.evidence.subject, time_text(triage, burden->wall_ns), queue);
    }
}

void check_lock_convoys(struct triage *triage) {
    const struct trace *trace = triage->trace;
    if (!triage_can_check(triage, FINDING_LOCK_CONVOY, trace->context_switches.count || trace->contentions.count)) {
        return;
    }
    struct spells managed = {0};
    struct interval_search search =
        INTERVAL_SEARCH(&trace->contentions, ns, &trace->contention_ends, triage->start_ns, triage->end_ns);
    for (size_t row; interval_next(&search, &row);) {
        const struct contention *wait = &trace->contentions.items[row];
        if (wait->has_stop && triage_suspects_thread(triage, wait->thread)) {
            triage_add_spell(triage, &managed,
                             (struct spell){wait->ns, wait->end_ns, trace->threads.items[wait->thread].process, row});
        }
    }
    struct spells native = {0};
    for (uint32_t thread = 1; thread < trace->threads.count; thread++) {
        uint32_t process = trace->threads.items[thread].process;
        if (!process || !triage_suspects_thread(triage, thread)) {
            continue;
        }
        struct turn_range turns = thread_turns_in(trace, thread, triage->start_ns, triage->end_ns);
        for (const struct thread_turn *turn = turns.first; turn < turns.end; turn++) {
            if (waited_for_lock(trace, turn)) {
                triage_add_spell(
                    triage, &native,
                    (struct spell){turn->start_ns, turn->run_ns, process, turn - trace->thread_turns.items});
            }
        }
    }
    struct map reported = {0};
    report_convoys(triage, &managed, true, &reported);
    report_convoys(triage, &native, false, &reported);
}
