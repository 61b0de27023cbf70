#include "analysis/regions/activity_spans.h"

#include "analysis/events/event_walk.h"
#include "trace/providers.h"
#include "trace/schema/built_in.h"
#include "trace/schema/schema_set.h"

enum task_step {
    STEP_NONE,
    STEP_SCHEDULE = 7,
    STEP_RUN = 8,
    STEP_RUN_END = 9,
    STEP_WAIT = 10,
    STEP_RESUME = 11,
    STEP_RESUME_END = 13,
    STEP_POOL_WAIT = 57,
    STEP_ACTIVITY_START, // not an event's id
};

enum { OPCODE_START = 1, WAIT_IS_SYNCHRONOUS = 1, MOST_NESTED_TASKS = 16 };

// Activities are numbered from 1.
struct activity {
    struct work_spans spans; // by start
    uint32_t first_child, next_sibling;
    bool has_parent;
    uint64_t last_visit;
};

struct thread_work {
    ARRAY(int64_t) steps;
    uint32_t activity;         // 0 while unknown or none
    uint32_t last_awaited_for; // the activity whose await was its latest step
    uint32_t outer[MOST_NESTED_TASKS];
    size_t depth;
};

struct activity_spans {
    struct arena *arena;
    struct map numbers;
    ARRAY(struct activity) activities;
    struct thread_work **threads; // by row; NULL without task events
    struct map scheduled, awaited, blocked_on;
    uint64_t visits;
};

static enum task_step step_of(const struct event_identity *identity) {
    unsigned id = identity->id;
    if (is_from(identity, &task_provider)) {
        return (id >= STEP_SCHEDULE && id <= STEP_RESUME) || id == STEP_RESUME_END ? (enum task_step)id : STEP_NONE;
    }
    if (is_from(identity, &clr_provider)) {
        return id == STEP_POOL_WAIT ? STEP_POOL_WAIT : STEP_NONE;
    }
    return identity->format == FORMAT_MANIFEST && identity->opcode == OPCODE_START ? STEP_ACTIVITY_START : STEP_NONE;
}

static uint32_t number_of(struct activity_spans *all, const uint8_t *id) {
    uint32_t *number = id && (load_le64(id) | load_le64(id + 8))
                           ? map_insert(all->arena, &all->numbers, load_le64(id), load_le64(id + 8))
                           : NULL;
    if (number && !*number && ARRAY_PUSH(all->arena, &all->activities, (struct activity){0})) {
        *number = (uint32_t)all->activities.count;
    }
    return number ? *number : 0;
}

static void add_child(struct activity_spans *all, const struct record *start) {
    uint32_t parent = number_of(all, start->related_activity_id);
    uint32_t child = parent ? number_of(all, start->activity_id) : 0;
    if (child && !all->activities.items[child - 1].has_parent) {
        all->activities.items[child - 1].has_parent = true;
        all->activities.items[child - 1].next_sibling = all->activities.items[parent - 1].first_child;
        all->activities.items[parent - 1].first_child = child;
    }
}

static void end_span(struct activity_spans *all, uint32_t thread, uint32_t activity, int64_t ns) {
    const struct thread_work *work = all->threads[thread];
    if (activity && work->steps.count) {
        struct work_span span = {work->steps.items[work->steps.count - 1], ns, thread};
        ARRAY_PUSH(all->arena, &all->activities.items[activity - 1].spans, span);
    }
}

static void enter_task(struct thread_work *work, uint32_t activity) {
    if (work->depth < MOST_NESTED_TASKS) {
        work->outer[work->depth++] = work->activity;
    }
    work->activity = activity;
}

static uint64_t number_in(const struct payload *payload, const char *field) {
    const struct value *value = payload_find(payload, field);
    return value && value->kind <= VALUE_SIGNED ? value->number : 0;
}

static void take_step(struct activity_spans *all, const struct event_decoder *decoder, enum task_step step) {
    const struct event *event = decoder->event;
    struct thread_work *work = all->threads[event->thread];
    uint64_t task = number_in(&decoder->payload, "TaskID");
    uint32_t logged = step == STEP_POOL_WAIT ? 0 : number_of(all, decoder->record.activity_id);
    bool is_sending = step == STEP_SCHEDULE || step == STEP_WAIT;
    // An await returns to its caller, which may go on with the same activity, as before Task.WhenAll.
    bool went_on = is_sending && !work->activity && logged == work->last_awaited_for;
    end_span(all, event->thread, went_on ? logged : work->activity, event->ns);
    ARRAY_PUSH(all->arena, &work->steps, event->ns);
    work->activity = is_sending && logged ? logged : work->activity;
    work->last_awaited_for = 0;
    if (step == STEP_SCHEDULE) {
        map_put(all->arena, &all->scheduled, event->process, task, work->activity);
    } else if (step == STEP_WAIT && number_in(&decoder->payload, "Behavior") == WAIT_IS_SYNCHRONOUS) {
        map_put(all->arena, &all->blocked_on, event->thread, task, true);
    } else if (step == STEP_WAIT) {
        // Where several activities await one task, nothing says whose continuation is which.
        uint32_t other = map_get(&all->awaited, event->process, task, work->activity);
        map_put(all->arena, &all->awaited, event->process, task, other == work->activity ? other : 0);
        work->last_awaited_for = work->activity;
        work->activity = 0;
    } else if ((step == STEP_RESUME || step == STEP_RESUME_END) && map_find(&all->blocked_on, event->thread, task)) {
        // A blocking wait ends with both events, as if it had an empty continuation, and the thread's work goes on.
        if (step == STEP_RESUME_END) {
            map_remove(&all->blocked_on, event->thread, task);
        }
    } else if (step == STEP_RUN || step == STEP_RESUME) {
        uint32_t sender = map_get(step == STEP_RUN ? &all->scheduled : &all->awaited, event->process, task, 0);
        enter_task(work, sender ? sender : logged);
    } else {
        work->depth = step == STEP_POOL_WAIT ? 0 : work->depth;
        work->activity = work->depth ? work->outer[--work->depth] : 0;
    }
}

int compare_work_spans(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct work_span *)a)->start_ns, ((const struct work_span *)b)->start_ns);
}

static bool read_steps(struct activity_spans *all, struct event_decoder *decoder, const bool *kinds,
                       struct error *err) {
    const struct trace *trace = decoder->catalog->trace;
    struct event_walk walk = events_in(trace, &SCOPE_ALL, kinds, NULL, err);
    for (const struct event *event; !all->arena->failed && (event = event_walk_next(&walk));) {
        enum task_step step = step_of(&trace->kinds.items[event->kind].identity);
        if (!(step == STEP_ACTIVITY_START ? event_decode_header : event_decode)(decoder, event, err)) {
            return false;
        }
        struct thread_work **work = &all->threads[event->thread];
        if (step == STEP_ACTIVITY_START) {
            add_child(all, &decoder->record);
        } else if (event->thread && (*work || (*work = ARENA_NEW(all->arena, struct thread_work, 1)))) {
            take_step(all, decoder, step);
        }
    }
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        end_span(all, thread, all->threads[thread] ? all->threads[thread]->activity : 0, trace->facts.duration_ns);
    }
    for (size_t i = 0; i < all->activities.count; i++) {
        SORT_ARRAY(all->arena, &all->activities.items[i].spans, compare_work_spans, NULL);
    }
    return !all->arena->failed || fail_out_of_memory(err);
}

struct activity_spans *activity_spans_create(struct event_decoder *decoder, struct error *err) {
    const struct trace *trace = decoder->catalog->trace;
    struct activity_spans *all = ARENA_NEW(decoder->arena, struct activity_spans, 1);
    bool *kinds = ARENA_NEW(decoder->arena, bool, trace->kinds.count);
    struct thread_work **threads = ARENA_NEW(decoder->arena, struct thread_work *, trace->threads.count);
    if (!all || !kinds || !threads) {
        error_set_out_of_memory(err);
        return NULL;
    }
    *all = (struct activity_spans){.arena = decoder->arena, .threads = threads};
    bool has_task_events = false;
    for (size_t i = 0; i < trace->kinds.count; i++) {
        enum task_step step = step_of(&trace->kinds.items[i].identity);
        kinds[i] = step != STEP_NONE;
        has_task_events |= kinds[i] && step < STEP_POOL_WAIT;
    }
    return !has_task_events || read_steps(all, decoder, kinds, err) ? all : NULL;
}

static void collect_own(const struct activity_spans *all, const struct activity *activity, struct work_span whole,
                        struct work_spans *found) {
    const struct work_spans *spans = &activity->spans;
    for (size_t i = FIRST_AT_LEAST(spans, start_ns, whole.start_ns);
         i < spans->count && spans->items[i].start_ns < whole.end_ns; i++) {
        struct work_span span = spans->items[i];
        span.end_ns = MIN(span.end_ns, whole.end_ns);
        ARRAY_PUSH(all->arena, found, span);
    }
}

static struct work_span up_to_first_step(const struct activity_spans *all, struct work_span whole) {
    const struct thread_work *work = all->threads[whole.thread];
    size_t next =
        work ? search_first_at_least(work->steps.items, work->steps.count, sizeof(int64_t), 0, whole.start_ns + 1) : 0;
    whole.end_ns = work && next < work->steps.count ? MIN(work->steps.items[next], whole.end_ns) : whole.end_ns;
    return whole;
}

void activity_spans_collect(struct activity_spans *spans, const struct guid *activity, struct work_span whole,
                            struct work_spans *found) {
    uint32_t root = map_get(&spans->numbers, GUID_KEY(activity), 0);
    ARRAY(uint32_t) pending = {0};
    size_t first = found->count;
    if (!root || !ARRAY_PUSH(spans->arena, &pending, root) ||
        !ARRAY_PUSH(spans->arena, found, up_to_first_step(spans, whole))) {
        return;
    }
    spans->visits++;
    while (pending.count) {
        struct activity *next = &spans->activities.items[pending.items[--pending.count] - 1];
        if (next->last_visit == spans->visits) {
            continue;
        }
        next->last_visit = spans->visits;
        collect_own(spans, next, whole, found);
        for (uint32_t child = next->first_child; child; child = spans->activities.items[child - 1].next_sibling) {
            ARRAY_PUSH(spans->arena, &pending, child);
        }
    }
    found->count = found->count == first + 1 ? first : found->count;
}
