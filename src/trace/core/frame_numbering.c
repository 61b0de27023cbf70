#include "base/hash.h"
#include "trace/core/stack_numbering.h"

struct frame_builder {
    struct stack_numbering *numbering;
    ARRAY(struct frame) frames;
    uint32_t *slots; // frame numbers; FRAME_UNKNOWN marks a free one
    size_t slot_count;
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

// In three sweeps, so that the cache misses of one part's frames overlap.
static void fill_part(struct frame_builder *builder, const struct part_use *use, uint32_t *numbers) {
    const struct part_table *parts = &builder->numbering->loader->parts;
    const struct raw_part *raw = part_table_get(parts, use->raw);
    struct frame frames[PART_MAX_DEPTH];
    for (size_t i = 0; i < raw->count; i++) {
        frames[i] =
            locate_in_use(builder->numbering, use, part_shard_address(part_shard_of(parts, use->raw), raw->first + i))
                .frame;
        __builtin_prefetch(&builder->slots[home_slot(builder, frames[i])]);
    }
    for (size_t i = 0; i < raw->count; i++) {
        __builtin_prefetch(&builder->frames.items[builder->slots[home_slot(builder, frames[i])]]);
    }
    for (size_t i = 0; i < raw->count; i++) {
        uint32_t *slot = frames[i].module || frames[i].method ? probe(builder, frames[i]) : NULL;
        if (slot && !*slot) {
            *slot = (uint32_t)builder->frames.count;
            builder->frames.items[builder->frames.count++] = frames[i];
        }
        numbers[i] = slot ? *slot : FRAME_UNKNOWN;
    }
}

void number_frames(struct stack_numbering *numbering) {
    struct loader *loader = numbering->loader;
    struct trace *trace = loader->trace;
    struct frame_builder builder = {numbering};
    uint64_t total = BUILT_IN_PARTS - 1;
    for (size_t i = BUILT_IN_PARTS; i < numbering->uses.count; i++) {
        total += part_table_get(&loader->parts, numbering->uses.items[i].raw)->count;
    }
    numbering->tables.failed |= total > UINT32_MAX;
    uint32_t *numbers = numbering->tables.failed ? NULL : ARENA_NEW(&numbering->tables, uint32_t, total);
    struct stack_part *parts = ARENA_NEW(&numbering->tables, struct stack_part, numbering->uses.count);
    if (!numbers || !parts || !make_room(&builder)) {
        return;
    }
    uint32_t done = 0;
    for (; done < BUILT_IN_PARTS - 1; done++) { // FRAME_UNKNOWN and FRAME_STILL_WAITING, in the modules of those names
        builder.frames.items[builder.frames.count++] = (struct frame){.module = done};
        numbers[done] = done;
        parts[done + 1] = (struct stack_part){done, 1};
    }
    // Shard by shard, so that the raw addresses and their frames are never all held at once.
    for (uint32_t shard = 0; shard < PART_SHARDS; shard++) {
        for (size_t i = BUILT_IN_PARTS; i < numbering->uses.count; i++) {
            const struct part_use *use = &numbering->uses.items[i];
            if ((use->raw & (PART_SHARDS - 1)) != shard) {
                continue;
            }
            if (!make_room(&builder) || atomic_load_explicit(&loader->is_abandoned, memory_order_relaxed)) {
                return;
            }
            fill_part(&builder, use, numbers + done);
            parts[i] = (struct stack_part){done, part_table_get(&loader->parts, use->raw)->count};
            done += parts[i].count;
        }
        arena_deinit(&loader->parts.shards[shard].arena);
    }
    trace->part_frames.items = numbers;
    trace->part_frames.count = total;
    trace->stack_parts.items = parts;
    trace->stack_parts.count = numbering->uses.count;
    DECODING_PUBLISH(&((struct decoding){trace, &numbering->tables}), frames, &builder.frames);
}
