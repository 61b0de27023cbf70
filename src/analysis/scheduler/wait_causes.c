#include "analysis/scheduler/wait_causes.h"

#include "analysis/scheduler/stack_drivers.h"

enum {
    COMPLETION_LEAD_NS = 1000000, // how long before a wake-up the event that explains it may be logged
    COMPLETION_LAG_NS = 100000,   // and how long after
    MAX_NEIGHBOURS = 256,         // rows looked at around one wake-up
};

// The thread's own request that completed as its wait ended.
static uint32_t awaited_disk_op(const struct trace *trace, const struct thread_turn *turn) {
    int64_t from_ns = MAX(turn->start_ns, turn->ready_ns - COMPLETION_LEAD_NS);
    size_t end = FIRST_AT_LEAST(&trace->disk_ops, ns, turn->ready_ns + COMPLETION_LAG_NS);
    for (size_t row = end; row > 0 && end - row < MAX_NEIGHBOURS && trace->disk_ops.items[row - 1].ns >= from_ns;
         row--) {
        const struct disk_op *op = &trace->disk_ops.items[row - 1];
        if (op->thread == turn->thread && op->start_ns < turn->ready_ns) {
            return (uint32_t)(row - 1);
        }
    }
    return NO_ROW;
}

// The DPC or interrupt that was running on the processor when it logged the ready event.
static const struct interrupt *enclosing_interrupt(const struct trace *trace, const struct ready_event *ready) {
    size_t first = FIRST_AT_LEAST(&trace->interrupts, ns, ready->ns);
    for (size_t row = first; row < MIN(trace->interrupts.count, first + MAX_NEIGHBOURS); row++) {
        const struct interrupt *interrupt = &trace->interrupts.items[row];
        if (interrupt->cpu == ready->cpu && interrupt->start_ns <= ready->ns) {
            return interrupt;
        }
    }
    return NULL;
}

// The thread that received the last message that this one sent before it blocked.
static uint32_t message_receiver(const struct trace *trace, const struct thread_turn *turn) {
    size_t end = FIRST_AT_LEAST(&trace->alpc_messages, ns, turn->start_ns + 1);
    for (size_t row = end; row > 0 && end - row < MAX_NEIGHBOURS; row--) {
        const struct alpc_message *message = &trace->alpc_messages.items[row - 1];
        if (message->thread == turn->thread) {
            return message->is_send && message->peer != NO_ROW ? trace->alpc_messages.items[message->peer].thread : 0;
        }
    }
    return 0;
}

static struct wait_cause dpc_cause(const struct trace *trace, const struct thread_turn *turn,
                                   const struct ready_event *ready) {
    const struct interrupt *interrupt = enclosing_interrupt(trace, ready);
    if (turn_is_sleep(turn) || (interrupt && interrupt->kind == INTERRUPT_TIMER_DPC)) {
        return (struct wait_cause){.state = PATH_TIMER};
    }
    // The ready event's stack goes on into the interrupted thread, so its outer drivers may be bystanders too.
    return (struct wait_cause){.state = PATH_DPC,
                               .cause = interrupt ? interrupt->module : innermost_driver(trace, ready->stack)};
}

struct wait_cause wait_cause_of(const struct trace *trace, const struct thread_turn *turn) {
    const struct ready_event *ready =
        turn->ready_event == NO_ROW ? NULL : &trace->ready_events.items[turn->ready_event];
    bool has_ended = ready || !(turn->flags & TURN_UNFINISHED);
    uint32_t waker = ready && !ready->in_dpc && ready->waker != turn->thread ? ready->waker : 0;

    // The kernel's own worker threads complete some requests, and only pass the wake-up on.
    if (has_ended && !turn_is_sleep(turn) &&
        (!waker || trace->processes.items[trace->threads.items[waker].process].pid == SYSTEM_PID)) {
        uint32_t op = awaited_disk_op(trace, turn);
        if (op != NO_ROW) {
            return (struct wait_cause){.state = PATH_DISK, .cause = op};
        }
    }
    if (ready && ready->in_dpc) {
        return dpc_cause(trace, turn, ready);
    }
    if (!waker && turn->wait_reason == WAIT_REASON_LPC_REPLY) {
        return (struct wait_cause){message_receiver(trace, turn), true, PATH_BLOCKED, 0};
    }
    return (struct wait_cause){.thread = waker, .state = !waker && turn_is_sleep(turn) ? PATH_TIMER : PATH_BLOCKED};
}

// The wait that held `ns`, if it was for something other than work or a timer.
static const struct thread_turn *real_wait_at(const struct trace *trace, uint32_t thread, int64_t ns) {
    struct thread_state state = thread_state_before(trace, thread, ns);
    return state.kind == THREAD_BLOCKED && !turn_is_idle(state.turn) && !turn_is_sleep(state.turn) &&
                   !(state.turn->flags & TURN_LACKS_START)
               ? state.turn
               : NULL;
}

// The first wait that held `ns`, and that this turn's thread ended between its own wake-up and `until_ns`.
static const struct thread_turn *wait_ended_after(const struct trace *trace, const struct thread_turn *turn, int64_t ns,
                                                  int64_t until_ns) {
    enum { MAX_READY_EVENTS = 16384 };
    const struct ready_event *readies = trace->ready_events.items;
    size_t first = FIRST_AT_LEAST(&trace->ready_events, ns, turn->run_ns);
    size_t end = MIN(FIRST_AT_LEAST(&trace->ready_events, ns, until_ns), first + MAX_READY_EVENTS);
    for (size_t row = first; row < end; row++) {
        const struct thread_turn *woken = readies[row].waker == turn->thread && !readies[row].in_dpc
                                              ? real_wait_at(trace, readies[row].thread, ns)
                                              : NULL;
        if (woken && woken->ready_event == row) {
            return woken;
        }
    }
    return NULL;
}

struct held_waits waits_held_by(const struct trace *trace, uint32_t thread, int64_t start_ns, int64_t end_ns) {
    struct held_waits held = {0};
    int64_t half_ns = (end_ns - start_ns) / 2;
    const struct thread_turn *turn = real_wait_at(trace, thread, start_ns + half_ns);
    while (turn && held.count < COUNT_OF(held.turns)) {
        held.turns[held.count++] = turn;
        turn = wait_ended_after(trace, turn, start_ns + half_ns, turn->run_ns + 2 * half_ns);
    }
    return held;
}
