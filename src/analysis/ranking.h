// Functions by weight, and one function's callers and callees.
#pragma once

#include "analysis/profile.h"

struct function_weight {
    uint64_t exclusive, inclusive; // as the leaf; anywhere on the stack, once however often it recurs
    uint64_t exclusive_count, inclusive_count;
    uint32_t function;
    uint32_t last_stack; // scratch
};

struct function_weights ARRAY_OF(struct function_weight);

// One row for each function number, whether or not it occurs. False when memory runs out.
MUST_USE bool functions_weigh(const struct profile *profile, struct function_weights *rows);

// Drops the functions that do not occur, and puts the first `wanted` in order. The rest only count.
MUST_USE bool functions_rank(const struct profile *profile, struct function_weights *rows, bool by_inclusive,
                             size_t wanted);

struct neighbour {
    uint64_t weight;
    uint32_t function; // NO_ROW for the caller of an outermost frame, and for the callee of a leaf
};

struct neighbour_list ARRAY_OF(struct neighbour);

struct neighbours {
    uint64_t exclusive, inclusive;
    struct neighbour_list callers, callees; // heaviest first; each adds up to `inclusive`
};

// Where the focus recurs, the occurrence nearest the leaf is used.
MUST_USE bool neighbours_find(const struct profile *profile, uint32_t focus, struct neighbours *found);
