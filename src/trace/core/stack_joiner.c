#include "trace/core/stack_joiner.h"

// Until the end, a half may stand for a key in `keys`. A user half may instead link the thread's waiting events: it
// holds the previous one's row plus 1.
#define HALF_IS_WAITING (UINT32_C(1) << 31)
#define HALF_IS_KEY (UINT32_C(1) << 30)

enum { SYSTEM_PID = 4 };

// With the coarse system clock thousands of events share a timestamp. The owner is among the latest.
enum { MOST_TIES_SEARCHED = 2048 };

static uint32_t use_key(struct stack_joiner *joiner, uint64_t key, bool is_kernel) {
    uint32_t *place = map_insert(joiner->arena, &joiner->open_keys, key, is_kernel);
    if (place && !*place && joiner->keys.count < HALF_IS_KEY - 1 &&
        ARRAY_PUSH(joiner->arena, &joiner->keys, (struct stack_key){0})) {
        *place = (uint32_t)joiner->keys.count;
    }
    if (!place || !*place) {
        return 0;
    }
    joiner->keys.items[*place - 1].uses++;
    return HALF_IS_KEY | (*place - 1);
}

// A key means the next definition after it, and is then free for other stacks.
static void define_key(struct stack_joiner *joiner, uint64_t key, struct raw_stack halves) {
    bool is_kernel = halves.kernel != 0;
    uint32_t place = map_get(&joiner->open_keys, key, is_kernel, 0);
    if (place) {
        joiner->keys.items[place - 1].part = halves.kernel | halves.user;
        map_remove(&joiner->open_keys, key, is_kernel);
    }
}

// One past the last event at or before a time. Owners are nearly always recent, so the search starts from the end.
static size_t end_of_time(const struct event_list *events, int64_t ns) {
    size_t high = events->count;
    size_t step = 1;
    for (; step <= high && events->items[high - step].ns > ns; step *= 2) {
        high -= step;
    }
    for (size_t low = step <= high ? high - step + 1 : 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (events->items[middle].ns > ns) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return high;
}

// A bystander is marked by a kernel half that no part has.
#define HALF_OF_BYSTANDER UINT32_MAX

// The event at the stack's time with its tid, else one with no tid; on the same processor if there is a choice. One
// that has its stack already gives way, since a coarse clock puts many events of a thread in one tick.
static uint32_t find_owner(const struct stack_joiner *joiner, const struct scanned_record *record, unsigned cpu,
                           bool is_user_half) {
    enum { SAME_CPU = 1, HAS_ROOM = 2, SAME_TID = 4, CAN_TAKE_IT = 8, PERFECT = 15 };
    uint32_t best = NO_ROW;
    int best_score = -1;
    size_t end = end_of_time(joiner->events, record->owner_ns);
    for (size_t row = end; row-- > 0 && end - row <= MOST_TIES_SEARCHED && best_score < PERFECT;) {
        const struct event *event = &joiner->events->items[row];
        if (event->ns != record->owner_ns) {
            break;
        }
        const struct raw_stack *stack = &joiner->stacks.items[row];
        bool same_cpu = joiner->buffers[event->buffer].place.cpu == cpu;
        bool same_tid = event->thread == record->tid;
        if (stack->kernel == HALF_OF_BYSTANDER || (!same_tid && event->thread != UNKNOWN_ID) ||
            (!record->tid && !same_cpu)) { // every processor's idle thread has tid 0
            continue;
        }
        bool has_room = is_user_half ? !stack->user || stack->user & HALF_IS_WAITING : !stack->kernel && !stack->user;
        int score = same_cpu * SAME_CPU + has_room * HAS_ROOM + same_tid * SAME_TID +
                    (has_room && (same_tid || same_cpu)) * CAN_TAKE_IT;
        if (score > best_score) {
            best = (uint32_t)row;
            best_score = score;
        }
    }
    return best;
}

// One user half serves every event of the thread since it entered the kernel. Returns whether there was any.
static bool complete_waiting(struct stack_joiner *joiner, uint32_t tid, uint32_t user) {
    uint32_t *last = map_find(&joiner->waiting, tid, 0);
    bool any = last && *last;
    while (last && *last) {
        struct raw_stack *stack = &joiner->stacks.items[*last - 1];
        *last = stack->user & ~HALF_IS_WAITING;
        stack->user = user;
    }
    return any;
}

static void give_stack(struct stack_joiner *joiner, uint32_t row, const struct scanned_record *from,
                       struct raw_stack halves) {
    struct raw_stack *stack = &joiner->stacks.items[row];
    if (stack->kernel || stack->user) {
        return;
    }
    *stack = halves;
    bool expects_user_half = halves.kernel && !halves.user && from->tid && from->pid && from->pid != SYSTEM_PID;
    uint32_t *last = expects_user_half ? map_insert(joiner->arena, &joiner->waiting, from->tid, 0) : NULL;
    if (last) {
        stack->user = HALF_IS_WAITING | *last;
        *last = row + 1;
    }
}

static void add_kernel_logged_stack(struct stack_joiner *joiner, const struct scanned_record *record, unsigned cpu,
                                    struct raw_stack halves) {
    if (!halves.kernel && !halves.user) {
        return;
    }
    uint32_t owner = find_owner(joiner, record, cpu, !halves.kernel);
    bool was_awaited = !halves.kernel && complete_waiting(joiner, record->tid, halves.user);
    if (owner == NO_ROW) {
        joiner->health->stacks_without_owner += !was_awaited;
        return;
    }
    struct event *event = &joiner->events->items[owner];
    event->thread = record->tid;
    event->process = event->process == UNKNOWN_ID ? record->pid : event->process;
    give_stack(joiner, owner, record, halves);
}

static void add_event(struct stack_joiner *joiner, const struct scanned_record *record, struct raw_stack halves) {
    uint32_t row = (uint32_t)joiner->stacks.count;
    bool is_bystander = record->role == ROLE_BYSTANDER;
    if (!ARRAY_PUSH(joiner->arena, &joiner->stacks,
                    (struct raw_stack){.kernel = is_bystander ? HALF_OF_BYSTANDER : 0})) {
        return;
    }
    if (halves.kernel || halves.user) {
        give_stack(joiner, row, record, halves);
    }
    if (record->role == ROLE_CLR_EVENT) {
        map_put(joiner->arena, &joiner->last_clr_events, record->tid, 0, row);
    } else if (record->role == ROLE_THREAD_END) {
        (void)complete_waiting(joiner, (uint32_t)record->key, 0);
    }
}

// It names no owner: it follows the runtime's own event on that thread.
static void add_clr_stack(struct stack_joiner *joiner, const struct scanned_record *record, struct raw_stack halves) {
    uint32_t owner = map_get(&joiner->last_clr_events, record->tid, 0, NO_ROW);
    if (owner == NO_ROW) {
        joiner->health->stacks_without_owner++;
    } else {
        give_stack(joiner, owner, record, halves);
    }
}

void stack_joiner_add(struct stack_joiner *joiner, const struct scanned_buffer *buffer,
                      const struct scanned_record *record) {
    struct raw_stack halves = {record->parts[PART_KERNEL], record->parts[PART_USER]};
    if (record->role == ROLE_KERNEL_KEY) {
        halves.kernel = use_key(joiner, record->key, true);
    } else if (record->role == ROLE_USER_KEY || record->has_key) {
        halves.user = use_key(joiner, record->key, false);
    }
    if (record->role < ROLE_STACK) {
        add_event(joiner, record, halves);
    } else if (record->role == ROLE_KEY_DEFINITION) {
        define_key(joiner, record->key, halves);
    } else if (record->role == ROLE_CLR_STACK) {
        add_clr_stack(joiner, record, halves);
    } else if (record->role == ROLE_LATE_USER_STACK) {
        joiner->health->stacks_without_owner += !complete_waiting(joiner, record->tid, halves.user);
    } else {
        add_kernel_logged_stack(joiner, record, buffer->found->place.cpu, halves);
    }
}

static uint32_t settle(const struct stack_joiner *joiner, uint32_t half) {
    if (half & HALF_IS_WAITING) { // a bystander's mark too
        return 0;
    }
    return half & HALF_IS_KEY ? joiner->keys.items[half & ~HALF_IS_KEY].part : half;
}

void stack_joiner_finish(struct stack_joiner *joiner) {
    for (size_t row = 0; row < joiner->stacks.count; row++) {
        struct raw_stack *stack = &joiner->stacks.items[row];
        *stack = (struct raw_stack){settle(joiner, stack->kernel), settle(joiner, stack->user)};
    }
    for (size_t i = 0; i < joiner->keys.count; i++) {
        joiner->health->undefined_stack_keys += joiner->keys.items[i].part ? 0 : joiner->keys.items[i].uses;
    }
    ARRAY_RELEASE(joiner->arena, &joiner->keys);
    map_release(joiner->arena, &joiner->open_keys);
    map_release(joiner->arena, &joiner->waiting);
    map_release(joiner->arena, &joiner->last_clr_events);
}
