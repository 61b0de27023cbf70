#include "analysis/chains.h"

#include "base/hash.h"
#include "base/select.h"

struct chain_slot {
    uint32_t tag;
    uint32_t place; // in the chains, plus 1
};

static bool spells(const struct profile *profile, uint32_t stack, const uint32_t *functions, size_t depth) {
    uint32_t own[PROFILE_MAX_DEPTH];
    return profile_stack_functions(profile, stack, own) == depth && memcmp(own, functions, depth * sizeof *own) == 0;
}

bool chains_merge(const struct profile *profile, struct chains *chains, uint32_t *spelt_as) {
    *chains = (struct chains){0};
    size_t slot_count = 2;
    while (slot_count < profile->stacks.count + profile->stacks.count / 2 + 1) {
        slot_count *= 2;
    }
    struct chain_slot *slots = ARENA_NEW(profile->arena, struct chain_slot, slot_count);
    if (!slots || !ARRAY_RESERVE(profile->arena, chains, profile->stacks.count + 1)) {
        return false;
    }
    uint32_t functions[PROFILE_MAX_DEPTH];
    for (size_t i = 0; i < profile->stacks.count; i++) {
        struct weighted_stack sum = profile->stacks.items[i];
        size_t depth = profile_stack_functions(profile, sum.stack, functions);
        uint64_t hash = hash_bytes(functions, depth * sizeof *functions);
        uint32_t tag = (uint32_t)(hash >> 32);
        struct chain_slot *slot = &slots[hash & (slot_count - 1)];
        while (slot->place &&
               (slot->tag != tag || !spells(profile, chains->items[slot->place - 1].stack, functions, depth))) {
            slot = &slots[++hash & (slot_count - 1)];
        }
        if (slot->place) {
            struct weighted_stack *chain = &chains->items[slot->place - 1];
            chain->weight = add_saturating(chain->weight, sum.weight);
            chain->count += sum.count;
        } else {
            chains->items[chains->count++] = sum;
            *slot = (struct chain_slot){tag, (uint32_t)chains->count};
        }
        if (spelt_as) {
            spelt_as[sum.stack] = chains->items[slot->place - 1].stack;
        }
    }
    arena_release(profile->arena, slots, slot_count * sizeof *slots);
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

bool chains_rank(const struct profile *profile, struct chains *chains, size_t wanted) {
    return SELECT_FIRST(profile->arena, chains, wanted, by_weight_and_names, profile);
}
