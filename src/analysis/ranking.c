#include "analysis/ranking.h"

#include "base/select.h"

bool functions_weigh(const struct profile *profile, struct function_weights *rows) {
    size_t count = profile_function_count(profile);
    *rows = (struct function_weights){ARENA_NEW(profile->arena, struct function_weight, count), count, count};
    if (!rows->items) {
        return false;
    }
    for (size_t function = 0; function < count; function++) {
        rows->items[function].function = (uint32_t)function;
    }
    uint32_t functions[PROFILE_MAX_DEPTH];
    for (uint32_t i = 0; i < profile->stacks.count; i++) {
        struct weighted_stack sum = profile->stacks.items[i];
        size_t depth = profile_read_stack(profile, i, functions);
        struct function_weight *leaf = &rows->items[functions[0]];
        leaf->exclusive = add_saturating(leaf->exclusive, sum.weight);
        leaf->exclusive_count += sum.count;
        for (size_t at = 0; at < depth; at++) {
            struct function_weight *row = &rows->items[functions[at]];
            uint64_t if_first = -(uint64_t)(row->last_stack != i + 1); // a branch here is often mispredicted
            row->last_stack = i + 1;
            row->inclusive = add_saturating(row->inclusive, sum.weight & if_first);
            row->inclusive_count += sum.count & if_first;
        }
    }
    return true;
}

static int by_exclusive(const void *a, const void *b, const void *names) {
    const struct function_weight *first = a, *second = b;
    int order = COMPARE(second->exclusive, first->exclusive);
    // Callers alone have no exclusive weight to tie on, and their inclusive weight is all that tells them apart.
    order = order || first->exclusive ? order : COMPARE(second->inclusive, first->inclusive);
    return order ? order : frame_names_compare(names, first->function, second->function);
}

static int by_inclusive_weight(const void *a, const void *b, const void *names) {
    const struct function_weight *first = a, *second = b;
    int order = COMPARE(second->inclusive, first->inclusive);
    return order ? order : frame_names_compare(names, first->function, second->function);
}

bool functions_rank(const struct profile *profile, struct function_weights *rows, bool by_inclusive, size_t wanted) {
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->items[i].inclusive_count) {
            rows->items[kept++] = rows->items[i];
        }
    }
    rows->count = kept;
    return SELECT_FIRST(profile->arena, rows, wanted, by_inclusive ? by_inclusive_weight : by_exclusive,
                        profile->names);
}

struct edges {
    struct neighbour_list *list;
    uint32_t *places; // in `list` plus 1, by function plus 1, so that NO_ROW has the first
};

static void add_edge(struct arena *arena, struct edges *edges, uint32_t function, uint64_t weight) {
    uint32_t *place = &edges->places[(uint32_t)(function + 1)];
    if (*place) {
        edges->list->items[*place - 1].weight = add_saturating(edges->list->items[*place - 1].weight, weight);
    } else if (ARRAY_PUSH(arena, edges->list, (struct neighbour){weight, function})) {
        *place = (uint32_t)edges->list->count;
    }
}

static int by_edge_weight(const void *a, const void *b, const void *names) {
    const struct neighbour *first = a, *second = b;
    if (first->weight != second->weight) {
        return COMPARE(second->weight, first->weight);
    }
    if (first->function == NO_ROW || second->function == NO_ROW) {
        return COMPARE(second->function, first->function);
    }
    return frame_names_compare(names, first->function, second->function);
}

bool neighbours_find(const struct profile *profile, uint32_t focus, struct neighbours *found) {
    struct arena *arena = profile->arena;
    *found = (struct neighbours){0};
    struct edges callers = {&found->callers, ARENA_NEW(arena, uint32_t, profile_function_count(profile) + 1)};
    struct edges callees = {&found->callees, ARENA_NEW(arena, uint32_t, profile_function_count(profile) + 1)};
    uint32_t functions[PROFILE_MAX_DEPTH];
    for (size_t i = 0; callers.places && callees.places && i < profile->stacks.count; i++) {
        uint64_t weight = profile->stacks.items[i].weight;
        size_t depth = profile_read_stack(profile, i, functions);
        size_t at = 0;
        while (at < depth && functions[at] != focus) {
            at++;
        }
        if (at < depth) {
            found->inclusive = add_saturating(found->inclusive, weight);
            found->exclusive = add_saturating(found->exclusive, at ? 0 : weight);
            add_edge(arena, &callers, at + 1 < depth ? functions[at + 1] : NO_ROW, weight);
            add_edge(arena, &callees, at ? functions[at - 1] : NO_ROW, weight);
        }
    }
    return !arena->failed && SORT_ARRAY(arena, &found->callers, by_edge_weight, profile->names) &&
           SORT_ARRAY(arena, &found->callees, by_edge_weight, profile->names);
}
