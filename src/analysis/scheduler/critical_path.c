#include "analysis/scheduler/critical_path.h"

#include <stdlib.h>

#include "analysis/scheduler/stack_drivers.h"
#include "analysis/scheduler/wait_causes.h"
#include "base/select.h"

enum { MAX_CHAIN = 256 }; // threads that wait for one another at one moment

const char *path_state_name(enum path_state state) {
    static const char *const names[] = {"running", "ready", "disk", "timer", "dpc", "blocked", "unknown", "not_alive"};
    return names[state];
}

// One thread of the chain, which answers for the time back to `from_ns`.
struct level {
    uint32_t link;
    int64_t from_ns;
};

// The walk goes back in time, since only the end of a wait tells who ended it.
struct walk {
    struct arena *arena;
    const struct trace *trace;
    struct critical_path path;
    struct map link_rows; // by thread and waiter
    bool *is_in_chain;    // by thread
    struct level chain[MAX_CHAIN];
    size_t depth;
    int64_t at_ns;
};

// False if the thread is already waiting in the chain, as in a deadlock.
static bool follow(struct walk *walk, uint32_t thread, int64_t from_ns) {
    if (!thread || walk->is_in_chain[thread] || walk->depth == MAX_CHAIN) {
        return false;
    }
    uint32_t waiter = walk->depth ? walk->chain[walk->depth - 1].link : NO_ROW;
    uint32_t link = map_get(&walk->link_rows, thread, waiter, (uint32_t)walk->path.links.count);
    if (link == walk->path.links.count &&
        (!ARRAY_PUSH(walk->arena, &walk->path.links, (struct path_link){thread, waiter}) ||
         !map_put(walk->arena, &walk->link_rows, thread, waiter, link))) {
        return false;
    }
    walk->chain[walk->depth++] = (struct level){link, from_ns};
    walk->is_in_chain[thread] = true;
    return true;
}

static void emit(struct walk *walk, struct path_segment segment) {
    segment.end_ns = walk->at_ns;
    segment.link = walk->chain[walk->depth - 1].link;
    if (path_segment_us(&segment)) {
        ARRAY_PUSH(walk->arena, &walk->path.segments, segment);
    }
    walk->at_ns = segment.start_ns;
}

// Before a waker was born, the wait was for whoever created it.
static void step_outside_turns(struct walk *walk, uint32_t row, int64_t from_ns) {
    const struct thread *thread = &walk->trace->threads.items[row];
    struct path_segment segment = {.start_ns = from_ns, .turn = NO_ROW, .state = PATH_UNKNOWN};
    if (thread->has_end && walk->at_ns > thread->end_ns) {
        segment.state = PATH_NOT_ALIVE;
        segment.start_ns = MAX(from_ns, thread->end_ns);
    } else if (thread->has_start && walk->at_ns > thread->start_ns) {
        segment.start_ns = MAX(from_ns, thread->start_ns);
    } else if (thread->has_start) {
        segment.state = PATH_NOT_ALIVE;
        if (walk->depth > 1 && thread->start_event != NO_ROW &&
            follow(walk, walk->trace->events.items[thread->start_event].thread, from_ns)) {
            return;
        }
    }
    emit(walk, segment);
}

static void step(struct walk *walk, uint32_t thread, int64_t limit_ns) {
    struct thread_state state = thread_state_before(walk->trace, thread, walk->at_ns);
    int64_t from_ns = MAX(state.start_ns, limit_ns);
    if (!state.turn) {
        step_outside_turns(walk, thread, from_ns);
        return;
    }
    struct path_segment segment = {.start_ns = from_ns,
                                   .turn = (uint32_t)(state.turn - walk->trace->thread_turns.items),
                                   .state = state.kind == THREAD_RUNNING ? PATH_RUNNING : PATH_READY};
    if (state.kind == THREAD_BLOCKED) {
        struct wait_cause cause = wait_cause_of(walk->trace, state.turn);
        if (follow(walk, cause.thread, from_ns)) {
            walk->path.follows_messages |= cause.is_from_message;
            return;
        }
        segment.state = cause.state;
        segment.cause = cause.cause;
    }
    emit(walk, segment);
}

struct critical_path critical_path_of(struct arena *arena, const struct trace *trace, uint32_t thread, int64_t start_ns,
                                      int64_t end_ns) {
    struct walk walk = {.arena = arena, .trace = trace, .at_ns = end_ns};
    walk.is_in_chain = ARENA_NEW(arena, bool, trace->threads.count);
    if (!walk.is_in_chain || !follow(&walk, thread, start_ns)) {
        return walk.path;
    }
    while (walk.depth && !arena->failed) {
        struct level level = walk.chain[walk.depth - 1];
        uint32_t current = walk.path.links.items[level.link].thread;
        if (walk.at_ns > level.from_ns) {
            step(&walk, current, level.from_ns);
        } else {
            walk.is_in_chain[current] = false;
            walk.depth--;
        }
    }
    struct path_segment *segments = walk.path.segments.items;
    for (size_t i = 0, count = walk.path.segments.count; i < count / 2; i++) {
        struct path_segment later = segments[i];
        segments[i] = segments[count - 1 - i];
        segments[count - 1 - i] = later;
    }
    return walk.path;
}

uint32_t path_segment_stack(struct arena *arena, const struct trace *trace, const struct critical_path *path,
                            const struct path_segment *segment) {
    if (segment->state != PATH_RUNNING && segment->turn != NO_ROW) {
        uint32_t stack = trace->thread_turns.items[segment->turn].stack;
        bool borrows_request = stack == STACK_NONE && segment->state == PATH_DISK;
        return borrows_request ? trace->disk_ops.items[segment->cause].stack : stack;
    }
    struct tally stacks = {.arena = arena};
    struct row_range rows = SCOPE_ROWS(segment, &trace->samples, ns);
    for (size_t row = rows.first; row < rows.end; row++) {
        if (trace->samples.items[row].thread == path_segment_thread(path, segment)) {
            tally_add_ns(&stacks, trace->samples.items[row].stack, trace->samples.items[row].interval);
        }
    }
    tally_sort(&stacks, TALLY_BY_TIME);
    return stacks.rows.count ? stacks.rows.items[0].id : STACK_NONE;
}

static int compare_lengths(const void *a, const void *b, const void *context) {
    const struct path_segment *segments = context;
    return COMPARE(path_segment_us(&segments[*(const uint32_t *)b]), path_segment_us(&segments[*(const uint32_t *)a]));
}

// NULL when memory runs out.
static bool *choose_lone_segments(struct arena *arena, const struct critical_path *path, size_t limit) {
    size_t count = path->segments.count;
    bool *stands_alone = ARENA_NEW(arena, bool, count);
    uint32_t *by_length = ARENA_NEW(arena, uint32_t, count);
    if (!stands_alone || !by_length) {
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++) {
        by_length[i] = i;
    }
    select_first(arena, by_length, count, sizeof *by_length, limit, compare_lengths, path->segments.items);
    for (size_t i = 0, pieces = 1; i < MIN(count, limit); i++) {
        uint32_t row = by_length[i];
        pieces += (row > 0 && !stands_alone[row - 1]) + (row + 1 < count && !stands_alone[row + 1]);
        if (pieces > limit) {
            break;
        }
        stands_alone[row] = true;
    }
    return stands_alone;
}

struct path_pieces path_condense(struct arena *arena, const struct critical_path *path, size_t limit) {
    struct path_pieces pieces = {0};
    const bool *stands_alone = choose_lone_segments(arena, path, limit);
    for (size_t row = 0; stands_alone && row < path->segments.count; row++) {
        if (!pieces.count || stands_alone[row] || stands_alone[row - 1]) {
            ARRAY_PUSH(arena, &pieces, (struct path_piece){row, 1, row});
            continue;
        }
        struct path_piece *piece = &pieces.items[pieces.count - 1];
        piece->count++;
        if (path_segment_us(&path->segments.items[row]) > path_segment_us(&path->segments.items[piece->longest])) {
            piece->longest = row;
        }
    }
    return pieces;
}

const struct thread_turn *path_final_wait(const struct trace *trace, const struct critical_path *path) {
    const struct path_segment *last = path->segments.count ? &path->segments.items[path->segments.count - 1] : NULL;
    if (!last || last->state != PATH_BLOCKED) {
        return NULL;
    }
    const struct thread_turn *turn = &trace->thread_turns.items[last->turn];
    return turn_is_stuck(turn) ? turn : NULL;
}

struct nearness {
    const struct thread_turn *turns;
    int64_t ns;
};

static int compare_nearness(const void *a, const void *b, const void *context) {
    const struct nearness *near = context;
    return COMPARE(llabs(near->turns[*(const uint32_t *)a].start_ns - near->ns),
                   llabs(near->turns[*(const uint32_t *)b].start_ns - near->ns));
}

struct turn_rows turns_stuck_with(struct arena *arena, const struct trace *trace, const struct thread_turn *stuck) {
    struct turn_rows rows = {0};
    for (uint32_t thread = 1; thread < trace->threads.count; thread++) {
        const struct thread_turn *last = thread_last_turn(trace, thread);
        if (last && last != stuck && turn_is_stuck(last) && !(last->flags & TURN_LACKS_START) &&
            trace->threads.items[thread].process == trace->threads.items[stuck->thread].process) {
            ARRAY_PUSH(arena, &rows, (uint32_t)(last - trace->thread_turns.items));
        }
    }
    struct nearness nearness = {trace->thread_turns.items, stuck->start_ns};
    SORT_ARRAY(arena, &rows, compare_nearness, &nearness);
    return rows;
}
