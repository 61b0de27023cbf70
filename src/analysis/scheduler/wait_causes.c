#include "analysis/scheduler/wait_causes.h"

#include "analysis/scheduler/stack_drivers.h"

enum {
    COMPLETION_LEAD_NS = 1000000, // how long before a wake-up the event that explains it may be logged
    COMPLETION_LAG_NS = 100000,   // and how long after
    MAX_NEIGHBOURS = 256,         // rows looked at around one wake-up
    SYSTEM_PID = 4,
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
