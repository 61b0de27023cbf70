#include "analysis/ranking.h"
#include "tools/call_stacks.h"

static void write_neighbours(struct call *call, struct page page, const struct profile *profile,
                             const struct neighbour_list *list, const char *end_name) {
    for (size_t i; page_next(&page, &i) && list->items;) {
        const struct neighbour *edge = &list->items[i];
        json_begin_object(call->out, NULL);
        json_string(call->out, "function",
                    edge->function == NO_ROW ? end_name : profile_function_name(profile, edge->function));
        json_uint(call->out, "exclusiveMetric", edge->weight);
        json_uint(call->out, "inclusiveMetric", edge->weight);
        write_pct(call, "exclusivePct", edge->weight, profile->totals.weight);
        write_pct(call, "inclusivePct", edge->weight, profile->totals.weight);
        json_end_object(call->out);
    }
}

bool answer_caller_callee(struct call *call) {
    const char *name = NULL;
    if (!call_focus_name(call, &name)) {
        return false;
    }
    if (!name) {
        return FAIL(call->err, ERROR_CODE_INVALID_ARGUMENT,
                    "Give a whole frame name from a row of the top-stacks tool, such as \"ntdll!RtlAllocateHeap\".",
                    "%s needs the argument function (or focusFunction).", call->tool->name);
    }
    struct profile_options options = call_profile_options(call);
    struct source_query query;
    struct profile profile;
    if (!call_source_query(call, call->source, &query) || !call_profile_with(call, &query, &options, &profile)) {
        return false;
    }
    uint32_t focus = call_find_function(call, &profile, name);
    struct neighbours found = {0};
    if (focus != NO_ROW && !neighbours_find(&profile, focus, &found)) {
        return fail_out_of_memory(call->err);
    }
    call_check_profile(call, call->source, &profile);
    if (!call->tool->source) {
        json_string(call->out, "source", call->source->source->name);
        json_string(call->out, "unit", call->source->source->unit);
    }
    json_string(call->out, "focusFunction", focus == NO_ROW ? name : profile_function_name(&profile, focus));
    json_uint(call->out, "focusExclusiveMetric", found.exclusive);
    json_uint(call->out, "focusInclusiveMetric", found.inclusive);
    write_pct(call, "focusExclusivePct", found.exclusive, profile.totals.weight);
    write_pct(call, "focusInclusivePct", found.inclusive, profile.totals.weight);
    json_string(call->out, "metricName", call->source->metric_name);
    json_uint(call->out, "totalMetric", profile.totals.weight);
    write_neighbours(call, page_rows_sharing(call, "callers", found.callers.count, 2), &profile, &found.callers,
                     "<root>");
    write_neighbours(call, page_rows(call, "callees", found.callees.count), &profile, &found.callees, "<self>");
    write_profile_stats(call, &profile);
    return write_when_on_stack(call, &profile, focus);
}
