// Waits for managed locks, and the thread pool's decisions.
#include "trace/clr/intervals.h"
#include "trace/core/decoder_list.h"
#include "trace/providers.h"

enum { POOL_ADJUSTMENT = 55, CONTENTION_START = 81, CONTENTION_STOP = 91, LOCK_IS_NATIVE = 1 };

struct threading {
    struct decoding *job;
    uint32_t *open; // by thread: its wait's row plus 1, or 0
    ARRAY(struct contention) waits;
    ARRAY(struct pool_adjustment) adjustments;
};

static bool wants(const struct event_identity *identity) {
    return is_from(identity, &clr_provider) &&
           (identity->id == POOL_ADJUSTMENT || identity->id == CONTENTION_START || identity->id == CONTENTION_STOP);
}

static void decode_contention(struct threading *state, struct decoded_record *record) {
    const struct event *event = &record->event;
    struct cursor *in = &record->payload;
    bool is_stop = record->identity->id == CONTENTION_STOP;
    uint8_t flags = record->identity->version || in->size ? cursor_u8(in) : 0;
    double measured_ns = 0;
    if (is_stop && record->identity->version) {
        cursor_skip(in, 2);
        measured_ns = cursor_f64(in);
    }
    if (in->failed || flags == LOCK_IS_NATIVE) {
        return;
    }
    uint32_t *open = &state->open[event->thread];
    if (*open) {
        struct contention *wait = &state->waits.items[*open - 1];
        bool is_measured = measured_ns > 0 && measured_ns < (double)(TIME_LIMIT_NS - wait->ns);
        wait->end_ns = is_measured ? wait->ns + (int64_t)measured_ns : event->ns;
        wait->has_stop = is_stop;
        *open = 0;
    }
    int64_t thread_end_ns = MAX(state->job->trace->threads.items[event->thread].end_ns, event->ns);
    if (!is_stop && ARRAY_PUSH(state->job->tables, &state->waits,
                               (struct contention){event->ns, thread_end_ns, event->thread, event->stack})) {
        *open = (uint32_t)state->waits.count;
    }
}

static void decode_adjustment(struct threading *state, struct decoded_record *record) {
    struct pool_adjustment row = {record->event.ns, record->event.process};
    cursor_skip(&record->payload, sizeof(double));
    row.workers = cursor_u32(&record->payload);
    row.reason = cursor_u32(&record->payload);
    if (!record->payload.failed) {
        ARRAY_PUSH(state->job->tables, &state->adjustments, row);
    }
}

static void run(struct decoding *job) {
    struct threading state = {.job = job, .open = ARENA_NEW(job->scratch, uint32_t, job->trace->threads.count)};
    struct decoded_record record;
    while (decoding_next(job, &record)) {
        (record.identity->id == POOL_ADJUSTMENT ? decode_adjustment : decode_contention)(&state, &record);
        decoding_count(job, &record, record.payload.failed ? RECORD_DAMAGED : RECORD_DECODED);
    }
    PUBLISH_INTERVALS(job, contentions, contention_ends, &state.waits);
    DECODING_PUBLISH(job, pool_adjustments, &state.adjustments);
}

const struct decoder managed_thread_decoder = {wants, run};
