// Turns each part's addresses into frame numbers.
//
// Parts are taken process by process and then in time order, so that a small memo answers most addresses. A raw part's
// last use overwrites its addresses, so the two are never all held at once.
#include "base/hash.h"
#include "trace/core/stack_numbering.h"

enum { MEMO_BITS = 15, LOOKAHEAD = 4 };

struct remembered_frame {
    uint64_t address;
    int64_t until_ns; // 0 in an unused one
    uint32_t process;
    uint32_t number;
};

struct frame_builder {
    struct stack_numbering *numbering;
    ARRAY(struct frame) frames;
    uint32_t *slots; // frame numbers; FRAME_UNKNOWN marks a free one
    size_t slot_count;
    struct remembered_frame *memo;
    uint32_t *uses_left[PART_SHARDS]; // for each raw part
    ARRAY(uint32_t) copies;           // the frames of the uses that are not their raw part's last
    bool *is_copy;                    // for each use
    struct stack_part *parts;         // for each use; `first` is at first in `copies` or in its shard
};

static size_t home_slot(const struct frame_builder *builder, struct frame frame) {
    return hash_fold(((uint64_t)(frame.method ? ~frame.method : frame.module) << 32 | frame.offset) ^ hash_seed,
                     0x9e3779b97f4a7c15) &
           (builder->slot_count - 1);
}

static uint32_t *probe(const struct frame_builder *builder, struct frame frame) {
    size_t at = home_slot(builder, frame);
    while (builder->slots[at] && memcmp(&builder->frames.items[builder->slots[at]], &frame, sizeof frame) != 0) {
        at = (at + 1) & (builder->slot_count - 1);
    }
    return &builder->slots[at];
}

// For one more part.
static bool make_room(struct frame_builder *builder) {
    struct arena *scratch = &builder->numbering->scratch;
    if (!ARRAY_RESERVE(&builder->numbering->tables, &builder->frames, PART_MAX_DEPTH)) {
        return false;
    }
    if (builder->frames.count + PART_MAX_DEPTH <= builder->slot_count / 2) {
        return true;
    }
    arena_release(scratch, builder->slots, builder->slot_count * sizeof *builder->slots);
    builder->slot_count = builder->slot_count ? builder->slot_count * 4 : (size_t)PART_MAX_DEPTH * 4;
    builder->slots = ARENA_NEW(scratch, uint32_t, builder->slot_count);
    for (uint32_t number = FRAME_STILL_WAITING + 1; builder->slots && number < builder->frames.count; number++) {
        *probe(builder, builder->frames.items[number]) = number;
    }
    return builder->slots != NULL;
}

static struct remembered_frame *memo_slot(const struct frame_builder *builder, uint64_t address) {
    return &builder->memo[address * 0x9e3779b97f4a7c15 >> (64 - MEMO_BITS)];
}

// In sweeps, so that the cache misses of one part's frames overlap. `numbers` may be the part's own addresses.
static void fill_part(struct frame_builder *builder, const struct part_use *use, uint32_t *numbers) {
    const struct part_table *parts = &builder->numbering->loader->parts;
    const struct part_shard *shard = part_shard_of(parts, use->raw);
    const struct raw_part *raw = part_table_get(parts, use->raw);
    struct {
        uint64_t address;
        struct located found;
        size_t place;
    } unknown[PART_MAX_DEPTH];
    size_t count = 0;
    for (size_t i = 0; i < raw->count; i++) {
        uint64_t address = part_shard_address(shard, raw->first + i);
        const struct remembered_frame *known = memo_slot(builder, address);
        numbers[i] = known->number;
        unknown[count].address = address;
        unknown[count].place = i;
        count += (known->address != address) | (known->process != use->process) | (known->until_ns <= use->ns);
    }
    for (size_t i = 0; i < count; i++) {
        unknown[i].found = locate_in_use(builder->numbering, use, unknown[i].address);
        __builtin_prefetch(&builder->slots[home_slot(builder, unknown[i].found.frame)]);
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&builder->frames.items[builder->slots[home_slot(builder, unknown[i].found.frame)]]);
    }
    for (size_t i = 0; i < count; i++) {
        struct frame frame = unknown[i].found.frame;
        uint32_t *slot = frame.module || frame.method ? probe(builder, frame) : NULL;
        if (slot && !*slot) {
            *slot = (uint32_t)builder->frames.count;
            builder->frames.items[builder->frames.count++] = frame;
        }
        numbers[unknown[i].place] = slot ? *slot : FRAME_UNKNOWN;
        *memo_slot(builder, unknown[i].address) = (struct remembered_frame){
            unknown[i].address, unknown[i].found.until_ns, use->process, numbers[unknown[i].place]};
    }
}

static uint32_t *uses_left_of(const struct frame_builder *builder, uint32_t raw) {
    return &builder->uses_left[raw & (PART_SHARDS - 1)][(raw >> PART_SHARD_BITS) - 1];
}

// Counts each raw part's uses, and returns the uses by process, each process's still in time order.
static const uint32_t *order_uses(struct frame_builder *builder) {
    struct stack_numbering *numbering = builder->numbering;
    const struct part_use *uses = numbering->uses.items;
    size_t process_count = numbering->loader->trace->processes.count;
    uint32_t *next = ARENA_NEW(&numbering->scratch, uint32_t, process_count + 1);
    uint32_t *order = ARENA_NEW(&numbering->scratch, uint32_t, numbering->uses.count);
    if (!next || !order) {
        return NULL;
    }
    for (size_t i = BUILT_IN_PARTS; i < numbering->uses.count; i++) {
        next[uses[i].process + 1]++;
        ++*uses_left_of(builder, uses[i].raw);
    }
    for (size_t process = 0; process < process_count; process++) {
        next[process + 1] += next[process];
    }
    for (uint32_t i = BUILT_IN_PARTS; i < numbering->uses.count; i++) {
        order[next[uses[i].process]++] = i;
    }
    return order;
}

// A part that no event has stays in the table, and must not hold numbers that are no frame's.
static void clear_unused_parts(const struct frame_builder *builder) {
    for (size_t number = 0; number < PART_SHARDS; number++) {
        struct part_shard *shard = &builder->numbering->loader->parts.shards[number];
        for (size_t i = 0; i < shard->parts.count; i++) {
            const struct raw_part *raw = &shard->parts.items[i];
            if (!builder->uses_left[number][i]) {
                memset(shard->packed.items + raw->first, 0, raw->count * sizeof *shard->packed.items);
            }
        }
    }
}

// Each step needs what the one before it fetched.
static void prefetch_parts(const struct frame_builder *builder, const uint32_t *order) {
    const struct part_table *parts = &builder->numbering->loader->parts;
    const struct part_use *uses = builder->numbering->uses.items;
    __builtin_prefetch(&uses[order[3 * LOOKAHEAD]]);
    __builtin_prefetch(&builder->parts[order[3 * LOOKAHEAD]], 1);
    __builtin_prefetch(part_table_get(parts, uses[order[2 * LOOKAHEAD]].raw));
    __builtin_prefetch(uses_left_of(builder, uses[order[2 * LOOKAHEAD]].raw));
    uint32_t raw = uses[order[LOOKAHEAD]].raw;
    const uint32_t *packed = part_shard_of(parts, raw)->packed.items + part_table_get(parts, raw)->first;
    __builtin_prefetch(packed);
    __builtin_prefetch(packed + part_table_get(parts, raw)->count / 2);
    __builtin_prefetch(packed + part_table_get(parts, raw)->count - 1);
}

static bool fill_parts(struct frame_builder *builder, const uint32_t *order) {
    struct stack_numbering *numbering = builder->numbering;
    struct loader *loader = numbering->loader;
    size_t count = numbering->uses.count - BUILT_IN_PARTS;
    for (size_t i = 0; i < count; i++) {
        if (i + 3 * LOOKAHEAD < count) {
            prefetch_parts(builder, order + i);
        }
        const struct part_use *use = &numbering->uses.items[order[i]];
        const struct raw_part *raw = part_table_get(&loader->parts, use->raw);
        bool is_copy = builder->is_copy[order[i]] = --*uses_left_of(builder, use->raw) != 0;
        if (!make_room(builder) || !ARRAY_RESERVE(&numbering->tables, &builder->copies, raw->count) ||
            atomic_load_explicit(&loader->is_abandoned, memory_order_relaxed)) {
            return false;
        }
        uint32_t first = is_copy ? (uint32_t)builder->copies.count : raw->first;
        fill_part(builder, use,
                  (is_copy ? builder->copies.items : part_shard_of(&loader->parts, use->raw)->packed.items) + first);
        builder->parts[order[i]] = (struct stack_part){first, raw->count};
        builder->copies.count += is_copy ? raw->count : 0;
    }
    return true;
}

// Appends each shard's frames to the copies, and frees the shard.
static bool join_shards(struct frame_builder *builder) {
    struct stack_numbering *numbering = builder->numbering;
    struct part_shard *shards = numbering->loader->parts.shards;
    uint64_t starts[PART_SHARDS + 1] = {builder->copies.count};
    for (size_t i = 0; i < PART_SHARDS; i++) {
        starts[i + 1] = starts[i] + shards[i].packed.count;
    }
    numbering->tables.failed |= starts[PART_SHARDS] > UINT32_MAX;
    if (numbering->tables.failed ||
        !ARRAY_RESERVE(&numbering->tables, &builder->copies, starts[PART_SHARDS] - starts[0])) {
        return false;
    }
    for (size_t i = 0; i < PART_SHARDS; i++) {
        if (shards[i].packed.count) {
            memcpy(builder->copies.items + starts[i], shards[i].packed.items,
                   shards[i].packed.count * sizeof(uint32_t));
        }
        arena_deinit(&shards[i].arena);
    }
    builder->copies.count = starts[PART_SHARDS];
    for (size_t i = BUILT_IN_PARTS; i < numbering->uses.count; i++) {
        builder->parts[i].first +=
            builder->is_copy[i] ? 0 : (uint32_t)starts[numbering->uses.items[i].raw & (PART_SHARDS - 1)];
    }
    return true;
}

static bool prepare(struct frame_builder *builder) {
    struct stack_numbering *numbering = builder->numbering;
    builder->memo = ARENA_NEW(&numbering->scratch, struct remembered_frame, (size_t)1 << MEMO_BITS);
    builder->is_copy = ARENA_NEW(&numbering->scratch, bool, numbering->uses.count);
    builder->parts = ARENA_NEW(&numbering->tables, struct stack_part, numbering->uses.count);
    for (size_t i = 0; i < PART_SHARDS; i++) {
        builder->uses_left[i] =
            ARENA_NEW(&numbering->scratch, uint32_t, numbering->loader->parts.shards[i].parts.count);
    }
    if (!builder->parts || !make_room(builder) || numbering->scratch.failed) {
        return false;
    }
    for (uint32_t i = 0; i < BUILT_IN_PARTS - 1;
         i++) { // FRAME_UNKNOWN and FRAME_STILL_WAITING, in the modules of those names
        builder->frames.items[builder->frames.count++] = (struct frame){.module = i};
        builder->parts[i + 1] = (struct stack_part){i, 1};
        ARRAY_PUSH(&numbering->tables, &builder->copies, i);
    }
    return !numbering->tables.failed;
}

void number_frames(struct stack_numbering *numbering) {
    struct frame_builder builder = {numbering};
    const uint32_t *order = prepare(&builder) ? order_uses(&builder) : NULL;
    if (!order) {
        return;
    }
    clear_unused_parts(&builder);
    if (!fill_parts(&builder, order)) {
        return;
    }
    arena_release(&numbering->scratch, builder.slots, builder.slot_count * sizeof *builder.slots);
    if (!join_shards(&builder)) {
        return;
    }
    struct decoding job = {numbering->loader->trace, &numbering->tables};
    job.trace->stack_parts.items = builder.parts;
    job.trace->stack_parts.count = numbering->uses.count;
    DECODING_PUBLISH(&job, part_frames, &builder.copies);
    DECODING_PUBLISH(&job, frames, &builder.frames);
}
