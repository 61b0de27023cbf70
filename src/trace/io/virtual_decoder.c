#include "trace/io/payload.h"

enum { HOOK_VIRTUAL_ALLOC = 0x0262, HOOK_VIRTUAL_FREE };

struct virtual_decoding {
    struct decoding *job;
    ARRAY(struct virtual_op) ops;
};

// A parent allocates in its child before the child's start is logged, when the pid still seems its last holder's.
static uint32_t owner_of(const struct trace *trace, const struct event *event, uint32_t pid, bool is_free) {
    uint32_t row = trace_process_at(trace, pid, event->ns);
    const struct process *process = &trace->processes.items[row];
    bool has_left = process->has_end && process->end_ns < event->ns && row != event->process;
    return !is_free && has_left && row + 1 < trace->processes.count && process[1].pid == pid ? row + 1 : row;
}

static enum record_outcome decode(void *context, const struct decoded_record *record) {
    struct virtual_decoding *state = context;
    if (!version_is_between(record, 2, 2)) {
        return RECORD_UNKNOWN_VERSION;
    }
    const struct event *event = &record->event;
    struct cursor in = record->payload;
    struct virtual_op op = {.ns = event->ns, .thread = event->thread, .stack = event->stack};
    op.base = cursor_pointer(&in, record->pointer_size);
    op.bytes = cursor_pointer(&in, record->pointer_size);
    uint32_t pid = cursor_u32(&in);
    op.flags = cursor_u32(&in) & (VIRTUAL_COMMIT | VIRTUAL_RESERVE | VIRTUAL_DECOMMIT | VIRTUAL_RELEASE);
    if (in.failed || op.bytes > UINT64_MAX - op.base) {
        return RECORD_DAMAGED;
    }
    op.is_free = record->identity->id == HOOK_VIRTUAL_FREE;
    op.process = owner_of(state->job->trace, event, pid, op.is_free);
    ARRAY_PUSH(state->job->tables, &state->ops, op);
    return RECORD_DECODED;
}

static bool wants(const struct event_identity *identity) {
    return is_kernel_hook(identity, HOOK_VIRTUAL_ALLOC, HOOK_VIRTUAL_FREE);
}

static void run(struct decoding *job) {
    struct virtual_decoding state = {.job = job};
    decode_each(job, &state, decode);
    DECODING_PUBLISH(job, virtual_ops, &state.ops);
}

const struct decoder virtual_decoder = {wants, run};
