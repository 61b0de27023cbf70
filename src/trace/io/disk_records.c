// Disk requests and hard faults.
#include "trace/io/file_decoding.h"

enum { IRP_PRIORITY_SHIFT = 17, IRP_PRIORITY_MASK = 7 };

enum record_outcome decode_disk_issue(struct file_decoding *state, const struct decoded_record *record) {
    if (!version_is_between(record, 2, 3)) {
        return RECORD_UNKNOWN_VERSION;
    }
    struct cursor in = record->payload;
    uint64_t irp = cursor_pointer(&in, record->pointer_size);
    if (in.failed) {
        return RECORD_DAMAGED;
    }
    struct disk_issue issue = {record->event.thread, record->event.process, record->event.stack};
    if (ARRAY_PUSH(state->job->scratch, &state->issues, issue)) {
        map_put(state->job->scratch, &state->pending_issues, irp, 0, (uint32_t)state->issues.count - 1);
    }
    return RECORD_DECODED;
}

// A completion runs in whichever thread was interrupted. `tid` is the issuer's, where the version gives it.
static struct disk_issue take_issuer(struct file_decoding *state, const struct decoded_record *record, uint64_t irp,
                                     uint32_t tid, int64_t start_ns) {
    const struct trace *trace = state->job->trace;
    uint32_t row = map_get(&state->pending_issues, irp, 0, NO_ROW);
    if (row != NO_ROW) {
        map_remove(&state->pending_issues, irp, 0);
        return state->issues.items[row];
    }
    // The tid may have passed to another thread while the request was under way.
    uint32_t thread = tid == UNKNOWN_ID ? 0 : trace_thread_at(trace, tid, record->cpu, start_ns);
    return thread ? (struct disk_issue){thread, trace->threads.items[thread].process, STACK_NONE}
                  : (struct disk_issue){record->event.thread, record->event.process, STACK_NONE};
}

static void add_disk_op(struct file_decoding *state, struct disk_op op) {
    uint32_t previous = map_get(&state->last_completions, op.disk, 0, NO_ROW);
    op.service_ns = previous == NO_ROW ? op.start_ns : MAX(op.start_ns, state->disk_ops.items[previous].ns);
    state->reach.disk_op_ns = MAX(state->reach.disk_op_ns, op.ns - op.start_ns);
    if (ARRAY_PUSH(state->job->tables, &state->disk_ops, op)) {
        map_put(state->job->scratch, &state->last_completions, op.disk, 0, (uint32_t)state->disk_ops.count - 1);
    }
}

enum record_outcome decode_disk_completion(struct file_decoding *state, const struct decoded_record *record) {
    if (!version_is_between(record, 2, 3)) {
        return RECORD_UNKNOWN_VERSION;
    }
    struct cursor in = record->payload;
    struct disk_op op = {.ns = record->event.ns};
    op.disk = cursor_u32(&in);
    op.priority = cursor_u32(&in) >> IRP_PRIORITY_SHIFT & IRP_PRIORITY_MASK;
    uint64_t key = 0;
    uint64_t irp;
    uint64_t ticks;
    if (record->identity->id == HOOK_DISK_FLUSH) {
        op.operation = DISK_OP_FLUSH;
        ticks = cursor_u64(&in);
        irp = cursor_pointer(&in, record->pointer_size);
    } else {
        op.operation = record->identity->id == HOOK_DISK_READ ? DISK_OP_READ : DISK_OP_WRITE;
        op.bytes = cursor_u32(&in);
        cursor_skip(&in, sizeof(uint32_t));
        op.offset = cursor_u64(&in);
        key = cursor_pointer(&in, record->pointer_size);
        irp = cursor_pointer(&in, record->pointer_size);
        ticks = cursor_u64(&in);
    }
    uint32_t tid = record->identity->version == 3 ? cursor_u32(&in) : UNKNOWN_ID;
    if (in.failed) {
        return RECORD_DAMAGED;
    }
    op.start_ns = payload_start_before(state->job, record, ticks);
    op.file = op.operation == DISK_OP_FLUSH ? NO_ROW : file_clue_add(state, key, 0);
    struct disk_issue issuer = take_issuer(state, record, irp, tid, op.start_ns);
    op.thread = issuer.thread;
    op.process = issuer.process;
    op.stack = issuer.stack;
    add_disk_op(state, op);
    return RECORD_DECODED;
}

enum record_outcome decode_hard_fault(struct file_decoding *state, const struct decoded_record *record) {
    if (!version_is_between(record, 2, 2)) {
        return RECORD_UNKNOWN_VERSION;
    }
    const struct event *event = &record->event;
    struct cursor in = record->payload;
    struct hard_fault fault = {
        .ns = event->ns, .thread = event->thread, .process = event->process, .stack = event->stack};
    uint64_t start_ticks = cursor_u64(&in);
    fault.offset = cursor_u64(&in);
    fault.address = cursor_pointer(&in, record->pointer_size);
    uint64_t key = cursor_pointer(&in, record->pointer_size);
    cursor_skip(&in, sizeof(uint32_t)); // the tid, which the loader has read
    fault.bytes = cursor_u32(&in);
    if (in.failed) {
        return RECORD_DAMAGED;
    }
    fault.start_ns = payload_start_ns(state->job, record, start_ticks);
    fault.file = file_clue_add(state, key, 0);
    ARRAY_PUSH(state->job->tables, &state->hard_faults, fault);
    return RECORD_DECODED;
}
