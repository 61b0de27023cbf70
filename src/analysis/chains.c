#include "analysis/chains.h"

#include "base/hash.h"
#include "base/select.h"

enum { BATCH = 64, FIRST_SLOT_COUNT = 256 };

// Chains are told apart by a seeded hash of 96 bits, which spares reading the first of them again.
struct chain_slot {
    uint64_t low;
    uint32_t high;
    uint32_t place; // in the chains, plus 1; 0 in a free slot
};

struct chain_table {
    struct chain_slot *slots;
    size_t mask;
};

static struct chain_slot *find_slot(struct chain_table table, struct chain_slot key) {
    size_t at = key.low & table.mask;
    while (table.slots[at].place && (table.slots[at].low != key.low || table.slots[at].high != key.high)) {
        at = (at + 1) & table.mask;
    }
    return &table.slots[at];
}

static void release_table(struct arena *arena, struct chain_table table) {
    arena_release(arena, table.slots, (table.mask + 1) * sizeof *table.slots);
}

static bool make_room(struct arena *arena, struct chain_table *table, size_t count) {
    if (table->slots && count <= table->mask / 4 * 3) {
        return true;
    }
    size_t slot_count = table->slots ? 2 * (table->mask + 1) : FIRST_SLOT_COUNT;
    struct chain_table grown = {ARENA_NEW_DENSE(arena, struct chain_slot, slot_count), slot_count - 1};
    for (size_t i = 0; grown.slots && table->slots && i <= table->mask; i++) {
        if (table->slots[i].place) {
            *find_slot(grown, table->slots[i]) = table->slots[i];
        }
    }
    release_table(arena, *table);
    *table = grown;
    return grown.slots;
}

static void add_stack(struct weighted_stacks *chains, struct chain_table table, struct chain_slot key,
                      struct weighted_stack sum, uint32_t *spelt_as) {
    struct chain_slot *slot = find_slot(table, key);
    if (!slot->place) {
        chains->items[chains->count++] = (struct weighted_stack){.stack = sum.stack};
        *slot = (struct chain_slot){key.low, key.high, (uint32_t)chains->count};
    }
    struct weighted_stack *chain = &chains->items[slot->place - 1];
    chain->weight = add_saturating(chain->weight, sum.weight);
    chain->count += sum.count;
    if (spelt_as) {
        spelt_as[sum.stack] = chain->stack;
    }
}

// In batches, so that the table's cache misses overlap. A chain never lands beyond the stacks already read.
bool chains_merge(struct profile *profile, uint32_t *spelt_as) {
    struct weighted_stacks chains = {profile->stacks.items, 0, profile->stacks.capacity};
    struct chain_table table = {0};
    uint32_t functions[PROFILE_MAX_DEPTH];
    for (size_t first = 0; first < profile->stacks.count; first += BATCH) {
        size_t count = MIN(profile->stacks.count - first, BATCH);
        struct chain_slot keys[BATCH];
        if (!make_room(profile->arena, &table, chains.count + count)) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            size_t depth = profile_read_stack(profile, first + i, functions);
            struct wide_hash hash = hash_bytes_wide(functions, depth * sizeof *functions);
            keys[i] = (struct chain_slot){hash.low, (uint32_t)hash.high};
            __builtin_prefetch(&table.slots[hash.low & table.mask]);
        }
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch(&chains.items[MAX(table.slots[keys[i].low & table.mask].place, 1) - 1], 1);
        }
        for (size_t i = 0; i < count; i++) {
            add_stack(&chains, table, keys[i], profile->stacks.items[first + i], spelt_as);
        }
    }
    release_table(profile->arena, table);
    profile->stacks = chains;
    return true;
}

static int by_weight_and_names(const void *a, const void *b, const void *context) {
    const struct weighted_stack *first = a, *second = b;
    const struct profile *profile = context;
    if (first->weight != second->weight) {
        return COMPARE(second->weight, first->weight);
    }
    uint32_t first_functions[PROFILE_MAX_DEPTH], second_functions[PROFILE_MAX_DEPTH];
    size_t first_depth = profile_stack_functions(profile, first->stack, first_functions);
    size_t second_depth = profile_stack_functions(profile, second->stack, second_functions);
    for (size_t at = 0; at < MIN(first_depth, second_depth); at++) {
        if (first_functions[at] != second_functions[at]) {
            return frame_names_compare(profile->names, first_functions[at], second_functions[at]);
        }
    }
    return COMPARE(first_depth, second_depth);
}

bool chains_rank(struct profile *profile, size_t wanted) {
    return SELECT_FIRST(profile->arena, &profile->stacks, wanted, by_weight_and_names, profile);
}
