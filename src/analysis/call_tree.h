// A profile as a tree, pruned to its heaviest nodes. Only the nodes that are kept are ever opened.
#pragma once

#include "analysis/profile.h"

struct tree_request {
    bool is_bottom_up; // the roots are the leaves of the stacks, and a node's children are its callers
    uint32_t root;     // a function to start from, or NO_ROW. Where it recurs, the occurrence nearest the leaf is used
    size_t max_nodes, max_depth;
    uint64_t min_weight;
    size_t max_bytes, bytes_per_node; // a node also costs the length of its name
};

struct tree_node {
    uint64_t weight;         // of the stacks that pass through it
    uint64_t own_weight;     // of those that go no further
    uint64_t omitted_weight; // of its children that were left out
    uint32_t function;
    uint32_t depth; // 0 for a root
};

struct call_tree {
    ARRAY(struct tree_node) nodes; // each is followed by its children, heaviest first
    uint64_t weight;
    uint64_t omitted_weight; // of the roots that were left out
    size_t omitted_branches;
};

// False when memory runs out.
MUST_USE bool call_tree_build(const struct profile *profile, const struct tree_request *request,
                              struct call_tree *tree);
