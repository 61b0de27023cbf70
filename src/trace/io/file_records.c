// File names, file operations and minifilter calls.
#include "trace/io/file_decoding.h"

enum { IRP_PAGING_IO = 0x2, IRP_MJ_CREATE = 0 };

enum record_outcome decode_file_name(struct file_decoding *state, const struct decoded_record *record) {
    if (!version_is_between(record, 2, 3)) {
        return RECORD_UNKNOWN_VERSION;
    }
    struct cursor in = record->payload;
    uint64_t key = cursor_pointer(&in, record->pointer_size);
    struct bytes path = cursor_wide_string(&in);
    if (in.failed) {
        return RECORD_DAMAGED;
    }
    text_id name = decoding_path(state->job, path);
    if (record->identity->id == HOOK_FILE_KEY_DELETED) {
        object_names_release(&state->keys, key, name);
    } else if (record->identity->id == HOOK_FILE_KEY_RUNDOWN) {
        object_names_list(&state->keys, key, name);
    } else {
        object_names_begin(&state->keys, key, name);
    }
    return RECORD_DECODED;
}

// The loader has read the tid. In version 2 it is pointer-sized and follows the IRP; in version 3 it comes later.
static uint64_t read_irp(struct cursor *in, const struct decoded_record *record) {
    uint64_t irp = cursor_pointer(in, record->pointer_size);
    cursor_skip(in, record->identity->version == 2 ? record->pointer_size : 0);
    return irp;
}

static void skip_late_tid(struct cursor *in, const struct decoded_record *record) {
    cursor_skip(in, record->identity->version == 2 ? 0 : sizeof(uint32_t));
}

// IRPs are reused at once, so a new operation replaces one that was never answered.
static void begin_operation(struct file_decoding *state, const struct decoded_record *record, uint64_t irp,
                            struct file_op op) {
    op.ns = op.end_ns = record->event.ns;
    op.thread = record->event.thread;
    op.process = record->event.process;
    op.stack = record->event.stack;
    if (ARRAY_PUSH(state->job->tables, &state->file_ops, op)) {
        map_put(state->job->scratch, &state->pending_ops, irp, 0, (uint32_t)state->file_ops.count - 1);
    }
}

enum record_outcome decode_file_open(struct file_decoding *state, const struct decoded_record *record) {
    if (!version_is_between(record, 2, 3)) {
        return RECORD_UNKNOWN_VERSION;
    }
    struct cursor in = record->payload;
    uint64_t irp = read_irp(&in, record);
    uint64_t object = cursor_pointer(&in, record->pointer_size);
    skip_late_tid(&in, record);
    cursor_skip(&in, 3 * sizeof(uint32_t)); // options, attributes, share mode
    struct bytes path = cursor_wide_string(&in);
    if (in.failed) {
        return RECORD_DAMAGED;
    }
    text_id name = decoding_path(state->job, path);
    map_put(state->job->scratch, &state->open_paths, object, 0, name);
    uint32_t early_clue = map_get(&state->early_opens, irp, object, NO_ROW);
    if (early_clue < state->clues.count) {
        state->clues.items[early_clue].open_path = name;
        map_remove(&state->early_opens, irp, object);
    }
    begin_operation(state, record, irp,
                    (struct file_op){.operation = FILE_OP_OPEN, .file = file_clue_add(state, 0, object)});
    return RECORD_DECODED;
}

static enum file_operation operation_of(uint16_t hook) {
    static const uint8_t operations[] = {
        [HOOK_FILE_CLEANUP - HOOK_FILE_OPEN] = FILE_OP_CLEANUP,
        [HOOK_FILE_CLOSE - HOOK_FILE_OPEN] = FILE_OP_CLOSE,
        [HOOK_FILE_READ - HOOK_FILE_OPEN] = FILE_OP_READ,
        [HOOK_FILE_WRITE - HOOK_FILE_OPEN] = FILE_OP_WRITE,
        [HOOK_FILE_SET_INFO - HOOK_FILE_OPEN] = FILE_OP_SET_INFO,
        [HOOK_FILE_DELETE - HOOK_FILE_OPEN] = FILE_OP_DELETE,
        [HOOK_FILE_RENAME - HOOK_FILE_OPEN] = FILE_OP_RENAME,
        [HOOK_FILE_LIST - HOOK_FILE_OPEN] = FILE_OP_LIST,
        [HOOK_FILE_FLUSH - HOOK_FILE_OPEN] = FILE_OP_FLUSH,
        [HOOK_FILE_QUERY_INFO - HOOK_FILE_OPEN] = FILE_OP_QUERY_INFO,
        [HOOK_FILE_CONTROL - HOOK_FILE_OPEN] = FILE_OP_CONTROL,
        [HOOK_FILE_WATCH - HOOK_FILE_OPEN] = FILE_OP_WATCH,
        [HOOK_FILE_DELETE_PATH - HOOK_FILE_OPEN] = FILE_OP_DELETE,
        [HOOK_FILE_RENAME_PATH - HOOK_FILE_OPEN] = FILE_OP_RENAME,
    };
    return operations[hook - HOOK_FILE_OPEN];
}

// Reads what follows the key.
static void read_operation_details(struct cursor *in, const struct decoded_record *record, struct file_op *op) {
    switch (op->operation) {
    case FILE_OP_READ:
    case FILE_OP_WRITE:
        skip_late_tid(in, record);
        op->bytes = cursor_u32(in);
        op->is_paging = cursor_u32(in) & IRP_PAGING_IO;
        break;
    case FILE_OP_CLEANUP:
    case FILE_OP_CLOSE:
    case FILE_OP_FLUSH:
        skip_late_tid(in, record);
        break;
    case FILE_OP_LIST:
    case FILE_OP_WATCH:
        skip_late_tid(in, record);
        cursor_skip(in, 3 * sizeof(uint32_t)); // length, info class, index
        break;
    default:
        cursor_skip(in, record->pointer_size); // extra information
        skip_late_tid(in, record);
        cursor_skip(in, sizeof(uint32_t)); // info class
        break;
    }
}

// A deletion or a rename can be logged twice under one IRP, with and without its path.
static bool repeats_pending_operation(const struct file_decoding *state, uint64_t irp, const struct file_op *op,
                                      uint32_t thread) {
    if (op->operation != FILE_OP_DELETE && op->operation != FILE_OP_RENAME) {
        return false;
    }
    uint32_t row = map_get(&state->pending_ops, irp, 0, NO_ROW);
    return row != NO_ROW && state->file_ops.items[row].operation == op->operation &&
           state->file_ops.items[row].thread == thread;
}

enum record_outcome decode_file_operation(struct file_decoding *state, const struct decoded_record *record) {
    if (!version_is_between(record, 2, 3)) {
        return RECORD_UNKNOWN_VERSION;
    }
    struct cursor in = record->payload;
    struct file_op op = {.operation = operation_of(record->identity->id)};
    op.offset = file_op_moves_bytes(&op) ? cursor_u64(&in) : 0;
    uint64_t irp = read_irp(&in, record);
    uint64_t object = cursor_pointer(&in, record->pointer_size);
    uint64_t key = cursor_pointer(&in, record->pointer_size);
    read_operation_details(&in, record, &op);
    if (in.failed) {
        return RECORD_DAMAGED;
    }
    if (record->identity->id >= HOOK_FILE_DELETE_PATH &&
        repeats_pending_operation(state, irp, &op, record->event.thread)) {
        return RECORD_DECODED;
    }
    op.file = file_clue_add(state, key, object);
    begin_operation(state, record, irp, op);
    if (op.operation == FILE_OP_CLOSE) {
        map_remove(&state->open_paths, object, 0);
    }
    return RECORD_DECODED;
}

enum record_outcome decode_file_operation_end(struct file_decoding *state, const struct decoded_record *record) {
    if (!version_is_between(record, 2, 3)) {
        return RECORD_UNKNOWN_VERSION;
    }
    struct cursor in = record->payload;
    uint64_t irp = cursor_pointer(&in, record->pointer_size);
    cursor_skip(&in, record->pointer_size); // result
    uint32_t status = cursor_u32(&in);
    if (in.failed) {
        return RECORD_DAMAGED;
    }
    uint32_t row = map_get(&state->pending_ops, irp, 0, NO_ROW);
    if (row != NO_ROW) {
        struct file_op *op = &state->file_ops.items[row];
        op->end_ns = MAX(op->ns, record->event.ns);
        op->status = status;
        op->has_end = true;
        map_remove(&state->pending_ops, irp, 0);
        if (op->operation != FILE_OP_WATCH) {
            state->reach.file_op_ns = MAX(state->reach.file_op_ns, op->end_ns - op->ns);
        }
    }
    return RECORD_DECODED;
}

// A filter may see an open before the open is logged. The object then still has the name of its previous use.
static uint32_t clue_before_open(struct file_decoding *state, uint64_t irp, uint64_t object) {
    uint32_t row = map_get(&state->pending_ops, irp, 0, NO_ROW);
    if (row != NO_ROW && state->file_ops.items[row].operation == FILE_OP_OPEN) {
        return file_clue_add(state, 0, object);
    }
    uint32_t clue = map_get(&state->early_opens, irp, object, NO_ROW);
    if (clue == NO_ROW) {
        map_remove(&state->open_paths, object, 0);
        clue = file_clue_add(state, 0, object);
        map_put(state->job->scratch, &state->early_opens, irp, object, clue);
    }
    return clue;
}

enum record_outcome decode_filter_call(struct file_decoding *state, const struct decoded_record *record) {
    if (!version_is_between(record, 3, 3)) {
        return RECORD_UNKNOWN_VERSION;
    }
    struct cursor in = record->payload;
    uint64_t start_ticks = cursor_u64(&in);
    uint64_t routine = cursor_pointer(&in, record->pointer_size);
    uint64_t object = cursor_pointer(&in, record->pointer_size);
    uint64_t key = cursor_pointer(&in, record->pointer_size);
    uint64_t irp = cursor_pointer(&in, record->pointer_size);
    cursor_skip(&in, record->pointer_size); // callback data
    uint8_t major_function = (uint8_t)cursor_u32(&in);
    if (in.failed) {
        return RECORD_DAMAGED;
    }
    const struct event *event = &record->event;
    bool is_post_operation = record->identity->id == HOOK_FILTER_POST_OPERATION_END;
    struct filter_call call = {
        .ns = event->ns,
        .start_ns = payload_start_ns(state->job, record, start_ticks),
        .thread = event->thread,
        .process = event->process,
        .stack = event->stack,
        .file = major_function == IRP_MJ_CREATE && !is_post_operation ? clue_before_open(state, irp, object)
                                                                      : file_clue_add(state, key, object),
        .module = trace_code_at(state->job->trace, 0, routine, event->ns).module,
        .major_function = major_function,
        .is_post_operation = is_post_operation,
    };
    state->reach.filter_call_ns = MAX(state->reach.filter_call_ns, call.ns - call.start_ns);
    ARRAY_PUSH(state->job->tables, &state->filter_calls, call);
    return RECORD_DECODED;
}
