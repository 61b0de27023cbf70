#include "analysis/io/holdings.h"

#include "analysis/io/range_set.h"
#include "base/map.h"

struct holdings heap_holdings(struct arena *arena, const struct trace *trace, const struct scope *scope) {
    struct holdings holdings = {0};
    struct row_range rows = SCOPE_ROWS(scope, &trace->heap_blocks, ns);
    for (size_t i = rows.first; i < rows.end; i++) {
        const struct heap_block *block = &trace->heap_blocks.items[i];
        if (block->holds_memory && block->bytes && scope_has(scope, block->process, block->thread)) {
            ARRAY_PUSH(
                arena, &holdings,
                (struct holding){block->ns, block->freed_ns, block->bytes, (uint32_t)i, block->process, block->stack});
        }
    }
    return holdings;
}

// Keeping the gaps too means that a commit visits only what it changes, however often a large range is recommitted.
struct address_space {
    uint32_t committed; // each range's value is its commit's row
    uint32_t uncommitted;
    bool is_started;
};

struct replay {
    const struct trace *trace;
    const struct scope *scope;
    struct range_sets sets;
    struct ranges taken;
    struct map reservations; // (process, base) -> row
    struct holdings holdings;
};

static void commit(struct replay *replay, struct address_space *space, struct range range) {
    range_set_take(&replay->sets, &space->uncommitted, range.start, range.end, &replay->taken);
    for (size_t i = 0; i < replay->taken.count; i++) {
        replay->taken.items[i].value = range.value;
        range_set_add(&replay->sets, &space->committed, replay->taken.items[i]);
    }
}

static void decommit(struct replay *replay, struct address_space *space, uint64_t start, uint64_t end, int64_t ns) {
    range_set_take(&replay->sets, &space->committed, start, end, &replay->taken);
    for (size_t i = 0; i < replay->taken.count; i++) {
        struct range piece = replay->taken.items[i];
        const struct virtual_op *op = &replay->trace->virtual_ops.items[piece.value];
        if (scope_has(replay->scope, op->process, op->thread) && scope_has_time(replay->scope, op->ns)) {
            ARRAY_PUSH(replay->sets.arena, &replay->holdings,
                       (struct holding){op->ns, ns, piece.end - piece.start, piece.value, op->process, op->stack});
        }
    }
    range_set_take(&replay->sets, &space->uncommitted, start, end, &replay->taken);
    range_set_add(&replay->sets, &space->uncommitted, (struct range){start, end});
}

static void apply(struct replay *replay, struct address_space *space, uint32_t row) {
    const struct virtual_op *ops = replay->trace->virtual_ops.items;
    const struct virtual_op *op = &ops[row];
    if (!space->is_started) {
        range_set_add(&replay->sets, &space->uncommitted, (struct range){0, UINT64_MAX});
        space->is_started = true;
    }
    if (op->is_free) {
        // As in VirtualFree itself, no size means the whole reservation.
        uint32_t sized = op->bytes ? row : map_get(&replay->reservations, op->process, op->base, row);
        decommit(replay, space, op->base, op->base + ops[sized].bytes, op->ns);
        if (op->flags & VIRTUAL_RELEASE) {
            map_remove(&replay->reservations, op->process, op->base);
        }
        return;
    }
    if (op->flags & VIRTUAL_RESERVE || !map_find(&replay->reservations, op->process, op->base)) {
        map_put(replay->sets.arena, &replay->reservations, op->process, op->base, row);
    }
    if (op->flags & VIRTUAL_COMMIT) {
        commit(replay, space, (struct range){op->base, op->base + op->bytes, row});
    }
}

static int compare_holdings(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct holding *)a)->allocation, ((const struct holding *)b)->allocation);
}

// What happened before the window decides which pages a commit in it adds, so the whole trace is replayed.
struct holdings virtual_holdings(struct arena *arena, const struct trace *trace, const struct scope *scope) {
    struct replay replay = {.trace = trace, .scope = scope, .sets.arena = arena};
    struct address_space *spaces = ARENA_NEW(arena, struct address_space, trace->processes.count);
    for (size_t i = 0; spaces && i < trace->virtual_ops.count; i++) {
        uint32_t process = trace->virtual_ops.items[i].process;
        if (scope_has_process(scope, process)) {
            apply(&replay, &spaces[process], (uint32_t)i);
        }
    }
    for (size_t i = 0; spaces && i < trace->processes.count; i++) {
        if (spaces[i].committed) {
            decommit(&replay, &spaces[i], 0, UINT64_MAX, TIME_LIMIT_NS);
        }
    }
    SORT_ARRAY(arena, &replay.holdings, compare_holdings, NULL);
    return replay.holdings;
}
