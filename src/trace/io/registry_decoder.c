// Registry operations. The kernel knows a key by the address of its control block, which other records name.
#include "trace/io/object_names.h"
#include "trace/io/payload.h"

enum { GROUP_REGISTRY = 0x0900, BLOCK_CREATED = 22, BLOCK_DELETED, BLOCK_LISTED_AT_START, BLOCK_LISTED_AT_END };

struct registry_decoding {
    struct decoding *job;
    struct object_names blocks;
    // Until the keys are named, `key` is the block's tenancy and `value` is whatever name the record held.
    ARRAY(struct registry_op) ops;
    struct string_pool raw_names; // most names repeat, so each is converted once
    ARRAY(text_id) names;         // of raw name n + 1
};

static text_id store_name(struct registry_decoding *state, struct bytes utf16) {
    uint32_t number = string_pool_add(&state->raw_names, utf16.data, utf16.size);
    if (number > state->names.count) {
        text_id name = decoding_utf16(state->job, utf16);
        ARRAY_PUSH(state->job->scratch, &state->names, name);
    }
    return number && number <= state->names.count ? state->names.items[number - 1] : 0;
}

static enum record_outcome decode(void *context, const struct decoded_record *record) {
    struct registry_decoding *state = context;
    if (!version_is_between(record, 1, 2)) {
        return RECORD_UNKNOWN_VERSION;
    }
    const struct event *event = &record->event;
    struct registry_op op = {
        .ns = event->ns, .thread = event->thread, .process = event->process, .stack = event->stack};
    struct cursor in = record->payload;
    uint64_t block;
    if (record->identity->version == 1) {
        op.status = (uint32_t)cursor_pointer(&in, record->pointer_size);
        block = cursor_pointer(&in, record->pointer_size);
        op.start_ns = payload_start_before(state->job, record, cursor_u64(&in));
        cursor_skip(&in, sizeof(uint32_t)); // index
    } else {
        op.start_ns = payload_start_ns(state->job, record, cursor_u64(&in));
        op.status = cursor_u32(&in);
        cursor_skip(&in, sizeof(uint32_t));
        block = cursor_pointer(&in, record->pointer_size);
    }
    struct bytes raw_name = cursor_wide_string(&in);
    if (in.failed) {
        return RECORD_DAMAGED;
    }
    text_id name = store_name(state, raw_name);
    op.operation = (uint8_t)record->identity->id;
    if (op.operation == BLOCK_CREATED) {
        object_names_begin(&state->blocks, block, name);
    } else if (op.operation == BLOCK_DELETED) {
        object_names_release(&state->blocks, block, name);
    } else if (op.operation == BLOCK_LISTED_AT_START || op.operation == BLOCK_LISTED_AT_END) {
        object_names_list(&state->blocks, block, name);
    } else {
        op.key = block ? object_names_tenancy(&state->blocks, block) : 0;
        op.value = name;
        ARRAY_PUSH(state->job->tables, &state->ops, op);
    }
    return RECORD_DECODED;
}

// `subkey` is relative to the block, or the whole path if there is no block.
static uint32_t key_row(struct registry_decoding *state, struct text *path, uint32_t tenancy, text_id subkey) {
    struct tenancy block = state->blocks.tenancies.items[tenancy];
    if (!tenancy && subkey) {
        return object_names_row(&state->blocks, subkey, true);
    }
    text_id name = block.name ? block.name : object_names_placeholder(&state->blocks, block.address);
    if (subkey) {
        text_truncate(path, 0);
        text_add(path, decoding_stored_text(state->job, name));
        const char *rest = decoding_stored_text(state->job, subkey);
        text_format(path, "%s%s", rest[0] == '\\' ? "" : "\\", rest);
        name = decoding_text(state->job, text_chars(path));
    }
    return object_names_row(&state->blocks, name, block.name != 0);
}

static void name_keys(struct registry_decoding *state) {
    struct text path = {.arena = state->job->scratch};
    struct map known = {0}; // (tenancy, subkey) -> row
    for (size_t i = 0; i < state->ops.count; i++) {
        struct registry_op *op = &state->ops.items[i];
        bool names_subkey = op->operation == REGISTRY_CREATE || op->operation == REGISTRY_OPEN;
        text_id subkey = names_subkey ? op->value : 0;
        uint32_t row = map_get(&known, op->key, subkey, NO_ROW);
        if (row == NO_ROW) {
            row = key_row(state, &path, op->key, subkey);
            map_put(state->job->scratch, &known, op->key, subkey, row);
        }
        op->key = row;
        op->value = names_subkey ? 0 : op->value;
    }
}

static bool wants(const struct event_identity *identity) {
    return is_kernel_hook(identity, GROUP_REGISTRY + REGISTRY_CREATE, GROUP_REGISTRY + REGISTRY_QUERY_SECURITY);
}

static void run(struct decoding *job) {
    struct registry_decoding state = {.job = job, .raw_names.arena = job->scratch};
    if (!object_names_init(&state.blocks, job)) {
        return;
    }
    decode_each(job, &state, decode);
    name_keys(&state);
    DECODING_PUBLISH(job, registry_keys, &state.blocks.paths);
    DECODING_PUBLISH(job, registry_ops, &state.ops);
}

const struct decoder registry_decoder = {wants, run};
