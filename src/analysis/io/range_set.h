// Sets of disjoint address ranges, each with a value. Every operation takes logarithmic time, plus the ranges removed.
#pragma once

#include "base/array.h"

struct range {
    uint64_t start, end;
    uint32_t value;
};

struct range_node;

// Holds the nodes of any number of sets. A set is a number, which starts at 0. Starts at zero but for `arena`.
struct range_sets {
    struct arena *arena;
    ARRAY(struct range_node) nodes;
    uint32_t spare_nodes;
};

struct ranges ARRAY_OF(struct range);

// The range must be clear of the set's others. It is left out when memory runs out.
void range_set_add(struct range_sets *sets, uint32_t *set, struct range range);

// Removes what lies from `start` to `end`, cutting the ranges at its edges. The pieces replace the content of `taken`,
// in address order.
void range_set_take(struct range_sets *sets, uint32_t *set, uint64_t start, uint64_t end, struct ranges *taken);
