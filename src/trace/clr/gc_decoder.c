// Garbage collections and their pauses, by PerfView's rules.
//
// A pause runs from the start of a suspension to the end of the restart on the same thread. A blocking GC has one. A
// background GC has its opening suspension and those of reason "GC preparation", and foreground GCs run in between. If
// a blocking GC runs inside the opening suspension, the background GC gets only the time taken to suspend, and the
// blocking one's pause begins at its own start.
#include "trace/clr/intervals.h"
#include "trace/core/decoder_list.h"
#include "trace/providers.h"

enum { GC_START = 1, GC_END = 2, RESTART_END = 3, HEAP_STATS = 4, SUSPEND_END = 8, SUSPEND_BEGIN = 9 };
enum { SUSPEND_FOR_GC = 1, SUSPEND_FOR_GC_PREPARATION = 6, OLDEST_GENERATION = 2 };

// GCs are given by their row plus 1, or 0.
struct runtime {
    uint32_t newest, background;
    uint32_t pausing; // the GC that the suspension in force has started, and since when it has had the pause
    int64_t pausing_since_ns;
    int64_t suspend_begin_ns, suspend_end_ns;
    bool is_suspending;
};

struct suspension {
    int64_t begin_ns;
    uint32_t reason;
    bool is_open;
};

struct collections {
    struct decoding *job;
    struct runtime *runtimes;       // by process
    struct suspension *suspensions; // by thread
    ARRAY(struct gc) gcs;
    ARRAY(struct gc_pause) pauses;
    ARRAY(struct heap_stats) stats;
};

static bool wants(const struct event_identity *identity) {
    return is_from(identity, &clr_provider) && ((identity->id >= GC_START && identity->id <= HEAP_STATS) ||
                                                identity->id == SUSPEND_END || identity->id == SUSPEND_BEGIN);
}

static bool is_for_gc(const struct suspension *suspension) {
    return suspension->reason == SUSPEND_FOR_GC || suspension->reason == SUSPEND_FOR_GC_PREPARATION;
}

static void add_pause(struct collections *state, uint32_t process, uint32_t gc, int64_t begin_ns, int64_t end_ns) {
    ARRAY_PUSH(state->job->tables, &state->pauses, (struct gc_pause){begin_ns, MAX(begin_ns, end_ns), process, gc - 1});
}

static void start_pausing(struct collections *state, struct runtime *runtime, const struct gc *gc) {
    int64_t since_ns = runtime->suspend_begin_ns;
    if (runtime->pausing) { // a second GC in one suspension
        bool follows_background = runtime->pausing == runtime->background;
        add_pause(state, gc->process, runtime->pausing, runtime->pausing_since_ns,
                  follows_background ? runtime->suspend_end_ns : gc->ns);
        since_ns = gc->ns;
    }
    runtime->pausing = runtime->newest;
    runtime->pausing_since_ns = since_ns;
}

static void decode_start(struct collections *state, struct runtime *runtime, struct decoded_record *record) {
    struct cursor *in = &record->payload;
    struct gc gc = {.ns = record->event.ns, .end_ns = -1, .process = record->event.process, .heap_after = NO_ROW};
    gc.number = cursor_u32(in);
    uint32_t generation = cursor_u32(in);
    gc.reason = cursor_u32(in);
    uint32_t type = cursor_u32(in);
    in->failed |= generation > OLDEST_GENERATION || type > GC_FOREGROUND;
    gc.generation = (uint8_t)generation;
    gc.type = (uint8_t)type;
    // .NET Framework logs each start twice, in two versions.
    bool is_repeat = runtime->newest && state->gcs.items[runtime->newest - 1].number == gc.number;
    if (in->failed || is_repeat || !ARRAY_PUSH(state->job->tables, &state->gcs, gc)) {
        return;
    }
    runtime->newest = (uint32_t)state->gcs.count;
    if (runtime->is_suspending) {
        start_pausing(state, runtime, &gc);
    }
    runtime->background = type == GC_BACKGROUND ? runtime->newest : runtime->background;
}

// The newest GC until its last event, and then the background GC if one is running.
static struct gc *current_gc(const struct collections *state, const struct runtime *runtime) {
    struct gc *newest = runtime->newest ? &state->gcs.items[runtime->newest - 1] : NULL;
    if (newest && newest->heap_after == NO_ROW) {
        return newest;
    }
    return runtime->background ? &state->gcs.items[runtime->background - 1] : NULL;
}

static void decode_end(struct collections *state, const struct runtime *runtime, struct decoded_record *record) {
    uint32_t number = cursor_u32(&record->payload);
    uint32_t generation = cursor_u32(&record->payload);
    const uint32_t candidates[] = {runtime->newest, runtime->background};
    for (size_t i = 0; i < COUNT_OF(candidates) && !record->payload.failed; i++) {
        struct gc *gc = candidates[i] ? &state->gcs.items[candidates[i] - 1] : NULL;
        if (gc && gc->number == number && gc->end_ns < 0) {
            gc->end_ns = record->event.ns;
            gc->generation = generation <= OLDEST_GENERATION ? (uint8_t)generation : gc->generation; // it may escalate
        }
    }
}

static void decode_stats(struct collections *state, struct runtime *runtime, struct decoded_record *record) {
    struct cursor *in = &record->payload;
    struct heap_stats stats = {.ns = record->event.ns, .process = record->event.process};
    for (size_t part = 0; part < HEAP_PINNED; part++) {
        stats.bytes[part] = cursor_u64(in);
        cursor_skip(in, 8);
    }
    stats.finalization_bytes = cursor_u64(in);
    stats.finalization_count = cursor_u64(in);
    stats.pinned_objects = cursor_u32(in);
    cursor_skip(in, 4);
    stats.handles = cursor_u32(in);
    if (record->identity->version >= 2) {
        cursor_skip(in, 2);
        stats.bytes[HEAP_PINNED] = cursor_u64(in);
    }
    struct gc *gc = current_gc(state, runtime);
    if (!in->failed && ARRAY_PUSH(state->job->tables, &state->stats, stats) && gc && gc->end_ns >= 0 &&
        gc->heap_after == NO_ROW) {
        gc->heap_after = (uint32_t)state->stats.count - 1;
    }
}

static void decode_suspend(struct runtime *runtime, struct suspension *suspension, struct decoded_record *record) {
    uint32_t reason = cursor_u32(&record->payload);
    if (record->payload.failed) {
        return;
    }
    *suspension = (struct suspension){record->event.ns, reason, true};
    if (reason == SUSPEND_FOR_GC) { // also forgets a GC whose restart was lost
        runtime->pausing = 0;
        runtime->is_suspending = true;
        runtime->suspend_begin_ns = runtime->suspend_end_ns = record->event.ns;
    }
}

static void restart(struct collections *state, struct runtime *runtime, struct suspension *suspension,
                    const struct event *event) {
    if (!suspension->is_open) {
        return;
    }
    suspension->is_open = false;
    if (suspension->reason == SUSPEND_FOR_GC && runtime->pausing) {
        add_pause(state, event->process, runtime->pausing, runtime->pausing_since_ns, event->ns);
        runtime->pausing = 0;
    } else {
        bool is_background =
            is_for_gc(suspension) && runtime->background && state->gcs.items[runtime->background - 1].end_ns < 0;
        add_pause(state, event->process, is_background ? runtime->background : 0, suspension->begin_ns, event->ns);
    }
    runtime->is_suspending &= suspension->reason != SUSPEND_FOR_GC;
}

static enum record_outcome decode(struct collections *state, struct decoded_record *record) {
    struct runtime *runtime = &state->runtimes[record->event.process];
    struct suspension *suspension = &state->suspensions[record->event.thread];
    unsigned id = record->identity->id;
    ASSUME(state->gcs.items || !(runtime->newest || runtime->background));
    if (!record->identity->version && (id == GC_START || id == GC_END || id == SUSPEND_BEGIN)) { // .NET 2
        return RECORD_UNKNOWN_VERSION;
    }
    if (id == GC_START) {
        decode_start(state, runtime, record);
    } else if (id == GC_END) {
        decode_end(state, runtime, record);
    } else if (id == HEAP_STATS) {
        decode_stats(state, runtime, record);
    } else if (id == SUSPEND_BEGIN) {
        decode_suspend(runtime, suspension, record);
    } else if (id == RESTART_END) {
        restart(state, runtime, suspension, &record->event);
    } else if (suspension->is_open && suspension->reason == SUSPEND_FOR_GC) {
        runtime->suspend_end_ns = record->event.ns;
    }
    return record->payload.failed ? RECORD_DAMAGED : RECORD_DECODED;
}

static void settle(struct collections *state) {
    for (size_t i = 0; i < state->pauses.count; i++) {
        struct gc_pause *pause = &state->pauses.items[i];
        struct gc *gc = pause->gc == NO_ROW ? NULL : &state->gcs.items[pause->gc];
        if (gc && gc->end_ns >= 0) {
            gc->is_whole = true;
            gc->pause_us += span_us(pause->ns, pause->end_ns);
        } else {
            pause->gc = NO_ROW;
        }
    }
    for (size_t i = 0; i < state->gcs.count; i++) {
        state->gcs.items[i].end_ns = MAX(state->gcs.items[i].end_ns, state->gcs.items[i].ns);
    }
}

static void run(struct decoding *job) {
    struct collections state = {
        .job = job,
        .runtimes = ARENA_NEW(job->scratch, struct runtime, job->trace->processes.count),
        .suspensions = ARENA_NEW(job->scratch, struct suspension, job->trace->threads.count),
    };
    struct decoded_record record;
    while (decoding_next(job, &record)) {
        decoding_count(job, &record, decode(&state, &record));
    }
    settle(&state);
    PUBLISH_INTERVALS(job, gcs, gc_ends, &state.gcs); // already in order, so the pauses' references hold
    PUBLISH_INTERVALS(job, gc_pauses, gc_pause_ends, &state.pauses);
    DECODING_PUBLISH(job, heap_stats, &state.stats);
}

const struct decoder gc_decoder = {wants, run};
