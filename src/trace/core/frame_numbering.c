// Turns each part's addresses into frame numbers.
//
// Parts are taken process by process and then in time order, so that a small memo finds most addresses' owners. A raw
// part's last use overwrites its addresses, so the two are never all held at once.
#include "base/hash.h"
#include "base/prefetch.h"
#include "trace/core/stack_numbering.h"

enum { MEMO_SIZE = 1024, MEMO_GRAIN_BITS = 17, LOOKAHEAD = 4 };

// A range of addresses with one owner. Its `until_ns` is 0 while it is unused.
struct known_range {
    uint64_t start, size;
    int64_t until_ns;
    uint32_t base; // the low half of the owner's start
    uint32_t owner;
    uint32_t process;
};

// An owner is a module's row, or the complement of a method's. 0 marks a free slot.
struct frame_slot {
    uint32_t owner, offset;
    uint32_t number;
};

struct frame_builder {
    struct stack_numbering *numbering;
    struct frame_slot *slots;
    size_t slot_count;
    uint32_t frame_count;
    struct known_range *memo;
    uint32_t *uses_left[PART_SHARDS]; // for each raw part
    ARRAY(uint32_t) copies;           // the frames of the uses that are not their raw part's last
    bool *is_copy;                    // for each use
    struct stack_part *parts;         // for each use; `first` is at first in `copies` or in its shard
};

// Scaled and not masked, so that slots keep their order when the table grows.
static size_t home_slot(size_t slot_count, uint32_t owner, uint32_t offset) {
    return (hash_fold(((uint64_t)owner << 32 | offset) ^ hash_seed, 0x9e3779b97f4a7c15) & UINT32_MAX) * slot_count >>
           32;
}

static struct frame_slot *probe(struct frame_slot *slots, size_t count, size_t at, uint32_t owner, uint32_t offset) {
    while (((slots[at].owner ^ owner) | (slots[at].offset ^ offset)) && slots[at].owner) {
        at = at + 1 < count ? at + 1 : 0;
    }
    return &slots[at];
}

// For one more part.
static bool make_room(struct frame_builder *builder) {
    if (builder->frame_count + PART_MAX_DEPTH <= builder->slot_count / 8 * 5) {
        return true;
    }
    struct arena *scratch = &builder->numbering->scratch;
    size_t count = builder->slot_count ? builder->slot_count * 2 : (size_t)PART_MAX_DEPTH * 4;
    struct frame_slot *slots = ARENA_NEW_DENSE(scratch, struct frame_slot, count <= UINT32_MAX ? count : SIZE_MAX);
    for (const struct frame_slot *old = builder->slots; slots && old < builder->slots + builder->slot_count; old++) {
        if (old->owner) {
            *probe(slots, count, home_slot(count, old->owner, old->offset), old->owner, old->offset) = *old;
        }
    }
    arena_release(scratch, builder->slots, builder->slot_count * sizeof *slots);
    builder->slots = slots;
    builder->slot_count = count;
    return slots != NULL;
}

static const struct known_range *range_of(struct frame_builder *builder, const struct part_use *use, uint64_t address) {
    struct known_range *range = &builder->memo[(address >> MEMO_GRAIN_BITS) % MEMO_SIZE];
    if (UNLIKELY((address - range->start >= range->size) | (range->process != use->process) |
                 (range->until_ns <= use->ns))) {
        struct located found = locate_in_use(builder->numbering, use, address);
        uint64_t floor = builder->numbering->loader->kernel_floor;
        uint64_t start = address >= floor ? MAX(found.start, floor) : found.start;
        *range = (struct known_range){
            .start = start,
            .size = (address < floor ? MIN(found.end, floor) : found.end) - start,
            .until_ns = found.until_ns,
            .base = (uint32_t)address - found.frame.offset,
            .owner = found.frame.method ? ~found.frame.method : found.frame.module,
            .process = use->process,
        };
    }
    return range;
}

// In two sweeps, so that the cache misses of one part's frames overlap. `numbers` may be the part's own addresses.
static void fill_part(struct frame_builder *builder, const struct part_use *use, uint32_t *numbers) {
    const struct part_table *parts = &builder->numbering->loader->parts;
    const struct part_shard *shard = part_shard_of(parts, use->raw);
    const struct raw_part raw = *part_table_get(parts, use->raw);
    struct {
        uint32_t owner, offset, home;
    } keys[PART_MAX_DEPTH];
    for (size_t i = 0; i < raw.count; i++) {
        uint64_t address = part_shard_address(shard, raw.first + i);
        const struct known_range *range = range_of(builder, use, address);
        keys[i].owner = range->owner;
        keys[i].offset = (uint32_t)address - range->base;
        keys[i].home = (uint32_t)home_slot(builder->slot_count, keys[i].owner, keys[i].offset);
        prefetch(&builder->slots[keys[i].home]);
    }
    for (size_t i = 0; i < raw.count; i++) {
        struct frame_slot *slot =
            probe(builder->slots, builder->slot_count, keys[i].home, keys[i].owner, keys[i].offset);
        if (!slot->owner && keys[i].owner) {
            *slot = (struct frame_slot){keys[i].owner, keys[i].offset, builder->frame_count++};
        }
        numbers[i] = slot->number; // a free slot's is FRAME_UNKNOWN
    }
}

static bool publish_frames(struct frame_builder *builder) {
    struct trace *trace = builder->numbering->loader->trace;
    struct frame *frames = ARENA_NEW_DENSE(&builder->numbering->tables, struct frame, builder->frame_count);
    if (!frames) {
        return false;
    }
    frames[FRAME_STILL_WAITING].module = MODULE_STILL_WAITING;
    for (const struct frame_slot *slot = builder->slots; slot < builder->slots + builder->slot_count; slot++) {
        uint32_t method = slot->owner > INT32_MAX ? ~slot->owner : 0;
        if (slot->owner) {
            frames[slot->number] =
                (struct frame){method ? trace->methods.items[method].module : slot->owner, method, slot->offset};
        }
    }
    arena_release(&builder->numbering->scratch, builder->slots, builder->slot_count * sizeof *builder->slots);
    trace->frames.items = frames;
    trace->frames.count = builder->frame_count;
    return true;
}

static uint32_t *uses_left_of(const struct frame_builder *builder, uint32_t raw) {
    return &builder->uses_left[raw & (PART_SHARDS - 1)][(raw >> PART_SHARD_BITS) - 1];
}

// Counts each raw part's uses, and returns the uses by process, each process's still in time order.
static const uint32_t *order_uses(struct frame_builder *builder) {
    struct stack_numbering *numbering = builder->numbering;
    const struct part_use *uses = numbering->uses.items;
    size_t process_count = numbering->loader->trace->processes.count;
    uint32_t *next = ARENA_NEW_DENSE(&numbering->scratch, uint32_t, process_count + 1);
    uint32_t *order = ARENA_NEW_DENSE(&numbering->scratch, uint32_t, numbering->uses.count);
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
    prefetch(&uses[order[3 * LOOKAHEAD]]);
    prefetch(&builder->parts[order[3 * LOOKAHEAD]]);
    prefetch(part_table_get(parts, uses[order[2 * LOOKAHEAD]].raw));
    prefetch(uses_left_of(builder, uses[order[2 * LOOKAHEAD]].raw));
    uint32_t raw = uses[order[LOOKAHEAD]].raw;
    const uint32_t *packed = part_shard_of(parts, raw)->packed.items + part_table_get(parts, raw)->first;
    prefetch(packed);
    prefetch(packed + part_table_get(parts, raw)->count / 2);
    prefetch(packed + part_table_get(parts, raw)->count - 1);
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
    builder->memo = ARENA_NEW_DENSE(&numbering->scratch, struct known_range, MEMO_SIZE);
    builder->is_copy = ARENA_NEW_DENSE(&numbering->scratch, bool, numbering->uses.count);
    builder->parts = ARENA_NEW_DENSE(&numbering->tables, struct stack_part, numbering->uses.count);
    for (size_t i = 0; i < PART_SHARDS; i++) {
        builder->uses_left[i] =
            ARENA_NEW_DENSE(&numbering->scratch, uint32_t, numbering->loader->parts.shards[i].parts.count);
    }
    if (!builder->parts || !make_room(builder) || numbering->scratch.failed) {
        return false;
    }
    for (uint32_t i = FRAME_UNKNOWN; i <= FRAME_STILL_WAITING; i++) {
        builder->frame_count++;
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
    if (!fill_parts(&builder, order) || !publish_frames(&builder) || !join_shards(&builder)) {
        return;
    }
    struct decoding job = {numbering->loader->trace, &numbering->tables};
    job.trace->stack_parts.items = builder.parts;
    job.trace->stack_parts.count = numbering->uses.count;
    DECODING_PUBLISH(&job, part_frames, &builder.copies);
}
