#include "trace/io/payload.h"

enum {
    HOOK_MESSAGE_INTERRUPT = 0x0F32,
    HOOK_THREADED_DPC = 0x0F42,
    HOOK_INTERRUPT,
    HOOK_DPC,
    HOOK_TIMER_DPC,
};

struct interrupt_decoding {
    struct decoding *job;
    ARRAY(struct interrupt) interrupts;
    int64_t longest_ns;
};

static enum interrupt_kind kind_of(uint16_t hook) {
    switch (hook) {
    case HOOK_DPC:
        return INTERRUPT_DPC;
    case HOOK_TIMER_DPC:
        return INTERRUPT_TIMER_DPC;
    case HOOK_THREADED_DPC:
        return INTERRUPT_THREADED_DPC;
    default:
        return INTERRUPT_ISR;
    }
}

static enum record_outcome decode(void *context, const struct decoded_record *record) {
    struct interrupt_decoding *state = context;
    if (!version_is_between(record, 2, 2)) {
        return RECORD_UNKNOWN_VERSION;
    }
    struct interrupt row = {
        .ns = record->event.ns,
        .stack = record->event.stack,
        .cpu = (uint16_t)record->cpu,
        .kind = kind_of(record->identity->id),
    };
    struct cursor in = record->payload;
    uint64_t start_ticks = cursor_u64(&in);
    uint64_t routine = cursor_pointer(&in, record->pointer_size);
    if (row.kind == INTERRUPT_ISR) {
        cursor_skip(&in, 1); // whether the driver claimed it
        row.vector = cursor_u16(&in);
    }
    if (in.failed) {
        return RECORD_DAMAGED;
    }
    row.start_ns = payload_start_ns(state->job, record, start_ticks);
    row.module = trace_code_at(state->job->trace, 0, routine, row.ns).module;
    state->longest_ns = MAX(state->longest_ns, row.ns - row.start_ns);
    ARRAY_PUSH(state->job->tables, &state->interrupts, row);
    return RECORD_DECODED;
}

static bool wants(const struct event_identity *identity) {
    return is_kernel_hook(identity, HOOK_MESSAGE_INTERRUPT, HOOK_MESSAGE_INTERRUPT) ||
           is_kernel_hook(identity, HOOK_THREADED_DPC, HOOK_TIMER_DPC);
}

static void run(struct decoding *job) {
    struct interrupt_decoding state = {.job = job};
    decode_each(job, &state, decode);
    ARRAY(int64_t) reach = {0};
    ARRAY_PUSH(job->tables, &reach, state.longest_ns);
    DECODING_PUBLISH(job, interrupts, &state.interrupts);
    DECODING_PUBLISH(job, interrupt_reach, &reach);
}

const struct decoder interrupt_decoder = {wants, run};
