// Pairs heap allocations with what ended them.
#include "base/map.h"
#include "trace/io/payload.h"

enum { HOOK_HEAP_ALLOCATE = 0x1021, HOOK_HEAP_REALLOCATE, HOOK_HEAP_DESTROY, HOOK_HEAP_FREE };

struct heap_decoding {
    struct decoding *job;
    ARRAY(struct heap_block) blocks;
    ARRAY(struct heap_free) frees;
    struct map heaps;              // (process, handle) -> heap
    ARRAY(uint32_t) newest_blocks; // of each heap, or NO_ROW
    ARRAY(uint32_t) older_blocks;  // for each block, the previous one of its heap
    struct map live;               // (heap, address) -> block
};

// NO_ROW when memory runs out.
static uint32_t find_heap(struct heap_decoding *state, uint32_t process, uint64_t handle) {
    uint32_t heap = map_get(&state->heaps, process, handle, NO_ROW);
    if (heap == NO_ROW && ARRAY_PUSH(state->job->scratch, &state->newest_blocks, NO_ROW)) {
        heap = (uint32_t)state->newest_blocks.count - 1;
        map_put(state->job->scratch, &state->heaps, process, handle, heap);
    }
    return heap;
}

static void end_block(struct heap_decoding *state, const struct event *event, uint32_t heap, uint64_t address,
                      enum heap_release cause) {
    uint32_t block = map_get(&state->live, heap, address, NO_ROW);
    if (block != NO_ROW) {
        state->blocks.items[block].freed_ns = event->ns;
        map_remove(&state->live, heap, address);
    } else if (cause == HEAP_ADDRESS_REUSED || !address) {
        return;
    }
    ARRAY_PUSH(state->job->tables, &state->frees,
               (struct heap_free){event->ns, event->thread, event->process, block, cause});
}

static void add_block(struct heap_decoding *state, const struct event *event, uint32_t heap, struct heap_block block) {
    block.ns = event->ns;
    block.freed_ns = TIME_LIMIT_NS;
    block.thread = event->thread;
    block.process = event->process;
    block.stack = event->stack;
    uint32_t row = (uint32_t)state->blocks.count;
    if (!ARRAY_PUSH(state->job->scratch, &state->older_blocks, state->newest_blocks.items[heap]) ||
        !ARRAY_PUSH(state->job->tables, &state->blocks, block) || !block.holds_memory) {
        return;
    }
    end_block(state, event, heap, block.address, HEAP_ADDRESS_REUSED); // its free was lost
    state->newest_blocks.items[heap] = row;
    map_put(state->job->scratch, &state->live, heap, block.address, row);
}

// Windows moves a block by allocating and freeing, and logs both ahead of the reallocation. By then the old address may
// be another thread's, so such a move must not be applied again.
static bool move_is_reported(const struct heap_decoding *state, const struct event *event, uint32_t heap,
                             uint64_t address) {
    uint32_t block = map_get(&state->live, heap, address, NO_ROW);
    return block != NO_ROW && state->blocks.items[block].thread == event->thread;
}

static void reallocate(struct heap_decoding *state, const struct event *event, uint32_t heap, uint64_t old_address,
                       struct heap_block block) {
    block.is_reallocation = true;
    block.holds_memory =
        block.address && (block.address == old_address || !move_is_reported(state, event, heap, block.address));
    if (block.holds_memory) {
        end_block(state, event, heap, old_address, HEAP_REALLOCATED);
    }
    add_block(state, event, heap, block);
}

static void destroy_heap(struct heap_decoding *state, const struct event *event, uint32_t heap) {
    for (uint32_t row = state->newest_blocks.items[heap]; row < state->blocks.count;
         row = state->older_blocks.items[row]) {
        if (state->blocks.items[row].freed_ns == TIME_LIMIT_NS) {
            end_block(state, event, heap, state->blocks.items[row].address, HEAP_DESTROYED);
        }
    }
    state->newest_blocks.items[heap] = NO_ROW;
}

static enum record_outcome decode(void *context, const struct decoded_record *record) {
    struct heap_decoding *state = context;
    if (!version_is_between(record, 2, 2)) {
        return RECORD_UNKNOWN_VERSION;
    }
    uint16_t hook = record->identity->id;
    struct cursor in = record->payload;
    uint64_t handle = cursor_pointer(&in, record->pointer_size);
    struct heap_block block = {0};
    uint64_t old_address = 0;
    if (hook == HOOK_HEAP_ALLOCATE) {
        block.bytes = cursor_pointer(&in, record->pointer_size);
        block.address = cursor_pointer(&in, record->pointer_size);
        block.holds_memory = block.address != 0;
    } else if (hook == HOOK_HEAP_REALLOCATE) {
        block.address = cursor_pointer(&in, record->pointer_size);
        old_address = cursor_pointer(&in, record->pointer_size);
        block.bytes = cursor_pointer(&in, record->pointer_size);
    } else if (hook == HOOK_HEAP_FREE) {
        old_address = cursor_pointer(&in, record->pointer_size);
    }
    if (in.failed) {
        return RECORD_DAMAGED;
    }
    uint32_t heap = find_heap(state, record->event.process, handle);
    if (heap >= state->newest_blocks.count) {
        return RECORD_DECODED;
    }
    if (hook == HOOK_HEAP_ALLOCATE) {
        add_block(state, &record->event, heap, block);
    } else if (hook == HOOK_HEAP_REALLOCATE) {
        reallocate(state, &record->event, heap, old_address, block);
    } else if (hook == HOOK_HEAP_FREE) {
        end_block(state, &record->event, heap, old_address, HEAP_FREED);
    } else {
        destroy_heap(state, &record->event, heap);
    }
    return RECORD_DECODED;
}

static bool wants(const struct event_identity *identity) {
    return is_kernel_hook(identity, HOOK_HEAP_ALLOCATE, HOOK_HEAP_FREE);
}

static void run(struct decoding *job) {
    struct heap_decoding state = {.job = job};
    decode_each(job, &state, decode);
    DECODING_PUBLISH(job, heap_blocks, &state.blocks);
    DECODING_PUBLISH(job, heap_frees, &state.frees);
}

const struct decoder heap_decoder = {wants, run};
