// Builds the process and thread tables, and turns each event's pid and tid into rows.
#include <inttypes.h>

#include "trace/core/loader.h"
#include "trace/core/process_records.h"
#include "trace/providers.h"

enum { IDLE_PID = 0, SYSTEM_PID = 4 };

// Until the rows are final, an event's thread is a lifetime's number, 0, or this plus its processor.
#define IDLE_THREAD (UINT32_C(1) << 31)

struct attribution {
    struct lifetimes *state;
    struct loader *loader;
    bool *has_subject;  // for each kind: its pid is the payload's, and says nothing of its thread
    struct map holders; // tid to the lifetime that holds it now
    bool saw_idle;
};

static uint32_t holder_of(struct attribution *work, uint32_t tid, uint32_t pid, int64_t ns) {
    struct ledger *threads = &work->state->threads;
    uint32_t *holder = map_insert(threads->arena, &work->holders, tid, 0);
    if (!holder) {
        return 0;
    }
    *holder = *holder ? *holder : ledger_require(threads, tid, ns);
    const struct lifetime *life = &threads->lives.items[*holder];
    for (; life->next && threads->lives.items[life->next].start_ns <= ns; life = &threads->lives.items[*holder]) {
        *holder = life->next;
    }
    bool is_other_process = pid != UNKNOWN_ID && life->pid != UNKNOWN_ID && pid != life->pid;
    if (is_other_process && (life->has_end ? ns > life->end_ns : !life->is_recorded)) { // its start was not recorded
        *holder = ledger_insert_after(threads, *holder, ns);
    }
    struct lifetime *held = &threads->lives.items[*holder];
    held->pid = held->pid == UNKNOWN_ID ? pid : held->pid;
    return *holder;
}

static void find_holders(struct attribution *work) {
    struct loader *loader = work->loader;
    for (struct event *event = loader->events.items; event < loader->events.items + loader->events.count; event++) {
        bool has_subject = work->has_subject[event->kind];
        uint32_t pid = has_subject ? UNKNOWN_ID : event->process;
        if (event->thread == UNKNOWN_ID || (!event->thread && pid != UNKNOWN_ID && pid != IDLE_PID)) {
            event->thread = 0;
        } else if (!event->thread) {
            event->thread = IDLE_THREAD | loader->buffers.items[event->buffer].place.cpu;
            work->saw_idle = true;
        } else {
            event->thread = holder_of(work, event->thread, pid, event->ns);
        }
        if ((has_subject || !event->thread) && event->process != UNKNOWN_ID) {
            (void)ledger_require(&work->state->processes, event->process, TIME_LIMIT_NS);
        }
    }
}

static void add_implied(struct attribution *work) {
    struct lifetimes *state = work->state;
    for (size_t i = 0; i < work->loader->mentions.count; i++) {
        uint64_t mention = work->loader->mentions.items[i];
        work->saw_idle |= !mention;
        if (mention) {
            (void)ledger_require(mention >> 32 == MENTIONED_PID ? &state->processes : &state->threads,
                                 (uint32_t)mention, TIME_LIMIT_NS);
        }
    }
    for (size_t i = 1; i < state->threads.lives.count; i++) {
        const struct lifetime *thread = &state->threads.lives.items[i];
        if (thread->pid != UNKNOWN_ID) {
            (void)ledger_require(&state->processes, thread->pid, thread->seen_ns);
        }
    }
    if (work->saw_idle) {
        (void)ledger_require(&state->processes, IDLE_PID, TIME_LIMIT_NS);
    }
}

static text_id default_name(struct decoding *job, uint32_t pid) {
    if (pid == IDLE_PID || pid == SYSTEM_PID) {
        return decoding_text(job, pid == IDLE_PID ? "Idle" : "System");
    }
    return decoding_text(job,
                         pid == UNKNOWN_ID ? "(unknown)" : arena_format(job->scratch, "Process(%" PRIu32 ")", pid));
}

static bool publish_processes(struct decoding *job, struct ledger *ledger) {
    struct trace *trace = job->trace;
    const uint32_t *order = ledger_finish(ledger, trace->facts.duration_ns);
    struct process *rows = ARENA_NEW(job->tables, struct process, ledger->lives.count);
    if (!order || !rows) {
        return false;
    }
    rows[0] = (struct process){.end_ns = trace->facts.duration_ns,
                               .pid = UNKNOWN_ID,
                               .parent_pid = UNKNOWN_ID,
                               .start_event = NO_ROW,
                               .name = default_name(job, UNKNOWN_ID)};
    for (size_t row = 1; row < ledger->lives.count; row++) {
        const struct lifetime *life = &ledger->lives.items[order[row]];
        rows[row] = (struct process){
            .start_ns = life->start_ns,
            .end_ns = life->end_ns,
            .pid = life->id,
            .parent_pid = life->pid,
            .start_event = life->start_event,
            .session = life->session,
            .exit_code = life->exit_code,
            .name = life->name ? life->name : default_name(job, life->id),
            .command_line = life->command_line,
            .user_sid = life->user_sid,
            .user_name = life->user_name,
            .services = life->services,
            .has_start = life->has_start,
            .has_end = life->has_end,
            .is_recorded = life->is_recorded,
            .is_32_bit = life->is_32_bit || trace->facts.pointer_size == 4,
        };
    }
    trace->processes.items = job->input->loader->processes = rows;
    trace->processes.count = ledger->lives.count;
    for (uint32_t row = 1; row < ledger->lives.count; row++) {
        uint32_t parent = trace_process_at(trace, rows[row].parent_pid, rows[row].start_ns);
        rows[row].parent = parent != row && rows[parent].start_ns <= rows[row].start_ns ? parent : 0;
    }
    return true;
}

static struct thread thread_row(const struct trace *trace, const struct lifetime *life) {
    struct thread row = {
        .start_ns = life->start_ns,
        .end_ns = life->end_ns,
        .start_address = life->start_address,
        .tid = life->id,
        .process = trace_process_at(trace, life->pid, life->seen_ns),
        .start_event = life->start_event,
        .name = life->name,
        .has_start = life->has_start,
        .has_end = life->has_end,
        .is_recorded = life->is_recorded,
    };
    const struct process *process = &trace->processes.items[row.process];
    if (!row.has_start) {
        row.start_ns = MAX(row.start_ns, MIN(process->start_ns, row.end_ns));
    }
    if (!row.has_end) {
        row.end_ns = MAX(row.start_ns, MIN(row.end_ns, process->end_ns));
    }
    return row;
}

// Returns each lifetime's row.
static const uint32_t *publish_threads(struct decoding *job, struct ledger *ledger, uint32_t idle_count) {
    struct trace *trace = job->trace;
    const uint32_t *order = ledger_finish(ledger, trace->facts.duration_ns);
    struct thread *rows = ARENA_NEW(job->tables, struct thread, ledger->lives.count + idle_count);
    uint32_t *row_of = ARENA_NEW(job->scratch, uint32_t, ledger->lives.count);
    if (!order || !rows || !row_of) {
        return NULL;
    }
    for (uint32_t row = 0; row <= idle_count; row++) {
        rows[row] = (struct thread){.end_ns = trace->facts.duration_ns,
                                    .tid = row ? 0 : UNKNOWN_ID,
                                    .process = row ? trace_process_at(trace, IDLE_PID, 0) : 0,
                                    .start_event = NO_ROW};
    }
    for (uint32_t i = 1; i < ledger->lives.count; i++) {
        row_of[order[i]] = idle_count + i;
        rows[idle_count + i] = thread_row(trace, &ledger->lives.items[order[i]]);
    }
    trace->threads.items = rows;
    trace->threads.count = ledger->lives.count + idle_count;
    return row_of;
}

static void assign_rows(const struct attribution *work, const uint32_t *row_of) {
    const struct loader *loader = work->loader;
    const struct trace *trace = loader->trace;
    for (struct event *event = loader->events.items; event < loader->events.items + loader->events.count; event++) {
        event->thread = event->thread & IDLE_THREAD ? 1 + (event->thread & ~IDLE_THREAD) : row_of[event->thread];
        uint32_t process = trace->threads.items[event->thread].process;
        if (!event->thread || work->has_subject[event->kind]) {
            uint32_t subject = trace_process_at(trace, event->process, event->ns);
            event->thread = subject == process ? event->thread : 0;
            process = subject;
        }
        event->process = process;
    }
}

static void run(struct decoding *job) {
    struct loader *loader = job->input->loader;
    struct lifetimes state = {.job = job};
    struct attribution work = {&state, loader, ARENA_NEW(job->scratch, bool, loader->kinds.count)};
    if (!work.has_subject || !ledger_init(&state.processes, job->scratch) ||
        !ledger_init(&state.threads, job->scratch)) {
        return;
    }
    for (size_t i = 0; i < loader->kinds.count; i++) {
        const struct event_identity *identity = &loader->kinds.items[i].identity;
        state.has_kernel_processes |= is_kernel_hook(identity, 0x0301, 0x0304);
        state.has_kernel_threads |= is_kernel_hook(identity, 0x0501, 0x0504);
        work.has_subject[i] = record_rules_for(identity).pid.exists;
    }
    struct decoded_record record;
    while (decoding_next(job, &record)) {
        decoding_count(job, &record, process_record_decode(&state, &record));
    }
    find_holders(&work);
    add_implied(&work);
    const uint32_t *row_of =
        publish_processes(job, &state.processes)
            ? publish_threads(job, &state.threads, work.saw_idle ? job->trace->facts.processor_count : 0)
            : NULL;
    if (row_of) {
        assign_rows(&work, row_of);
    }
}

const struct decoder lifetime_decoder = {process_records_want, run};
