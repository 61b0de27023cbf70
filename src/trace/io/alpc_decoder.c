#include "base/map.h"
#include "trace/io/payload.h"

enum { HOOK_ALPC_SEND = 0x1A21, HOOK_ALPC_RECEIVE };

struct alpc_decoding {
    struct decoding *job;
    ARRAY(struct alpc_message) messages;
    struct map in_flight; // message id -> its latest send. A reply uses the id again
};

static enum record_outcome decode(void *context, const struct decoded_record *record) {
    struct alpc_decoding *state = context;
    if (!version_is_between(record, 2, 2)) {
        return RECORD_UNKNOWN_VERSION;
    }
    struct cursor in = record->payload;
    uint32_t id = cursor_u32(&in);
    if (in.failed) {
        return RECORD_DAMAGED;
    }
    const struct event *event = &record->event;
    bool is_send = record->identity->id == HOOK_ALPC_SEND;
    struct alpc_message message = {
        .ns = event->ns,
        .thread = event->thread,
        .process = event->process,
        .stack = event->stack,
        .message_id = id,
        .peer = is_send ? NO_ROW : map_get(&state->in_flight, id, 0, NO_ROW),
        .is_send = is_send,
    };
    uint32_t row = (uint32_t)state->messages.count;
    if (!ARRAY_PUSH(state->job->tables, &state->messages, message)) {
        return RECORD_DECODED;
    }
    if (is_send) {
        map_put(state->job->scratch, &state->in_flight, id, 0, row);
    } else if (message.peer != NO_ROW) {
        state->messages.items[message.peer].peer = row;
        map_remove(&state->in_flight, id, 0);
    }
    return RECORD_DECODED;
}

static bool wants(const struct event_identity *identity) {
    return is_kernel_hook(identity, HOOK_ALPC_SEND, HOOK_ALPC_RECEIVE);
}

static void run(struct decoding *job) {
    struct alpc_decoding state = {.job = job};
    decode_each(job, &state, decode);
    DECODING_PUBLISH(job, alpc_messages, &state.messages);
}

const struct decoder alpc_decoder = {wants, run};
