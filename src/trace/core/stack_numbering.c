#include "trace/core/stack_numbering.h"

#include "base/prefetch.h"

enum { LOOKAHEAD = 8 };

struct stack_builder {
    struct stack_numbering *numbering;
    const struct part_table *parts;
    struct arena scratch;
    int64_t *last_change_ns;           // for each process: after this, its addresses keep their owners
    uint32_t *latest_use[PART_SHARDS]; // for each raw part
    struct map displaced_uses;         // (raw part, process), for a part that several processes share
    ARRAY(struct stack) stacks;
    ARRAY(uint32_t) first_stack; // for each use: the first stack that ends in it, which spares most look-ups
    struct map other_stacks;
};

static int64_t valid_until(const struct stack_builder *builder, const struct part_use *use) {
    int64_t until_ns = TIME_LIMIT_NS;
    if (use->ns >= MAX(builder->last_change_ns[0], builder->last_change_ns[use->process])) {
        return until_ns;
    }
    const struct raw_part *raw = part_table_get(builder->parts, use->raw);
    for (size_t i = 0; i < raw->count; i++) {
        uint64_t address = part_shard_address(part_shard_of(builder->parts, use->raw), raw->first + i);
        int64_t frame_until_ns = locate_in_use(builder->numbering, use, address).until_ns;
        until_ns = MIN(until_ns, frame_until_ns);
    }
    return until_ns;
}

static uint32_t use_of(struct stack_builder *builder, uint32_t raw, const struct event *event) {
    if (!raw) {
        return 0;
    }
    struct stack_numbering *numbering = builder->numbering;
    uint32_t process = part_table_get(builder->parts, raw)->has_user_addresses ? event->process : 0;
    uint32_t *latest = &builder->latest_use[raw & (PART_SHARDS - 1)][raw >> PART_SHARD_BITS];
    if (*latest && numbering->uses.items[*latest].process != process) {
        map_put(&builder->scratch, &builder->displaced_uses, raw, numbering->uses.items[*latest].process, *latest);
        *latest = map_get(&builder->displaced_uses, raw, process, 0);
    }
    if (!*latest || event->ns >= numbering->uses.items[*latest].until_ns) {
        struct part_use use = {.ns = event->ns, .raw = raw, .process = process};
        use.until_ns = valid_until(builder, &use);
        bool added = ARRAY_PUSH(&builder->scratch, &builder->first_stack, 0) &&
                     ARRAY_PUSH(&numbering->scratch, &numbering->uses, use);
        *latest = added ? (uint32_t)numbering->uses.count - 1 : 0;
    }
    return *latest;
}

static uint32_t stack_number(struct stack_builder *builder, struct stack stack) {
    const uint32_t *parts = stack.parts;
    uint32_t outermost = parts[PART_USER] ? parts[PART_USER] : MAX(parts[PART_KERNEL], parts[PART_OWN]);
    if (!outermost) {
        return STACK_NONE;
    }
    uint32_t *number = &builder->first_stack.items[outermost];
    if (*number && memcmp(&builder->stacks.items[*number], &stack, sizeof stack) != 0) {
        number = map_insert(&builder->scratch, &builder->other_stacks,
                            (uint64_t)parts[PART_OWN] << 32 | parts[PART_KERNEL], parts[PART_USER]);
    }
    if (number && !*number && ARRAY_PUSH(&builder->numbering->tables, &builder->stacks, stack)) {
        *number = (uint32_t)builder->stacks.count - 1;
    }
    return number ? *number : STACK_NONE;
}

static uint64_t leaf_address(const struct part_table *parts, uint32_t raw) {
    return part_shard_address(part_shard_of(parts, raw), part_table_get(parts, raw)->first);
}

static bool prepare(struct stack_builder *builder) {
    struct stack_numbering *numbering = builder->numbering;
    const struct trace *trace = numbering->loader->trace;
    numbering->spaces = ARENA_NEW_DENSE(&numbering->scratch, struct address_space, trace->processes.count);
    builder->last_change_ns = ARENA_NEW_DENSE(&builder->scratch, int64_t, trace->processes.count);
    for (size_t shard = 0; shard < PART_SHARDS; shard++) {
        builder->latest_use[shard] =
            ARENA_NEW_DENSE(&builder->scratch, uint32_t, builder->parts->shards[shard].parts.count + 1);
    }
    for (uint32_t part = 0; part < BUILT_IN_PARTS; part++) {
        ARRAY_PUSH(&numbering->scratch, &numbering->uses, (struct part_use){0});
        ARRAY_PUSH(&builder->scratch, &builder->first_stack, 0);
        if (part) {
            ARRAY_PUSH(&numbering->tables, &builder->stacks, (struct stack){.parts[PART_OWN] = part});
        }
    }
    if (!numbering->spaces || !builder->last_change_ns || numbering->scratch.failed || builder->scratch.failed ||
        numbering->tables.failed) {
        return false;
    }
    for (uint32_t process = 0; process < trace->processes.count; process++) {
        numbering->spaces[process] = address_space_of(trace, process);
    }
    for (size_t i = 0; i < trace->regions.count; i++) {
        const struct region *region = &trace->regions.items[i];
        int64_t change_ns = region->until_ns < TIME_LIMIT_NS ? region->until_ns + 1 : region->from_ns;
        builder->last_change_ns[region->process] = MAX(builder->last_change_ns[region->process], change_ns);
    }
    return true;
}

static const uint32_t *latest_use_of(const struct stack_builder *builder, uint32_t raw) {
    return &builder->latest_use[raw & (PART_SHARDS - 1)][raw >> PART_SHARD_BITS];
}

// User parts are too many for the processor's cache. Each step needs what the one before it fetched.
static void prefetch_later_stacks(const struct stack_builder *builder, const struct raw_stack *next) {
    uint32_t raw = next[3 * LOOKAHEAD].user;
    if (raw) {
        prefetch(latest_use_of(builder, raw));
        prefetch(part_table_get(builder->parts, raw));
    }
    uint32_t use = *latest_use_of(builder, next[2 * LOOKAHEAD].user);
    prefetch(&builder->numbering->uses.items[use]);
    prefetch(&builder->first_stack.items[use]);
    use = *latest_use_of(builder, next[LOOKAHEAD].user);
    prefetch(&builder->stacks.items[builder->first_stack.items[use]]);
}

void number_stacks(struct stack_numbering *numbering) {
    struct loader *loader = numbering->loader;
    struct stack_builder builder = {numbering, &loader->parts};
    size_t count = prepare(&builder) ? loader->events.count : 0;
    for (size_t row = 0; row < count && !builder.scratch.failed && !numbering->scratch.failed; row++) {
        if (row + 3 * LOOKAHEAD < count) {
            prefetch_later_stacks(&builder, &loader->joiner.stacks.items[row]);
        }
        struct event *event = &loader->events.items[row];
        struct raw_stack raw = loader->joiner.stacks.items[row];
        uint32_t innermost = raw.kernel ? raw.kernel : raw.user;
        bool repeats_leaf = event->stack && innermost &&
                            leaf_address(builder.parts, event->stack) == leaf_address(builder.parts, innermost);
        struct stack stack;
        stack.parts[PART_OWN] = repeats_leaf ? 0 : use_of(&builder, event->stack, event);
        stack.parts[PART_KERNEL] = use_of(&builder, raw.kernel, event);
        stack.parts[PART_USER] = use_of(&builder, raw.user, event);
        event->stack = stack_number(&builder, stack);
        loader->kinds.items[event->kind].with_stack += innermost != 0;
    }
    ARRAY_RELEASE(&loader->scratch, &loader->joiner.stacks);
    DECODING_PUBLISH(&((struct decoding){loader->trace, &numbering->tables}), stacks, &builder.stacks);
    numbering->scratch.failed |= builder.scratch.failed;
    arena_deinit(&builder.scratch);
}
