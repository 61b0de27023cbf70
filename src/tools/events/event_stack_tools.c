// Stacks of the events of any provider.
#include "analysis/events/event_source.h"
#include "tools/events/event_tools.h"

enum { TOP_EVENT_NAMES = 20 };

static bool prepare_kinds(struct call *call, struct source_query *query) {
    const struct event_catalog *catalog = call_event_catalog(call, call->loaded);
    struct kind_request request = {arg_text(call, "providerName"), .name_part = arg_text(call, "eventNameSubstring")};
    query->filter = catalog ? call_select_kinds(call, catalog, &request) : NULL;
    return query->filter;
}

struct kind_counting {
    const struct trace *trace;
    uint64_t *by_kind;
};

static void count_kinds(void *context, const struct source_item *items, size_t count) {
    struct kind_counting *counting = context;
    for (size_t i = 0; i < count; i++) {
        counting->by_kind[counting->trace->events.items[items[i].row].kind]++;
    }
}

static bool write_event_extras(struct call *call, const struct source_query *query,
                               UNUSED const struct source_totals *totals) {
    const struct event_catalog *catalog = call_event_catalog(call, call->loaded);
    struct kind_counting counting = {query->trace, ARENA_NEW(call->arena, uint64_t, query->trace->kinds.count)};
    if (!catalog || !counting.by_kind) {
        return fail_out_of_memory(call->err);
    }
    source_scan(query, count_kinds, &counting);
    call_warn_of_unnamed_kinds(call, catalog, query->filter);
    json_string(call->out, "providerName", arg_string(call, "providerName"));
    json_optional_string(call->out, "eventNameSubstring", arg_text(call, "eventNameSubstring"));
    struct name_counts names = count_by_event_name(call->arena, catalog, counting.by_kind);
    struct page page = page_side(call, "topEventNames", names.count, TOP_EVENT_NAMES);
    for (size_t i; page_next(&page, &i);) {
        json_begin_object(call->out, NULL);
        json_string(call->out, "eventName", catalog->kinds[names.items[i].kind].name);
        json_uint(call->out, "count", names.items[i].count);
        json_end_object(call->out);
    }
    return true;
}

const struct stack_source generic_event_stacks = {
    .source = &generic_event_source,
    .noun = "events of that provider and name",
    .needs = "the provider's events, with stacks",
    .weight_suffix = "Count",
    .metric_name = "providerEvents",
    .total_weight = "totalEventCount",
    .args = ARGS({"providerName", ARG_STRING, "Name or GUID", .aliases = "provider", .is_required = true},
                 {"eventNameSubstring", ARG_STRING, "Part of the event's name"}),
    .prepare = prepare_kinds,
    .example_args = "{\"providerName\": \"Microsoft-Windows-DotNETRuntime\"}",
    .write_extras = write_event_extras,
};

const struct tool event_stack_tools[] = {
    {
        TOP_STACKS_TOOL("generic_event_top_stacks", &generic_event_stacks, 50),
        .title = "Who logs an event",
        .description = "Ranks functions by the events of any provider that they log. find_marker gives the names.",
        .details = "Adds `providerName`, `eventNameSubstring?` and `topEventNames[]{eventName, count}`. See "
                   "[Events](events.md).",
        .example = "{\"path\": \"app.etl\", \"providerName\": \"Microsoft-Windows-DotNETRuntime\"}",
        .checked = CHECKED_ON_REAL,
    },
    {
        CALLER_CALLEE_TOOL("generic_event_caller_callee", &generic_event_stacks),
        .title = "Callers and callees by events",
        .description = "One function's callers and callees, by the events of any provider.",
        .example = "{\"path\": \"app.etl\", \"providerName\": \"Microsoft-Windows-DotNETRuntime\", "
                   "\"function\": \"clr!?\"}",
        .checked = CHECKED_ON_REAL,
    },
    {0},
};
