#include "trace/core/merge.h"

#include "base/prefetch.h"

enum { MAX_EVENTS = INT32_MAX - 1 };

static bool comes_before(const struct merge_run *a, const struct merge_run *b) {
    return (a->ns < b->ns) | ((a->ns == b->ns) & (a->rank < b->rank));
}

void merge_admit(struct merge *merge, struct scanned_buffer *buffer) {
    if (!buffer->records.count) {
        ARRAY_PUSH(merge->arena, &merge->finished, buffer);
        return;
    }
    scan_take_parts(buffer);
    struct merge_run run = {buffer->records.items->ns, buffer->row, buffer->records.items, buffer};
    merge->met_earlier_record |= merge->loader->events.count && run.ns <= merge->merged_ns;
    if (!ARRAY_PUSH(merge->arena, &merge->heap, run)) {
        return;
    }
    size_t at = merge->heap.count - 1;
    for (; at && comes_before(&run, &merge->heap.items[(at - 1) / 2]); at = (at - 1) / 2) {
        merge->heap.items[at] = merge->heap.items[(at - 1) / 2];
    }
    merge->heap.items[at] = run;
}

static void replace_first(struct merge *merge, struct merge_run run) {
    struct merge_run *heap = merge->heap.items;
    size_t at = 0;
    for (size_t child = 1; child < merge->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < merge->heap.count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &run)) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = run;
}

static bool add_event(struct merge *merge, const struct scanned_buffer *buffer, const struct scanned_record *record) {
    struct loader *loader = merge->loader;
    const struct scanned_kind *kind = &buffer->kinds.items[record->kind];
    uint32_t row = (uint32_t)loader->events.count;
    if (row == MAX_EVENTS) {
        return FAIL(&merge->error, ERROR_CODE_TOO_LARGE, "Record a shorter trace.",
                    "The trace has more than %d events, which is the limit.", MAX_EVENTS);
    }
    bool added = ARRAY_PUSH(&loader->trace->arena, &loader->events,
                            (struct event){.ns = record->ns,
                                           .kind = kind->row - 1,
                                           .thread = record->tid,
                                           .process = record->pid,
                                           .stack = record->parts[PART_OWN],
                                           .buffer = buffer->row,
                                           .offset = record->offset});
    for (uint32_t decoders = kind->decoders; decoders && added; decoders &= decoders - 1) {
        added = payload_queue_put(&loader->decoders[__builtin_ctz(decoders)].queue, row,
                                  buffer->payloads.items + record->payload_at, record->payload_size);
    }
    return added || fail_out_of_memory(&merge->error);
}

void merge_until(struct merge *merge, int64_t horizon_ns) {
    while (merge->heap.count && merge->heap.items[0].ns < horizon_ns && !merge->arena->failed) {
        struct merge_run run = merge->heap.items[0];
        prefetch(run.next + 3);
        if (run.next->role < ROLE_STACK && !add_event(merge, run.buffer, run.next)) {
            return;
        }
        stack_joiner_add(&merge->loader->joiner, run.buffer, run.next);
        merge->merged_ns = run.ns;
        if (++run.next < run.buffer->records.items + run.buffer->records.count) {
            run.ns = run.next->ns;
            if (run.next->payload_size) {
                prefetch(run.buffer->payloads.items + run.next->payload_at + run.next->payload_size);
            }
        } else {
            ARRAY_PUSH(merge->arena, &merge->finished, run.buffer);
            run = merge->heap.items[--merge->heap.count];
        }
        replace_first(merge, run);
    }
    if (merge->arena->failed) {
        error_set_out_of_memory(&merge->error);
    }
}
