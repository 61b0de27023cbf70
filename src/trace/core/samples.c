// Timer and processor-counter samples, each with the interval that was in force.
#include "trace/core/loader.h"
#include "trace/providers.h"

enum { TIMER_SAMPLE = 0x0F2E, COUNTER_SAMPLE = 0x0F2F, INTERVAL_CHANGED = 0x0F48, INTERVAL_AT_END = 0x0F4A };
enum { DEFAULT_INTERVAL_NS = 1000000, MOST_COUNTERS = 255, KNOWN_VERSION = 2 };

struct samples ARRAY_OF(struct sample);

struct sampling {
    struct decoding *job;
    struct samples timer, counted;
    ARRAY(struct counter) counters;
    // For each counter, then for the timer: now, and the first that the trace gives. 0 while unknown.
    uint32_t interval[MOST_COUNTERS + 1], first_interval[MOST_COUNTERS + 1];
};

enum { TIMER = MOST_COUNTERS };

static bool wants(const struct event_identity *identity) {
    return is_kernel_hook(identity, TIMER_SAMPLE, COUNTER_SAMPLE) ||
           is_kernel_hook(identity, INTERVAL_CHANGED, INTERVAL_AT_END);
}

// NO_ROW if there are too many.
static uint32_t counter_row(struct sampling *state, uint32_t source) {
    uint32_t row = 0;
    while (row < state->counters.count && state->counters.items[row].source != source) {
        row++;
    }
    return row < state->counters.count ||
                   (row < MOST_COUNTERS && ARRAY_PUSH(state->job->tables, &state->counters, (struct counter){source}))
               ? row
               : NO_ROW;
}

static enum record_outcome decode_interval(struct sampling *state, struct decoded_record *record) {
    struct cursor *in = &record->payload;
    uint32_t source = cursor_u32(in);
    uint64_t interval = cursor_u32(in);
    uint64_t old_interval = cursor_u32(in);
    uint32_t row = source && !in->failed ? counter_row(state, source) : TIMER;
    uint64_t unit = source ? 1 : 100;
    if (in->failed || row == NO_ROW || MAX(interval, old_interval) * unit > UINT32_MAX) {
        return RECORD_DAMAGED;
    }
    state->interval[row] = (uint32_t)(interval * unit);
    if (!state->first_interval[row]) { // it comes after the first samples
        state->first_interval[row] =
            (uint32_t)((record->identity->id == INTERVAL_CHANGED ? old_interval : interval) * unit);
    }
    if (source && record->identity->version >= 3) {
        state->counters.items[row].name = decoding_utf16(state->job, cursor_wide_string(in));
    }
    return RECORD_DECODED;
}

static enum record_outcome decode_sample(struct sampling *state, struct decoded_record *record) {
    struct decoding *job = state->job;
    struct cursor *in = &record->payload;
    bool is_timer = record->identity->id == TIMER_SAMPLE;
    if (record->identity->version > KNOWN_VERSION) {
        return RECORD_UNKNOWN_VERSION;
    }
    uint64_t address = cursor_pointer(in, record->pointer_size);
    cursor_skip(in, sizeof(uint32_t));
    uint16_t source = cursor_u16(in);
    uint8_t flags = is_timer ? cursor_u8(in) & (SAMPLE_IN_DPC | SAMPLE_IN_INTERRUPT) : 0;
    uint32_t row = is_timer || in->failed ? TIMER : counter_row(state, source);
    if (in->failed || row == NO_ROW) {
        return RECORD_DAMAGED;
    }
    job->trace->facts.raw_sample_count += is_timer;
    if (job->trace->threads.items[record->event.thread].tid || flags) {
        flags |= address >= job->input->loader->kernel_floor ? SAMPLE_IN_KERNEL : 0;
        ARRAY_PUSH(job->tables, is_timer ? &state->timer : &state->counted,
                   (struct sample){record->event.ns, record->event.thread, record->event.stack, state->interval[row],
                                   (uint16_t)record->cpu, flags, (uint8_t)(is_timer ? 0 : row)});
    }
    return RECORD_DECODED;
}

static void finish(struct sampling *state) {
    struct decoding *job = state->job;
    struct trace *trace = job->trace;
    trace->facts.sample_interval_ns = state->first_interval[TIMER] ? state->first_interval[TIMER] : DEFAULT_INTERVAL_NS;
    for (size_t i = 0; i < state->timer.count; i++) {
        struct sample *sample = &state->timer.items[i];
        struct process *process = &job->input->loader->processes[trace->threads.items[sample->thread].process];
        sample->interval = sample->interval ? sample->interval : trace->facts.sample_interval_ns;
        process->sample_count++;
        process->sampled_ns += sample->interval;
    }
    for (size_t i = 0; i < state->counted.count; i++) {
        struct sample *sample = &state->counted.items[i];
        sample->interval = sample->interval ? sample->interval : MAX(state->first_interval[sample->counter], 1);
    }
    for (size_t i = 0; i < state->counters.count; i++) {
        struct counter *counter = &state->counters.items[i];
        if (!counter->name) {
            counter->name = decoding_text(job, arena_format(job->scratch, "Counter(%u)", (unsigned)counter->source));
        }
    }
    DECODING_PUBLISH(job, samples, &state->timer);
    DECODING_PUBLISH(job, counter_samples, &state->counted);
    DECODING_PUBLISH(job, counters, &state->counters);
}

static void run(struct decoding *job) {
    struct sampling state = {.job = job};
    struct decoded_record record;
    while (decoding_next(job, &record)) {
        decoding_count(job, &record,
                       record.identity->id <= COUNTER_SAMPLE ? decode_sample(&state, &record)
                                                             : decode_interval(&state, &record));
    }
    finish(&state);
}

const struct decoder sample_decoder = {wants, run};
