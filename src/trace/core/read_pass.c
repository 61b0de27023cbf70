#include "trace/core/read_pass.h"

#include "base/sort.h"
#include "trace/core/merge.h"

// Three batches are under way in each round: one is scanned, the one before is interned, the one before that merged.
enum { STAGES = 3, BATCH_BYTES_PER_THREAD = 1 << 20, MOST_BATCH_BYTES = 16 << 20, MOST_BATCH_BUFFERS = 256 };

enum { RECENT_MENTIONS = 8192 };

struct batch {
    struct scanned_buffers buffers;
    int64_t horizon_ns; // no later batch starts before this
};

struct pass {
    struct loader *loader;
    struct arena arena; // the coordinator's and the tally task's, which never run together
    bool hold_everything;
    uint32_t *order; // of the buffers, by first record
    size_t taken;
    uint64_t bytes_taken;
    struct batch batches[STAGES];
    struct batch *to_scan, *to_intern, *to_merge;
    ARRAY(uint8_t) rooms[2];
    struct scanned_buffers all;
    struct merge merge;
    struct string_pool kind_keys;
    ARRAY(struct event_kind) kinds;
    struct map mentioned;
    ARRAY(uint64_t) mentions;
    uint32_t recent_mentions[RECENT_MENTIONS]; // places in `mentions`, plus 1
};

static struct event_kind *trace_kind_of(struct pass *pass, struct scanned_buffer *buffer, uint32_t number) {
    struct scanned_kind *kind = &buffer->kinds.items[number];
    if (!kind->row) {
        struct cursor key = cursor_over(string_pool_text(&buffer->kind_keys, number + 1),
                                        string_pool_size(&buffer->kind_keys, number + 1));
        kind->row = string_pool_add(&pass->kind_keys, key.bytes, key.size);
        if (kind->row > pass->kinds.count) {
            struct kind_key head;
            memcpy(&head, key.bytes, sizeof head);
            cursor_skip(&key, sizeof head);
            struct bytes schema = cursor_bytes(&key, head.schema_size);
            struct bytes traits = cursor_bytes(&key, cursor_left(&key));
            struct event_kind added = {.identity = head.identity, .first_ns = TIME_LIMIT_NS};
            added.schema = loader_add_text(pass->loader, 0, schema.data, schema.size);
            added.traits = loader_add_text(pass->loader, 0, traits.data, traits.size);
            ARRAY_PUSH(&pass->arena, &pass->kinds, added);
        }
    }
    return pass->arena.failed ? NULL : &pass->kinds.items[kind->row - 1];
}

static void add_mention(struct pass *pass, uint64_t mention) {
    uint32_t *recent = &pass->recent_mentions[(mention / 4 + (mention >> 20)) % RECENT_MENTIONS]; // ids come in fours
    if (*recent && pass->mentions.items[*recent - 1] == mention) {
        return;
    }
    uint32_t *place = map_insert(&pass->arena, &pass->mentioned, mention, 0);
    if (place && !*place && ARRAY_PUSH(&pass->arena, &pass->mentions, mention)) {
        *place = (uint32_t)pass->mentions.count;
    }
    *recent = place ? *place : 0;
}

static void tally(struct pass *pass, struct scanned_buffer *buffer) {
    struct trace *trace = pass->loader->trace;
    for (size_t i = 0; i < buffer->kinds_seen.count; i++) {
        const struct scanned_kind *seen = &buffer->kinds.items[buffer->kinds_seen.items[i]];
        struct event_kind *kind = trace_kind_of(pass, buffer, buffer->kinds_seen.items[i]);
        if (!kind) {
            return;
        }
        kind->count += seen->count;
        kind->damaged += seen->damaged;
        kind->first_ns = MIN(kind->first_ns, seen->first_ns);
        kind->last_ns = MAX(kind->last_ns, seen->last_ns);
        trace->facts.record_count += seen->count;
    }
    for (size_t i = 0; i < buffer->mentions.count; i++) {
        add_mention(pass, buffer->mentions.items[i]);
    }
    trace->health.records_out_of_order += buffer->out_of_order;
    trace->health.unread_bytes += buffer->unread_bytes;
    trace->health.damaged_buffers += buffer->unread_bytes && !buffer->found->is_cut;
}

// The longest tasks come first, so that the short ones fill the gaps.
enum { TASK_MERGE, TASK_FIRST_SHARD, TASK_TALLY = TASK_FIRST_SHARD + PART_SHARDS, TASK_FIRST_SCAN };

static void run_task(void *context, size_t task) {
    struct pass *pass = context;
    struct loader *loader = pass->loader;
    if (task >= TASK_FIRST_SCAN) {
        struct scanned_buffer *buffer = pass->to_scan->buffers.items[task - TASK_FIRST_SCAN];
        uint16_t file = buffer->found->place.file;
        scan_buffer(buffer, &(struct scan_input){&loader->request->files[file], &loader->headers[file].clock,
                                                 loader->kernel_floor});
        return;
    }
    const struct scanned_buffers *buffers = task == TASK_MERGE ? &pass->to_merge->buffers : &pass->to_intern->buffers;
    for (size_t i = 0; i < buffers->count; i++) {
        if (task == TASK_MERGE) {
            merge_admit(&pass->merge, buffers->items[i]);
        } else if (task == TASK_TALLY) {
            tally(pass, buffers->items[i]);
        } else {
            unsigned shard = (unsigned)(task - TASK_FIRST_SHARD);
            part_table_intern(&loader->parts, shard, &buffers->items[i]->requests[shard]);
        }
    }
    if (task == TASK_MERGE && buffers->count && !pass->merge.met_earlier_record) {
        merge_until(&pass->merge, pass->to_merge->horizon_ns);
    }
}

static struct scanned_buffer *spare_buffer(struct pass *pass) {
    if (pass->merge.finished.count) {
        return pass->merge.finished.items[--pass->merge.finished.count];
    }
    struct scanned_buffer *buffer = ARENA_NEW(&pass->arena, struct scanned_buffer, 1);
    return buffer && ARRAY_PUSH(&pass->arena, &pass->all, buffer) ? buffer : NULL;
}

static bool fill_batch(struct pass *pass, size_t round) {
    const struct found_buffers *found = &pass->loader->buffers;
    struct batch *batch = pass->to_scan;
    size_t wanted = MIN((size_t)MAX(pass->loader->request->threads, 1) * BATCH_BYTES_PER_THREAD, MOST_BATCH_BYTES);
    size_t room = 0;
    batch->buffers.count = 0;
    for (; pass->taken < found->count && room < wanted && batch->buffers.count < MOST_BATCH_BUFFERS; pass->taken++) {
        struct scanned_buffer *buffer = spare_buffer(pass);
        if (!buffer || !ARRAY_PUSH(&pass->arena, &batch->buffers, buffer)) {
            return false;
        }
        buffer->row = pass->order[pass->taken];
        buffer->found = &found->items[buffer->row];
        room += buffer_room(&buffer->found->place);
        pass->bytes_taken += buffer->found->place.stored_size;
    }
    batch->horizon_ns = TIME_LIMIT_NS;
    if (pass->taken < found->count) {
        batch->horizon_ns = pass->hold_everything ? 0 : found->items[pass->order[pass->taken]].first_ns;
    }
    if (!ARRAY_RESERVE(&pass->arena, &pass->rooms[round % 2], room)) {
        return false;
    }
    uint8_t *next = pass->rooms[round % 2].items;
    for (size_t i = 0; i < batch->buffers.count; i++) {
        batch->buffers.items[i]->room = next;
        next += buffer_room(&batch->buffers.items[i]->found->place);
    }
    return true;
}

static bool check_round(const struct pass *pass, struct error *err) {
    const struct error *first = &pass->merge.error;
    for (size_t i = 0; i < pass->to_scan->buffers.count && !first->code; i++) {
        first = &pass->to_scan->buffers.items[i]->error;
    }
    if (first->code) {
        *err = *first;
        return false;
    }
    bool failed = pass->arena.failed || pass->merge.arena->failed;
    for (size_t shard = 0; shard < PART_SHARDS; shard++) {
        failed |= pass->loader->parts.shards[shard].arena.failed;
    }
    return !failed || fail_out_of_memory(err);
}

static int compare_first_records(const void *a, const void *b, const void *context) {
    const struct found_buffer *buffers = context;
    return COMPARE(buffers[*(const uint32_t *)a].first_ns, buffers[*(const uint32_t *)b].first_ns);
}

static bool order_buffers(struct pass *pass) {
    const struct found_buffers *found = &pass->loader->buffers;
    pass->order = ARENA_NEW(&pass->arena, uint32_t, found->count);
    for (size_t i = 0; pass->order && i < found->count; i++) {
        pass->order[i] = (uint32_t)i;
    }
    return pass->order && sort_stable(&pass->arena, pass->order, found->count, sizeof *pass->order,
                                      compare_first_records, found->items);
}

static bool run_rounds(struct pass *pass, struct error *err) {
    struct loader *loader = pass->loader;
    uint64_t total = loader->trace->facts.size_bytes;
    if (!order_buffers(pass)) {
        return fail_out_of_memory(err);
    }
    for (size_t round = 0; !pass->merge.met_earlier_record; round++) {
        pass->to_scan = &pass->batches[(round + 2) % STAGES];
        pass->to_intern = &pass->batches[(round + 1) % STAGES];
        pass->to_merge = &pass->batches[round % STAGES];
        if (!progress_step(loader->request->progress, "reading", pass->bytes_taken, total, err)) {
            return false;
        }
        if (!fill_batch(pass, round)) {
            return fail_out_of_memory(err);
        }
        if (!pass->to_scan->buffers.count && !pass->to_intern->buffers.count && !pass->to_merge->buffers.count) {
            break;
        }
        crew_run(loader->crew, TASK_FIRST_SCAN + pass->to_scan->buffers.count, run_task, pass);
        if (!check_round(pass, err)) {
            return false;
        }
    }
    return true;
}

static bool keep_results(struct pass *pass) {
    struct loader *loader = pass->loader;
    for (size_t i = 0; i < pass->kinds.count; i++) {
        ARRAY_PUSH(&loader->trace->arena, &loader->kinds, pass->kinds.items[i]);
    }
    for (size_t i = 0; i < pass->mentions.count; i++) {
        ARRAY_PUSH(&loader->scratch, &loader->mentions, pass->mentions.items[i]);
    }
    stack_joiner_finish(&loader->joiner);
    part_table_seal(&loader->parts);
    return !loader->trace->arena.failed && !loader->scratch.failed;
}

enum read_result read_records(struct loader *loader, bool hold_everything, struct error *err) {
    struct pass pass = {.loader = loader, .hold_everything = hold_everything, .merge = {loader, &loader->scratch}};
    pass.kind_keys.arena = &pass.arena;
    loader->joiner =
        (struct stack_joiner){&loader->scratch, &loader->events, loader->buffers.items, &loader->trace->health};
    enum read_result result = READ_FAILED;
    if (run_rounds(&pass, err) && (keep_results(&pass) || fail_out_of_memory(err))) {
        result = pass.merge.met_earlier_record ? READ_OUT_OF_ORDER : READ_DONE;
    }
    for (size_t i = 0; i < pass.all.count; i++) {
        arena_deinit(&pass.all.items[i]->arena);
    }
    arena_deinit(&pass.arena);
    return result;
}
