// JIT compilations: from JittingStarted to the load of that method on that thread, or failing that in that process.
#include "base/map.h"
#include "base/text.h"
#include "trace/clr/intervals.h"
#include "trace/core/decoder_list.h"
#include "trace/providers.h"

enum { METHOD_LOAD = 143, JITTING_STARTED = 145 };
enum { FLAG_JITTED = 0x8, TIER_SHIFT = 7, TIER_MASK = 7 };

struct begun {
    int64_t ns;
    uint32_t il_size;
    uint32_t outer; // a static constructor can make a method compile inside its own compilation
};

struct compiling {
    struct decoding *job;
    ARRAY(struct begun) begun;
    struct map open;     // (thread, method id) to its place in `begun`
    struct map starters; // (process, method id) to the thread that began it last
    ARRAY(struct compilation) rows;
};

static bool wants(const struct event_identity *identity) {
    return is_from(identity, &clr_provider) && (identity->id == METHOD_LOAD || identity->id == JITTING_STARTED);
}

static void decode_start(struct compiling *state, struct decoded_record *record) {
    uint64_t method_id = cursor_u64(&record->payload);
    cursor_skip(&record->payload, 12);
    uint32_t il_size = cursor_u32(&record->payload);
    uint32_t outer = map_get(&state->open, record->event.thread, method_id, NO_ROW);
    if (!record->payload.failed &&
        ARRAY_PUSH(state->job->scratch, &state->begun, (struct begun){record->event.ns, il_size, outer})) {
        map_put(state->job->scratch, &state->open, record->event.thread, method_id, (uint32_t)state->begun.count - 1);
        map_put(state->job->scratch, &state->starters, record->event.process, method_id, record->event.thread);
    }
}

static void decode_load(struct compiling *state, struct decoded_record *record, struct text *name) {
    struct cursor *in = &record->payload;
    struct compilation row = {.ns = record->event.ns, .end_ns = record->event.ns, .thread = record->event.thread};
    uint64_t method_id = cursor_u64(in);
    cursor_skip(in, 16);
    row.native_size = cursor_u32(in);
    cursor_skip(in, 4);
    uint32_t flags = cursor_u32(in);
    text_truncate(name, 0);
    text_add_utf16(name, cursor_wide_string(in));
    text_add(name, name->size ? "." : "");
    text_add_utf16(name, cursor_wide_string(in));
    struct bytes signature = cursor_wide_string(in);
    if (in->failed || !(flags & FLAG_JITTED)) {
        return;
    }
    row.name = decoding_text(state->job, text_chars(name));
    row.signature = decoding_utf16(state->job, signature);
    row.tier = flags >> TIER_SHIFT & TIER_MASK;
    uint32_t starter = map_get(&state->open, row.thread, method_id, NO_ROW) != NO_ROW
                           ? row.thread
                           : map_get(&state->starters, record->event.process, method_id, row.thread);
    uint32_t place = map_get(&state->open, starter, method_id, NO_ROW);
    if (place != NO_ROW) {
        row.ns = state->begun.items[place].ns;
        row.il_size = state->begun.items[place].il_size;
        row.has_start = true;
        map_put(state->job->scratch, &state->open, starter, method_id, state->begun.items[place].outer);
    }
    ARRAY_PUSH(state->job->tables, &state->rows, row);
}

static void run(struct decoding *job) {
    struct compiling state = {.job = job};
    struct text name = {.arena = job->scratch};
    struct decoded_record record;
    while (decoding_next(job, &record)) {
        if (record.identity->id == JITTING_STARTED) {
            decode_start(&state, &record);
        } else {
            decode_load(&state, &record, &name);
        }
        decoding_count(job, &record, record.payload.failed ? RECORD_DAMAGED : RECORD_DECODED);
    }
    PUBLISH_INTERVALS(job, compilations, compilation_ends, &state.rows);
}

const struct decoder jit_decoder = {wants, run};
