// A treap: a search tree by address and a heap by a seeded hash, so that no input can make it deep.
#include "analysis/io/range_set.h"

#include "base/hash.h"

// Node n is at n - 1, and 0 is none.
struct range_node {
    struct range range;
    uint32_t left, right;
};

static struct range_node *node_at(const struct range_sets *sets, uint32_t node) {
    return &sets->nodes.items[node - 1];
}

static uint32_t create_node(struct range_sets *sets, struct range range) {
    uint32_t node = sets->spare_nodes;
    if (!node) {
        return ARRAY_PUSH(sets->arena, &sets->nodes, (struct range_node){range}) ? (uint32_t)sets->nodes.count : 0;
    }
    sets->spare_nodes = node_at(sets, node)->left;
    *node_at(sets, node) = (struct range_node){range};
    return node;
}

static uint64_t priority_of(const struct range_sets *sets, uint32_t node) {
    return hash_pair(node_at(sets, node)->range.start, 0);
}

// All of `low` lies below all of `high`.
static uint32_t join(struct range_sets *sets, uint32_t low, uint32_t high) {
    if (!low || !high) {
        return low ? low : high;
    }
    if (priority_of(sets, low) > priority_of(sets, high)) {
        node_at(sets, low)->right = join(sets, node_at(sets, low)->right, high);
        return low;
    }
    node_at(sets, high)->left = join(sets, low, node_at(sets, high)->left);
    return high;
}

struct halves {
    uint32_t low, high;
};

// By where the ranges start.
static struct halves split(struct range_sets *sets, uint32_t tree, uint64_t address) {
    if (!tree) {
        return (struct halves){0};
    }
    struct range_node *node = node_at(sets, tree);
    if (node->range.start < address) {
        struct halves rest = split(sets, node->right, address);
        node->right = rest.low;
        return (struct halves){tree, rest.high};
    }
    struct halves rest = split(sets, node->left, address);
    node->left = rest.high;
    return (struct halves){rest.low, tree};
}

// The same, but a range that holds the address becomes two.
static struct halves cut(struct range_sets *sets, uint32_t tree, uint64_t address) {
    struct halves halves = split(sets, tree, address);
    uint32_t last = halves.low;
    while (last && node_at(sets, last)->right) {
        last = node_at(sets, last)->right;
    }
    if (last && node_at(sets, last)->range.end > address) {
        struct range rest = node_at(sets, last)->range;
        rest.start = node_at(sets, last)->range.end = address;
        halves.high = join(sets, create_node(sets, rest), halves.high);
    }
    return halves;
}

static void dissolve(struct range_sets *sets, uint32_t tree, struct ranges *taken) {
    while (tree) {
        struct range_node node = *node_at(sets, tree);
        dissolve(sets, node.left, taken);
        ARRAY_PUSH(sets->arena, taken, node.range);
        node_at(sets, tree)->left = sets->spare_nodes;
        sets->spare_nodes = tree;
        tree = node.right;
    }
}

void range_set_add(struct range_sets *sets, uint32_t *set, struct range range) {
    if (range.start < range.end) {
        struct halves halves = split(sets, *set, range.start);
        *set = join(sets, join(sets, halves.low, create_node(sets, range)), halves.high);
    }
}

void range_set_take(struct range_sets *sets, uint32_t *set, uint64_t start, uint64_t end, struct ranges *taken) {
    taken->count = 0;
    if (start < end) {
        struct halves outer = cut(sets, *set, start);
        struct halves inner = cut(sets, outer.high, end);
        dissolve(sets, inner.low, taken);
        *set = join(sets, outer.low, inner.high);
    }
}
