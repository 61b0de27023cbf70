// Pairs start events with stop events. The whole trace is read, since either end may lie outside the window.
#include "analysis/events/event_walk.h"
#include "analysis/regions/definitions.h"
#include "analysis/regions/finders.h"
#include "base/string_pool.h"
#include "base/utf8.h"

struct endpoint {
    struct guid activity, related_activity;
    uint64_t field_values[REGION_MAX_KEY_FIELDS]; // a number, or the number of a text
    uint8_t field_types[REGION_MAX_KEY_FIELDS];   // enum key_type
    uint8_t ends;
    uint32_t event;
};

enum key_type { KEY_ABSENT, KEY_NUMBER, KEY_TEXT };

struct endpoints ARRAY_OF(struct endpoint);

struct pairing_method {
    enum region_pairing pairing;
    size_t field;
    bool uses_related_activity; // of the start, which is then a transfer into the activity
    bool crosses_processes;
};

// What became of an endpoint. Others are numbered from 1.
struct fate {
    uint32_t start;       // of a stop
    uint32_t open_before; // of a start: the latest with its key that was still open
    bool is_finished;     // of a start
};

struct outcome {
    struct pairing_method method;
    struct fate *fates;
    uint64_t clear_pairs; // that overlap no other
    bool has_second_starts;
};

// A start whose stop never comes, as when it was lost, does not make every later instance doubtful.
static bool overlaps(const struct outcome *outcome, uint32_t start) {
    uint32_t other = outcome->fates[start - 1].open_before;
    return other && outcome->fates[other - 1].is_finished;
}

struct pairing {
    struct event_decoder *decoder;
    const struct trace *trace;
    const struct region_request *request;
    struct string_pool texts;
};

static void read_key_fields(struct pairing *all, const struct region_definition *definition,
                            struct endpoint *endpoint) {
    for (size_t i = 0; i < definition->field_count; i++) {
        const char *name = (endpoint->ends & REGION_STARTS ? definition->start_fields : definition->stop_fields)[i];
        const struct value *value = payload_find(&all->decoder->payload, name);
        if (value) {
            bool is_number = value->kind <= VALUE_SIGNED;
            endpoint->field_types[i] = is_number ? KEY_NUMBER : KEY_TEXT;
            endpoint->field_values[i] =
                is_number ? value->number : string_pool_add_text(&all->texts, event_value_text(all->decoder, value));
        }
    }
}

static bool read_endpoint(struct pairing *all, const struct region_definition *definition, struct endpoint *endpoint,
                          struct error *err) {
    struct event_decoder *decoder = all->decoder;
    const struct region_request *request = all->request;
    bool needs_fields = definition->field_count || request->start_mark;
    if (!(needs_fields ? event_decode : event_decode_header)(decoder, &all->trace->events.items[endpoint->event],
                                                             err)) {
        return false;
    }
    if (request->start_mark) {
        const char *text = event_mark_text(decoder);
        bool starts = fold_contains(text, request->start_mark);
        bool stops = fold_contains(text, request->stop_mark);
        // With "load" and "load done", the longer text is the one that was meant.
        int order = starts && stops ? COMPARE(strlen(request->start_mark), strlen(request->stop_mark)) : 0;
        endpoint->ends = (starts && order >= 0 ? REGION_STARTS : 0) | (stops && order <= 0 ? REGION_STOPS : 0);
    }
    if (decoder->record.activity_id) {
        memcpy(&endpoint->activity, decoder->record.activity_id, sizeof endpoint->activity);
    }
    if (decoder->record.related_activity_id) {
        memcpy(&endpoint->related_activity, decoder->record.related_activity_id, sizeof endpoint->related_activity);
    }
    read_key_fields(all, definition, endpoint);
    return true;
}

// `lists` has one for each definition.
static bool read_endpoints(struct pairing *all, const struct region_definitions *definitions, struct endpoints *lists,
                           struct error *err) {
    struct arena *arena = all->decoder->arena;
    bool *kinds = ARENA_NEW(arena, bool, all->trace->kinds.count);
    if (!kinds) {
        return fail_out_of_memory(err);
    }
    for (size_t i = 0; i < all->trace->kinds.count; i++) {
        kinds[i] = definitions->roles[i].ends;
    }
    struct event_walk walk = events_in(all->trace, &SCOPE_ALL, kinds, all->request->progress, err);
    for (const struct event *event; (event = event_walk_next(&walk));) {
        struct kind_role role = definitions->roles[event->kind];
        struct endpoint endpoint = {.ends = (uint8_t)role.ends, .event = (uint32_t)(event - all->trace->events.items)};
        if (!read_endpoint(all, &definitions->list.items[role.definition], &endpoint, err)) {
            return false;
        }
        if (endpoint.ends && !ARRAY_PUSH(arena, &lists[role.definition], endpoint)) {
            return fail_out_of_memory(err);
        }
    }
    return !walk.is_cancelled;
}

// False if the event lacks what the method pairs by.
static bool key_of(const struct pairing_method *method, const struct endpoint *endpoint, const struct event *event,
                   uint64_t key[2]) {
    key[0] = key[1] = 0;
    if (method->pairing == PAIR_BY_ACTIVITY) {
        bool is_related = method->uses_related_activity && (endpoint->ends & REGION_STARTS);
        memcpy(key, is_related ? &endpoint->related_activity : &endpoint->activity, sizeof(struct guid));
        return key[0] | key[1];
    }
    if (method->pairing == PAIR_BY_FIELD) {
        key[0] = endpoint->field_values[method->field];
        key[1] = (uint64_t)(method->crosses_processes ? 0 : event->process) << 8 | endpoint->field_types[method->field];
        return endpoint->field_types[method->field] != KEY_ABSENT;
    }
    key[0] = method->pairing == PAIR_BY_THREAD ? event->thread : 0;
    return method->pairing != PAIR_BY_THREAD || event->thread;
}

// The open starts of one key are a list through `earlier`, the latest first. A stop takes the latest, as nested calls
// need, unless a recent one is on its own thread.
static uint32_t take_start(const struct trace *trace, const struct endpoints *endpoints, uint32_t *earlier,
                           uint32_t *latest, uint32_t thread) {
    enum { MOST_COMPARED = 32 };
    uint32_t *chosen = latest;
    uint32_t *link = latest;
    for (int i = 0; i < MOST_COMPARED && *link; i++, link = &earlier[*link - 1]) {
        if (trace->events.items[endpoints->items[*link - 1].event].thread == thread) {
            chosen = link;
            break;
        }
    }
    uint32_t start = *chosen;
    *chosen = earlier[start - 1];
    return start;
}

static struct outcome pair_by(struct arena *arena, const struct trace *trace, const struct endpoints *endpoints,
                              struct pairing_method method) {
    struct outcome outcome = {method, ARENA_NEW(arena, struct fate, endpoints->count)};
    uint32_t *earlier = ARENA_NEW(arena, uint32_t, endpoints->count);
    struct map open = {0};
    if (!outcome.fates || !earlier) {
        return outcome;
    }
    for (size_t i = 0; i < endpoints->count; i++) {
        const struct endpoint *endpoint = &endpoints->items[i];
        const struct event *event = &trace->events.items[endpoint->event];
        uint64_t key[2];
        if (!key_of(&method, endpoint, event, key)) {
            continue;
        }
        uint32_t latest = map_get(&open, key[0], key[1], 0);
        if (latest && (endpoint->ends & REGION_STOPS)) {
            outcome.fates[i].start = take_start(trace, endpoints, earlier, &latest, event->thread);
            outcome.fates[outcome.fates[i].start - 1].is_finished = true;
        }
        if (endpoint->ends & REGION_STARTS) {
            outcome.fates[i].open_before = earlier[i] = latest;
            outcome.has_second_starts |= latest != 0;
            latest = (uint32_t)i + 1;
        }
        if (latest) {
            map_put(arena, &open, key[0], key[1], latest);
        } else {
            map_remove(&open, key[0], key[1]);
        }
    }
    for (size_t i = 0; i < endpoints->count; i++) {
        outcome.clear_pairs += outcome.fates[i].start && !overlaps(&outcome, outcome.fates[i].start);
    }
    return outcome;
}

enum { MOST_METHODS = 4 + 2 * REGION_MAX_KEY_FIELDS };

// Those that the request allows, the most trustworthy first.
static size_t list_methods(const struct region_request *request, const struct region_definition *definition,
                           struct pairing_method methods[MOST_METHODS]) {
    enum region_pairing wanted = request->field ? PAIR_BY_FIELD : request->pairing;
    wanted = wanted == PAIR_AUTOMATICALLY && request->start_mark ? PAIR_BY_ORDER : wanted;
    size_t count = 0;
    if (wanted == PAIR_AUTOMATICALLY || wanted == PAIR_BY_ACTIVITY) {
        methods[count++] = (struct pairing_method){PAIR_BY_ACTIVITY};
        methods[count++] = (struct pairing_method){PAIR_BY_ACTIVITY, .uses_related_activity = true};
    }
    for (size_t i = 0; i < 2 * definition->field_count; i++) {
        methods[count++] = (struct pairing_method){PAIR_BY_FIELD, i / 2, .crosses_processes = i % 2};
    }
    if (wanted == PAIR_AUTOMATICALLY || wanted == PAIR_BY_THREAD) {
        methods[count++] = (struct pairing_method){PAIR_BY_THREAD};
    }
    if (wanted == PAIR_AUTOMATICALLY || wanted == PAIR_BY_ORDER) {
        methods[count++] = (struct pairing_method){PAIR_BY_ORDER};
    }
    return count;
}

// A less trustworthy method must do much better to be chosen: with work that changes threads, pairing by thread finds
// many pairs that are all wrong.
static struct outcome pair_best(struct arena *arena, const struct trace *trace, const struct endpoints *endpoints,
                                const struct pairing_method *methods, size_t method_count) {
    size_t starts = 0;
    size_t stops = 0;
    for (size_t i = 0; i < endpoints->count; i++) {
        starts += (endpoints->items[i].ends & REGION_STARTS) != 0;
        stops += (endpoints->items[i].ends & REGION_STOPS) != 0;
    }
    struct outcome best = pair_by(arena, trace, endpoints, methods[0]);
    for (size_t i = 1; i < method_count && 2 * best.clear_pairs < MIN(starts, stops); i++) {
        struct outcome other = pair_by(arena, trace, endpoints, methods[i]);
        bool is_guesswork = methods[i].pairing == PAIR_BY_ORDER && other.has_second_starts;
        best = other.clear_pairs > 2 * best.clear_pairs && !is_guesswork ? other : best;
    }
    return best;
}

static struct region_instance instance_between(const struct trace *trace, uint32_t start_row, uint32_t stop_row) {
    const struct event *start = &trace->events.items[start_row];
    const struct event *stop = stop_row == NO_ROW ? start : &trace->events.items[stop_row];
    return (struct region_instance){start->ns,      stop_row == NO_ROW ? trace->facts.duration_ns : stop->ns,
                                    start->process, start->thread,
                                    stop->process,  stop->thread,
                                    start_row,      stop_row};
}

static void fill_group(const struct pairing *all, const struct endpoints *endpoints, const struct outcome *outcome,
                       struct region_group *group) {
    const struct scope *scope = &all->request->scope;
    struct arena *arena = all->decoder->arena;
    for (size_t i = 0; i < endpoints->count; i++) {
        const struct endpoint *endpoint = &endpoints->items[i];
        const struct event *event = &all->trace->events.items[endpoint->event];
        uint32_t start = outcome->fates[i].start;
        if (start) {
            struct region_instance instance =
                instance_between(all->trace, endpoints->items[start - 1].event, endpoint->event);
            if (region_is_in_scope(scope, instance)) {
                ARRAY_PUSH(arena, &group->instances, instance);
                group->overlapping_starts += overlaps(outcome, start);
            }
        } else if (endpoint->ends == REGION_STOPS) {
            group->unmatched_stops +=
                scope_has(scope, event->process, event->thread) && scope_has_time(scope, event->ns);
        }
        struct region_instance open = instance_between(all->trace, endpoint->event, NO_ROW);
        if (endpoint->ends == REGION_STARTS && !outcome->fates[i].is_finished && region_is_in_scope(scope, open)) {
            ARRAY_PUSH(arena, &group->unfinished, open);
        }
    }
}

static bool add_group(const struct pairing *all, const struct region_definition *definition,
                      const struct endpoints *endpoints, struct region_report *report) {
    struct pairing_method methods[MOST_METHODS];
    size_t method_count = list_methods(all->request, definition, methods);
    unsigned ends = 0;
    for (size_t i = 0; i < endpoints->count; i++) {
        ends |= endpoints->items[i].ends;
    }
    // Many providers log a "Start" that no event was ever meant to stop.
    bool is_wanted = ends == (REGION_STARTS | REGION_STOPS) || definition->is_chosen || all->request->name;
    if (!method_count || !is_wanted) {
        return true;
    }
    struct arena scratch = {0};
    struct outcome outcome = pair_best(&scratch, all->trace, endpoints, methods, method_count);
    bool ok = !scratch.failed && outcome.fates;
    if (ok) {
        struct region_group group = {definition->provider, definition->name, REGION_PAIRED, outcome.method.pairing};
        group.field = group.pairing == PAIR_BY_FIELD ? definition->start_fields[outcome.method.field] : NULL;
        fill_group(all, endpoints, &outcome, &group);
        ok = ARRAY_PUSH(all->decoder->arena, &report->groups, group);
    }
    arena_deinit(&scratch);
    return ok;
}

bool find_paired_regions(struct event_decoder *decoder, const struct region_request *request,
                         struct region_report *report, struct error *err) {
    struct pairing all = {decoder, decoder->catalog->trace, request, {.arena = decoder->arena}};
    struct region_definitions definitions;
    struct endpoints *lists = regions_define(decoder->arena, decoder->catalog, request, &definitions)
                                  ? ARENA_NEW(decoder->arena, struct endpoints, definitions.list.count)
                                  : NULL;
    if (!lists) {
        return fail_out_of_memory(err);
    }
    if (definitions.list.count && !read_endpoints(&all, &definitions, lists, err)) {
        return false;
    }
    for (size_t i = 0; i < definitions.list.count; i++) {
        if (!add_group(&all, &definitions.list.items[i], &lists[i], report)) {
            return fail_out_of_memory(err);
        }
        ARRAY_RELEASE(decoder->arena, &lists[i]);
    }
    return true;
}
