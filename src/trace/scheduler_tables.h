// Context switches and what each thread was doing between them.
#pragma once

#include "trace/table.h"

// The kernel's thread states and wait reasons that analyses ask about.
enum { KERNEL_STATE_TERMINATED = 4, KERNEL_STATE_WAITING = 5 };

enum {
    WAIT_REASON_EXECUTIVE = 0,
    WAIT_REASON_DELAY = 4,
    WAIT_REASON_USER_REQUEST = 6,
    WAIT_REASON_KERNEL_DELAY = 11,
    WAIT_REASON_WINDOW_MESSAGE = 13,
    WAIT_REASON_QUEUE = 15,
    WAIT_REASON_LPC_RECEIVE = 16,
    WAIT_REASON_LPC_REPLY = 17,
    WAIT_REASON_QUANTUM_END = 30,
    WAIT_REASON_YIELD = 33,
    WAIT_REASON_UNKNOWN = 255, // the switch-out was not recorded, or a compact one gave no reason
    WAIT_REASON_COUNT,
};

// A thread is 0 where the trace does not name it. Idle threads have rows like any other.
struct context_switch {
    int64_t ns;
    uint32_t new_thread, old_thread;
    uint16_t cpu;
    uint8_t old_state;
    uint8_t wait_reason; // the old thread's; often stale if it left while runnable
    int8_t new_priority, old_priority;
    bool is_user_wait;
    bool is_compact; // from a batch, which has no stacks and no new thread's priority
};

struct ready_event {
    int64_t ns;
    uint32_t thread; // the one woken
    uint32_t waker;  // the one running, which is only a bystander if `in_dpc`
    uint32_t stack;  // the waker's
    uint16_t cpu;
    bool in_dpc; // also set when the processor was idle, as only an interrupt can wake a thread then
    uint8_t reserved;
};

enum turn_flag {
    TURN_LACKS_START = 1 << 0, // no switch-out began the wait: the thread is new, or was waiting when recording began
    TURN_UNFINISHED = 1 << 1,  // no switch-in ended the wait, so it lasts until the thread or the trace ends
    TURN_PREEMPTED = 1 << 2,   // the thread left its processor while still runnable
    TURN_OPEN_RUN = 1 << 3,    // the run reaches the start or the end of the recording, so one switch is missing
};

// The thread-state timeline. A turn is one wait and the run after it: blocked from `start_ns`, ready from `ready_ns`,
// and running from `run_ns` to `end_ns`. Any part may be empty. Time between turns is unknown.
// Sorted by thread and then by time. Idle threads have none. See analysis/scheduler/thread_states.h.
struct thread_turn {
    int64_t start_ns, ready_ns, run_ns, end_ns;
    uint32_t thread;
    uint32_t stack;       // of the switch-in, which shows where the thread waited
    uint32_t ready_event; // what ended the blocked part, or NO_ROW
    uint16_t cpu;         // of the run
    uint8_t wait_reason;
    uint8_t flags; // enum turn_flag
};

struct scheduler_facts {
    int64_t first_ns, last_ns; // the time for which switches were being recorded
    // Switches whose old thread is not the one last seen on that processor: events were lost or filtered out.
    uint64_t chain_breaks;
};

// Without switches, all but `ready_events` are empty. Otherwise `scheduler_facts` has one row, `process_running_ns` one
// for each process, and thread t has the turns from `first_turns[t]` to `first_turns[t + 1]`.
#define SCHEDULER_TABLES(X)                    \
    X(struct context_switch, context_switches) \
    X(struct ready_event, ready_events)        \
    X(struct thread_turn, thread_turns)        \
    X(uint32_t, first_turns)                   \
    X(int64_t, process_running_ns)             \
    X(struct scheduler_facts, scheduler_facts)

#define SCHEDULER_DECODERS(X) X(scheduler_decoder)

// Ready, Running, Standby or DeferredReady: the thread needs only a processor.
static inline bool kernel_state_is_runnable(uint8_t state) {
    return (state >= 1 && state <= 3) || state == 7;
}

struct wait_reason_text {
    char chars[24];
};

// "UserRequest", "Unknown", or "Wait_57" for a number that has no name.
struct wait_reason_text wait_reason_text(uint8_t reason);
