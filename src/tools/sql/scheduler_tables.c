// Thread states, context switches and wake-ups.
#include "analysis/scheduler/thread_states.h"
#include "tools/sql/sql_facts.h"
#include "tools/sql/sql_table.h"

// A state's row number is its turn times this, plus its kind.
enum { STATES_PER_TURN = THREAD_RUNNING + 1 };

static bool next_states(struct sql_facts *facts, const struct sql_bounds *bounds, size_t *place,
                        struct row_range *run) {
    const struct trace *trace = facts->call->trace;
    struct row_range threads = sql_thread_rows(trace, bounds);
    while (trace->thread_turns.count && threads.first + *place < threads.end) {
        uint32_t thread = (uint32_t)(threads.first + (*place)++);
        if (scope_has_thread(&facts->call->scope, trace, thread) &&
            (!bounds->processes || bounds->processes[trace->threads.items[thread].process])) {
            struct turn_range turns = thread_turns_in(trace, thread, bounds->from_ns, bounds->until_ns);
            *run = (struct row_range){(size_t)(turns.first - trace->thread_turns.items) * STATES_PER_TURN,
                                      (size_t)(turns.end - trace->thread_turns.items) * STATES_PER_TURN};
            return true;
        }
    }
    return false;
}

static bool complete_state(struct sql_row *row, size_t number) {
    const struct thread_turn *turn = &row->trace->thread_turns.items[number / STATES_PER_TURN];
    struct thread_state state = turn_state(turn, number % STATES_PER_TURN);
    row->item = turn;
    row->part = state.kind;
    row->thread = turn->thread;
    row->process = row->trace->threads.items[turn->thread].process;
    row->stack = state.kind == THREAD_RUNNING ? STACK_NONE : turn->stack;
    row->start_ns = state.start_ns;
    row->end_ns = state.end_ns;
    return state.end_ns > state.start_ns && scope_clip(&row->facts->call->scope, &row->start_ns, &row->end_ns);
}

static struct sql_value get_start(const struct sql_row *row) {
    return sql_integer(ns_to_us(row->start_ns));
}

static struct sql_value get_end(const struct sql_row *row) {
    return sql_integer(ns_to_us(row->end_ns));
}

static struct sql_value get_duration(const struct sql_row *row) {
    return sql_span(row->start_ns, row->end_ns);
}

static struct sql_value get_state(const struct sql_row *row) {
    return sql_string(thread_state_name(row->part));
}

static struct sql_value reason_name(const struct sql_row *row, uint8_t reason) {
    return sql_format(row, "%s", wait_reason_text(reason).chars);
}

// 0 unless a thread, and not an interrupt, ended this blocked state.
static uint32_t waker_of(const struct sql_row *row, const struct thread_turn *turn) {
    if (row->part != THREAD_BLOCKED || turn->ready_event == NO_ROW) {
        return 0;
    }
    const struct ready_event *ready = &row->trace->ready_events.items[turn->ready_event];
    return ready->in_dpc ? 0 : ready->waker;
}

#define IS_WAIT (row->part != THREAD_RUNNING)

GETTER(get_reason, thread_turn, turn, IS_WAIT ? reason_name(row, turn->wait_reason) : SQL_NO_VALUE)
GETTER(get_cpu, thread_turn, turn, sql_integer_if(!IS_WAIT, turn->cpu))
GETTER(get_waker_pid, thread_turn, turn, sql_pid_of_thread(row->trace, waker_of(row, turn)))
GETTER(get_waker_tid, thread_turn, turn, sql_tid_of(row->trace, waker_of(row, turn)))
GETTER(get_lacks_start, thread_turn, turn, sql_integer(IS_WAIT && turn->flags & TURN_LACKS_START))
GETTER(get_is_unfinished, thread_turn, turn, sql_integer(IS_WAIT && turn->flags & TURN_UNFINISHED))

GETTER(get_old_pid, context_switch, change, sql_pid_of_thread(row->trace, change->old_thread))
GETTER(get_old_tid, context_switch, change, sql_tid_of(row->trace, change->old_thread))
GETTER(get_old_reason, context_switch, change,
       change->old_state == KERNEL_STATE_WAITING ? reason_name(row, change->wait_reason) : SQL_NO_VALUE)
GETTER(get_priority, context_switch, change, sql_integer_if(!change->is_compact, change->new_priority))

GETTER(get_ready_waker_pid, ready_event, ready, sql_pid_of_thread(row->trace, ready->in_dpc ? 0 : ready->waker))
GETTER(get_ready_waker_tid, ready_event, ready, sql_tid_of(row->trace, ready->in_dpc ? 0 : ready->waker))

const struct sql_table sql_scheduler_tables[] = {
    {
        "thread_states",
        "Each stretch that a thread spent running, ready or blocked. The tools' blockedUs is ready plus blocked, "
        "without the waits whose start was not recorded (lacksStart). stackId is where it waited",
        COLUMNS(COMPUTED("startUs", COLUMN_IS_TIME, get_start), COMPUTED("endUs", COLUMN_IS_TIME, get_end),
                COMPUTED("durationUs", 0, get_duration), PROCESS_COLUMNS, COMPUTED("tid", COLUMN_IS_KEY, sql_get_tid),
                COMPUTED("state", COLUMN_IS_NAME, get_state), COMPUTED("waitReason", COLUMN_IS_NAME, get_reason),
                COMPUTED("cpu", 0, get_cpu), COMPUTED("wakerPid", 0, get_waker_pid),
                COMPUTED("wakerTid", 0, get_waker_tid), COMPUTED("lacksStart", 0, get_lacks_start),
                COMPUTED("isUnfinished", 0, get_is_unfinished), STACK_COLUMN),
        HAS_CSWITCH,
        .items_at = offsetof(struct trace, thread_turns),
        .next_run = next_states,
        .complete = complete_state,
    },
    {
        "context_switches",
        "pid and tid are the new thread's; waitReason is the old thread's, if it began to wait",
        COLUMNS(TIME_COLUMN(context_switch), THREAD_COLUMNS, NUMBER_COLUMN("cpu", context_switch, cpu),
                COMPUTED("priority", 0, get_priority), COMPUTED("oldPid", 0, get_old_pid),
                COMPUTED("oldTid", 0, get_old_tid), SIGNED_COLUMN("oldPriority", context_switch, old_priority),
                COMPUTED("waitReason", COLUMN_IS_NAME, get_old_reason)),
        HAS_CSWITCH,
        TIMED_ITEMS(context_switches, context_switch),
        .thread_at = FIELD_AT(context_switch, new_thread),
    },
    {
        "ready_events",
        "Wake-ups: pid and tid are the woken thread's, and stackId the waker's. One from a DPC has no waker",
        COLUMNS(TIME_COLUMN(ready_event), THREAD_COLUMNS, NUMBER_COLUMN("cpu", ready_event, cpu),
                COMPUTED("wakerPid", 0, get_ready_waker_pid), COMPUTED("wakerTid", 0, get_ready_waker_tid),
                NUMBER_COLUMN("inDpc", ready_event, in_dpc), STACK_COLUMN),
        HAS_READY_THREAD,
        TIMED_ITEMS(ready_events, ready_event),
        THREAD_AND_STACK(ready_event),
    },
    {0},
};
