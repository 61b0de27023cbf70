#include "analysis/call_tree.h"

// What is left of a stack below the node that holds it: a run in `steps`, in the tree's direction.
struct path {
    size_t next, end;
    uint64_t weight;
};

struct branch {
    struct tree_node node;
    size_t first_path, end_path;
    uint32_t parent;
    uint32_t first_child, last_child, next_sibling; // among those kept; 0 for none
    bool is_kept;
};

struct builder {
    const struct profile *profile;
    struct arena *arena;
    size_t max_depth;
    ARRAY(uint32_t) steps;
    ARRAY(struct path) paths;
    struct path *spare_paths;
    ARRAY(struct branch) branches; // the first stands above the roots
    ARRAY(uint32_t) waiting;       // a heap of branches that are not kept yet, heaviest on top
    uint32_t *branch_of;           // by function, for the branch being opened
};

static void add_path(struct builder *job, const struct tree_request *request, size_t index) {
    const struct weighted_stack *sum = &job->profile->stacks.items[index];
    uint32_t functions[PROFILE_MAX_DEPTH];
    size_t depth = profile_read_stack(job->profile, index, functions);
    size_t start = request->is_bottom_up ? 0 : depth - 1;
    if (request->root != NO_ROW) {
        for (start = 0; start < depth && functions[start] != request->root;) {
            start++;
        }
    }
    if (start >= depth) {
        return;
    }
    size_t count = MIN(request->is_bottom_up ? depth - start : start + 1, request->max_depth + 1);
    if (ARRAY_RESERVE(job->arena, &job->steps, count) &&
        ARRAY_PUSH(job->arena, &job->paths, (struct path){job->steps.count, job->steps.count + count, sum->weight})) {
        for (size_t i = 0; i < count; i++) {
            job->steps.items[job->steps.count++] = functions[request->is_bottom_up ? start + i : start - i];
        }
    }
}

static bool goes_first(const struct builder *job, uint32_t a, uint32_t b) {
    const struct tree_node *first = &job->branches.items[a].node, *second = &job->branches.items[b].node;
    int order = COMPARE(second->weight, first->weight);
    order = order ? order : COMPARE(first->depth, second->depth);
    order = order ? order : frame_names_compare(job->profile->names, first->function, second->function);
    return order ? order < 0 : job->branches.items[a].parent < job->branches.items[b].parent;
}

static void push_waiting(struct builder *job, uint32_t branch) {
    if (!ARRAY_PUSH(job->arena, &job->waiting, branch)) {
        return;
    }
    uint32_t *heap = job->waiting.items;
    size_t at = job->waiting.count - 1;
    for (; at && goes_first(job, branch, heap[(at - 1) / 2]); at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = branch;
}

static void pop_waiting(struct builder *job) {
    uint32_t *heap = job->waiting.items;
    size_t count = --job->waiting.count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && goes_first(job, heap[child + 1], heap[child]);
        if (!goes_first(job, heap[child], heap[count])) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
}

// Adds a branch for each next step of the parent's paths. Each `end_path` is left as a count.
static bool add_children(struct builder *job, uint32_t parent, uint32_t depth) {
    size_t first_child = job->branches.count;
    for (size_t i = job->branches.items[parent].first_path; i < job->branches.items[parent].end_path; i++) {
        const struct path *path = &job->paths.items[i];
        if (path->next == path->end) {
            struct tree_node *node = &job->branches.items[parent].node;
            node->own_weight = add_saturating(node->own_weight, path->weight);
            continue;
        }
        uint32_t function = job->steps.items[path->next];
        if (job->branch_of[function] < first_child) {
            job->branch_of[function] = (uint32_t)job->branches.count;
            if (!ARRAY_PUSH(job->arena, &job->branches,
                            (struct branch){{.function = function, .depth = depth}, .parent = parent})) {
                return false;
            }
        }
        struct branch *child = &job->branches.items[job->branch_of[function]];
        child->node.weight = add_saturating(child->node.weight, path->weight);
        child->end_path++;
    }
    return true;
}

// Sorts the parent's paths by their next step, so that each child owns a run of them.
static void open_branch(struct builder *job, uint32_t parent) {
    size_t first_child = job->branches.count;
    if (!add_children(job, parent, parent ? job->branches.items[parent].node.depth + 1 : 0)) {
        return;
    }
    struct branch *branches = job->branches.items;
    size_t first = branches[parent].first_path, end = first;
    for (size_t child = first_child; child < job->branches.count; child++) {
        branches[child].first_path = end;
        end += branches[child].end_path;
        branches[child].end_path = branches[child].first_path;
        if (branches[child].node.depth < job->max_depth) {
            push_waiting(job, (uint32_t)child);
        }
    }
    for (size_t i = first; i < branches[parent].end_path; i++) {
        struct path path = job->paths.items[i];
        if (path.next < path.end) {
            struct branch *child = &branches[job->branch_of[job->steps.items[path.next++]]];
            job->spare_paths[child->end_path++] = path;
        }
    }
    if (end > first) {
        memcpy(job->paths.items + first, job->spare_paths + first, (end - first) * sizeof *job->spare_paths);
    }
}

static void keep_heaviest(struct builder *job, const struct tree_request *request) {
    size_t bytes = 0;
    for (size_t kept = 0; kept < request->max_nodes && job->waiting.count && !job->arena->failed; kept++) {
        uint32_t best = job->waiting.items[0];
        const struct tree_node *node = &job->branches.items[best].node;
        bytes += request->bytes_per_node + strlen(profile_function_name(job->profile, node->function));
        if (node->weight < request->min_weight || (kept && bytes > request->max_bytes)) {
            return;
        }
        pop_waiting(job);
        struct branch *parent = &job->branches.items[job->branches.items[best].parent];
        *(parent->last_child ? &job->branches.items[parent->last_child].next_sibling : &parent->first_child) = best;
        parent->last_child = best;
        job->branches.items[best].is_kept = true;
        open_branch(job, best);
    }
}

static void list_nodes(struct builder *job, struct call_tree *tree) {
    const struct branch *branches = job->branches.items;
    for (uint32_t at = branches[0].first_child; at;) {
        ARRAY_PUSH(job->arena, &tree->nodes, branches[at].node);
        if (branches[at].first_child) {
            at = branches[at].first_child;
            continue;
        }
        while (at && !branches[at].next_sibling) {
            at = branches[at].parent;
        }
        at = branches[at].next_sibling;
    }
}

bool call_tree_build(const struct profile *profile, const struct tree_request *request, struct call_tree *tree) {
    struct builder job = {.profile = profile, .arena = profile->arena, .max_depth = request->max_depth};
    *tree = (struct call_tree){0};
    for (size_t i = 0; i < profile->stacks.count; i++) {
        add_path(&job, request, i);
    }
    job.spare_paths = ARENA_NEW(job.arena, struct path, job.paths.count);
    job.branch_of = ARENA_NEW(job.arena, uint32_t, profile_function_count(profile));
    if (!job.spare_paths || !job.branch_of ||
        !ARRAY_PUSH(job.arena, &job.branches, (struct branch){.end_path = job.paths.count})) {
        return false;
    }
    for (size_t i = 0; i < job.paths.count; i++) {
        tree->weight = add_saturating(tree->weight, job.paths.items[i].weight);
    }
    open_branch(&job, 0);
    keep_heaviest(&job, request);
    for (size_t i = 1; i < job.branches.count; i++) {
        const struct branch *branch = &job.branches.items[i];
        if (!branch->is_kept) {
            struct tree_node *parent = &job.branches.items[branch->parent].node;
            parent->omitted_weight = add_saturating(parent->omitted_weight, branch->node.weight);
            tree->omitted_branches++;
        }
    }
    tree->omitted_weight = job.branches.items[0].node.omitted_weight;
    list_nodes(&job, tree);
    ARRAY_RELEASE(job.arena, &job.steps);
    return !job.arena->failed;
}
