// find_marker.
#include "analysis/events/marker_search.h"
#include "tools/events/event_tools.h"

static void write_event_counts(struct call *call, const struct event_catalog *catalog, const uint64_t *by_kind) {
    struct name_counts rows = count_by_event_name(call->arena, catalog, by_kind);
    struct page page = page_last_rows(call, "counts", rows.count);
    for (size_t i; page_next(&page, &i);) {
        const struct kind_description *kind = &catalog->kinds[rows.items[i].kind];
        const struct event_identity *identity = &call->trace->kinds.items[rows.items[i].kind].identity;
        json_begin_object(call->out, NULL);
        json_string(call->out, "key", kind->name);
        json_uint(call->out, "count", rows.items[i].count);
        json_string(call->out, "provider", kind->provider);
        json_string(call->out, "providerGuid", guid_text(&identity->provider).chars);
        json_uint(call->out, "eventId", event_public_id(identity));
        json_string(call->out, "schema", schema_origin_name(kind->origin));
        json_end_object(call->out);
    }
}

struct process_count {
    const char *name;
    uint64_t count;
    uint32_t process, process_count;
};

static int compare_names(const void *a, const void *b, UNUSED const void *context) {
    return strcmp(((const struct process_count *)a)->name, ((const struct process_count *)b)->name);
}

static int compare_counts(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct process_count *)b)->count, ((const struct process_count *)a)->count);
}

// Processes of one name share a row.
static void write_process_counts(struct call *call, const uint64_t *by_process) {
    ARRAY(struct process_count) rows = {0};
    for (uint32_t i = 0; i < call->trace->processes.count; i++) {
        const char *name = trace_text(call->trace, call->trace->processes.items[i].name);
        if (by_process[i]) {
            ARRAY_PUSH(call->arena, &rows, (struct process_count){*name ? name : "unknown", by_process[i], i, 1});
        }
    }
    SORT_ARRAY(call->arena, &rows, compare_names, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++) {
        if (kept && compare_names(&rows.items[kept - 1], &rows.items[i], NULL) == 0) {
            rows.items[kept - 1].count += rows.items[i].count;
            rows.items[kept - 1].process_count++;
        } else {
            rows.items[kept++] = rows.items[i];
        }
    }
    rows.count = kept;
    SORT_ARRAY(call->arena, &rows, compare_counts, NULL);
    struct page page = page_last_rows(call, "counts", rows.count);
    for (size_t i; page_next(&page, &i) && rows.items;) {
        const struct process_count *row = &rows.items[i];
        json_begin_object(call->out, NULL);
        json_string(call->out, "key", row->name);
        json_uint(call->out, "count", row->count);
        if (row->process_count > 1) {
            json_uint(call->out, "processCount", row->process_count);
        } else if (row->process) {
            json_uint(call->out, "pid", call->trace->processes.items[row->process].pid);
        }
        json_end_object(call->out);
    }
}

static bool write_rows(struct call *call, const struct event_catalog *catalog, const struct marker_matches *matches) {
    struct event_decoder decoder = {.arena = call->arena, .catalog = catalog};
    struct page page = page_last_rows(call, "rows", matches->count - matches->stack_records);
    for (size_t i; page_next(&page, &i);) {
        const struct event *event = &call->trace->events.items[matches->first_rows.items[i]];
        if (!event_decode(&decoder, event, call->err)) {
            return false;
        }
        json_begin_object(call->out, NULL);
        write_event(call, &decoder, FIELDS_AS_TEXT);
        write_owner_id(call, "threadId", call->trace->threads.items[event->thread].tid);
        json_end_object(call->out);
    }
    call_check_decoding(call, &decoder);
    return true;
}

static void check_matches(struct call *call, const struct event_catalog *catalog, const struct marker_search *search,
                          const struct marker_matches *matches) {
    const struct trace *trace = call->trace;
    bool *is_named = ARENA_NEW(call->arena, bool, trace->kinds.count);
    for (size_t i = 0; is_named && i < trace->kinds.count; i++) {
        is_named[i] = search->kinds[i] && marker_names_kind(search->text, catalog, i);
    }
    uint64_t in_trace = is_named ? kinds_record_count(trace, is_named) : 0;
    if (!matches->count && !in_trace && kinds_record_count(trace, search->kinds)) {
        call_warn(call, "event_class_not_observed",
                  "No event name, provider or mark%s holds \"%.200s\". To search the fields, give query_events `text`; "
                  "with groupBy=provider it lists what was recorded.",
                  scope_is_narrowed(&call->scope) ? " in scope" : "", search->text);
        call_warn_of_unnamed_kinds(call, catalog, search->kinds);
    } else if (in_trace) {
        call_check_kinds(call, is_named, matches->count);
    }
    if (is_named && !arg_is(call, "mode", "rows")) {
        call_warn_of_unnamed_kinds(call, catalog, is_named);
    }
    call_check_health(call);
}

static bool answer_find_marker(struct call *call) {
    struct event_decoder decoder;
    if (!call_event_decoder(call, &decoder)) {
        return false;
    }
    bool wants_rows = arg_is(call, "mode", "rows");
    struct marker_search search = {
        .scope = call->scope,
        .text = arg_string(call, "nameSubstring"),
        .kinds = call_select_kinds(call, decoder.catalog, &(struct kind_request){arg_text(call, "provider")}),
        .rows_wanted = wants_rows ? call_rows_wanted(call) : 0,
        .progress = call->progress,
    };
    struct marker_matches matches;
    if (!search.kinds || !markers_find(&decoder, &search, &matches, call->err)) {
        return false;
    }
    check_matches(call, decoder.catalog, &search, &matches);
    json_string(call->out, "mode", arg_string(call, "mode"));
    json_uint(call->out, "totalMatched", matches.count);
    if (wants_rows) {
        return write_rows(call, decoder.catalog, &matches);
    }
    if (arg_is(call, "mode", "count_by_process")) {
        write_process_counts(call, matches.by_process);
    } else {
        write_event_counts(call, decoder.catalog, matches.by_kind);
    }
    return true;
}

const struct tool marker_tools[] = {
    {
        .name = "find_marker",
        .title = "Find events by name",
        .description = "Finds events of any provider, the kernel's too, by part of their name, their provider's name "
                       "or a mark's text. Counts them by event or by process, or lists them with their fields.",
        .details = "`{mode, totalMatched, counts?, rows?}`. `counts[]{key, count}` adds `provider`, `providerGuid`, "
                   "`eventId` and `schema` by event, and `pid` or `processCount` by process name. `rows` are "
                   "[event rows](events.md#rows) with every field as text, plus `threadId` (-1 if unknown).",
        .arg_groups = ARGS_TRACE | ARGS_SCOPE | ARGS_PAGING,
        .args = ARGS({"nameSubstring", ARG_STRING, "In any letter case", .is_required = true},
                     {"mode", ARG_CHOICE, "What to return",
                      .choices = CHOICES("count_by_event", "count_by_process", "rows"), .fallback = "count_by_event"},
                     PROVIDER_ARG, FIELD_MAX_CHARS_ARG),
        .handler = answer_find_marker,
        .example = "{\"path\": \"app.etl\", \"nameSubstring\": \"GC/Start\", \"mode\": \"rows\", \"top\": 5}",
        .needs = "any events",
        .checked = CHECKED_ON_REAL,
        .view = "events",
        .is_core = true,
    },
    {0},
};
