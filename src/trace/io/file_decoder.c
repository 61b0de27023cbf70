// Sends each record to its decoder, and names the files at the end.
#include "trace/io/file_decoding.h"

typedef enum record_outcome file_record_decoder(struct file_decoding *state, const struct decoded_record *record);

static file_record_decoder *decoder_of(uint16_t hook) {
    switch (hook) {
    case HOOK_DISK_READ:
    case HOOK_DISK_WRITE:
    case HOOK_DISK_FLUSH:
        return decode_disk_completion;
    case HOOK_DISK_READ_ISSUED:
    case HOOK_DISK_WRITE_ISSUED:
    case HOOK_DISK_FLUSH_ISSUED:
        return decode_disk_issue;
    case HOOK_HARD_FAULT:
        return decode_hard_fault;
    case HOOK_FILE_NAME:
    case HOOK_FILE_KEY_CREATED:
    case HOOK_FILE_KEY_DELETED:
    case HOOK_FILE_KEY_RUNDOWN:
        return decode_file_name;
    case HOOK_FILE_OPEN:
        return decode_file_open;
    case HOOK_FILE_OPERATION_END:
        return decode_file_operation_end;
    case HOOK_FILE_DELETE_PATH:
    case HOOK_FILE_RENAME_PATH:
        return decode_file_operation;
    case HOOK_FILTER_PRE_OPERATION_END:
    case HOOK_FILTER_POST_OPERATION_END:
        return decode_filter_call;
    default:
        return hook >= HOOK_FILE_CLEANUP && hook <= HOOK_FILE_WATCH ? decode_file_operation : NULL;
    }
}

static bool wants(const struct event_identity *identity) {
    return identity->format == FORMAT_KERNEL && decoder_of(identity->id);
}

static enum record_outcome decode(void *state, const struct decoded_record *record) {
    file_record_decoder *decoder = decoder_of(record->identity->id);
    return decoder ? decoder(state, record) : RECORD_UNKNOWN_VERSION;
}

uint32_t file_clue_add(struct file_decoding *state, uint64_t key, uint64_t object) {
    // A key and an object are different allocations, so an object can stand in for a key that is missing.
    struct file_clue clue = {
        .tenancy = object_names_tenancy(&state->keys, key ? key : object),
        .open_path = object ? map_get(&state->open_paths, object, 0, 0) : 0,
    };
    ARRAY_PUSH(state->job->scratch, &state->clues, clue);
    return (uint32_t)state->clues.count - 1;
}

static uint32_t row_of_tenancy(struct object_names *keys, const struct tenancy *tenancy) {
    return object_names_row(keys, tenancy->name ? tenancy->name : object_names_placeholder(keys, tenancy->address),
                            tenancy->name != 0);
}

// The row in `file_paths` of each clue. Keys go first: they are spelled as on disk, and opens as a program typed them.
static uint32_t *resolve_clues(struct file_decoding *state) {
    struct object_names *keys = &state->keys;
    uint32_t *files = ARENA_NEW(state->job->scratch, uint32_t, state->clues.count);
    uint32_t *known = ARENA_NEW(state->job->scratch, uint32_t, keys->tenancies.count); // the row plus 1
    if (!files || !known) {
        return NULL;
    }
    for (size_t i = 0; i < state->clues.count; i++) {
        struct file_clue clue = state->clues.items[i];
        const struct tenancy *tenancy = &keys->tenancies.items[clue.tenancy];
        bool goes_by_key = tenancy->name || !clue.open_path;
        if (goes_by_key && !known[clue.tenancy]) {
            known[clue.tenancy] = row_of_tenancy(keys, tenancy) + 1;
        }
        files[i] = goes_by_key ? known[clue.tenancy] - 1 : NO_ROW;
    }
    for (size_t i = 0; i < state->clues.count; i++) {
        if (files[i] == NO_ROW) {
            files[i] = object_names_row(keys, state->clues.items[i].open_path, true);
        }
    }
    return files;
}

static void name_files(struct file_decoding *state, const uint32_t *files) {
    for (size_t i = 0; i < state->file_ops.count; i++) {
        state->file_ops.items[i].file = files[state->file_ops.items[i].file];
    }
    for (size_t i = 0; i < state->filter_calls.count; i++) {
        state->filter_calls.items[i].file = files[state->filter_calls.items[i].file];
    }
    for (size_t i = 0; i < state->disk_ops.count; i++) {
        struct disk_op *op = &state->disk_ops.items[i];
        op->file = op->operation == DISK_OP_FLUSH ? NO_ROW : files[op->file];
    }
    for (size_t i = 0; i < state->hard_faults.count; i++) {
        state->hard_faults.items[i].file = files[state->hard_faults.items[i].file];
    }
}

static void run(struct decoding *job) {
    struct file_decoding state = {.job = job};
    if (!object_names_init(&state.keys, job)) {
        return;
    }
    decode_each(job, &state, decode);
    const uint32_t *files = job->scratch->failed ? NULL : resolve_clues(&state);
    ARRAY(struct file_reach) reach = {0};
    if (!files || !ARRAY_PUSH(job->tables, &reach, state.reach)) {
        return;
    }
    name_files(&state, files);
    DECODING_PUBLISH(job, file_paths, &state.keys.paths);
    DECODING_PUBLISH(job, file_ops, &state.file_ops);
    DECODING_PUBLISH(job, filter_calls, &state.filter_calls);
    DECODING_PUBLISH(job, disk_ops, &state.disk_ops);
    DECODING_PUBLISH(job, hard_faults, &state.hard_faults);
    DECODING_PUBLISH(job, file_reach, &reach);
}

const struct decoder file_decoder = {wants, run};
