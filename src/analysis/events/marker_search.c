#include "analysis/events/marker_search.h"

#include "analysis/events/event_walk.h"
#include "base/utf8.h"

bool marker_names_kind(const char *text, const struct event_catalog *catalog, size_t row) {
    const struct kind_description *kind = &catalog->kinds[row];
    struct guid guid;
    return fold_contains(kind->name, text) || fold_contains(kind->provider, text) ||
           (guid_parse(text, &guid) && guid_equal(&guid, &catalog->trace->kinds.items[row].identity.provider));
}

static void add_stack_records(const struct trace *trace, const bool *is_named, struct marker_matches *matches) {
    for (size_t i = 0; i < trace->kinds.count; i++) {
        if (is_named[i]) {
            matches->stack_records += trace->kinds.items[i].count - matches->by_kind[i];
            matches->by_kind[i] = trace->kinds.items[i].count;
        }
    }
    matches->count += matches->stack_records;
    matches->by_process[0] += matches->stack_records;
}

bool markers_find(struct event_decoder *decoder, const struct marker_search *search, struct marker_matches *matches,
                  struct error *err) {
    struct arena *arena = decoder->arena;
    const struct event_catalog *catalog = decoder->catalog;
    const struct trace *trace = catalog->trace;
    bool *is_named = ARENA_NEW(arena, bool, trace->kinds.count);
    bool *may_match = ARENA_NEW(arena, bool, trace->kinds.count);
    *matches = (struct marker_matches){.by_kind = ARENA_NEW(arena, uint64_t, trace->kinds.count),
                                       .by_process = ARENA_NEW(arena, uint64_t, trace->processes.count)};
    if (!is_named || !may_match || !matches->by_kind || !matches->by_process) {
        return fail_out_of_memory(err);
    }
    for (size_t i = 0; i < trace->kinds.count; i++) {
        is_named[i] = search->kinds[i] && marker_names_kind(search->text, catalog, i);
        may_match[i] = is_named[i] || (search->kinds[i] && catalog->kinds[i].is_mark);
    }
    struct event_walk walk = events_in(trace, &search->scope, may_match, search->progress, err);
    for (const struct event *event; (event = event_walk_next(&walk));) {
        if (!is_named[event->kind] && !event_decode(decoder, event, err)) {
            return false;
        }
        if (is_named[event->kind] || fold_contains(event_mark_text(decoder), search->text)) {
            matches->by_kind[event->kind]++;
            matches->by_process[event->process]++;
            if (matches->count++ < search->rows_wanted) {
                ARRAY_PUSH(arena, &matches->first_rows, (uint32_t)(event - trace->events.items));
            }
        }
    }
    if (!scope_is_narrowed(&search->scope)) {
        add_stack_records(trace, is_named, matches);
    }
    return !walk.is_cancelled && (!arena->failed || fail_out_of_memory(err));
}
