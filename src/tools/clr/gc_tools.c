// Garbage collections and the heap after them.
#include <inttypes.h>

#include "analysis/clr/collections.h"
#include "analysis/clr/heap_history.h"
#include "base/select.h"
#include "tools/clr/clr_tools.h"

enum { LISTED_PROCESSES = 10 };

static void write_gc_totals(struct json_writer *out, const struct gc_totals *totals) {
    json_uint(out, "count", totals->count);
    json_uint(out, "pauseUs", totals->pause_us);
    json_end_object(out);
}

static void write_breakdowns(struct json_writer *out, const struct gc_summary *summary) {
    json_begin_array(out, "byGeneration");
    for (unsigned i = 0; i < GC_GENERATIONS; i++) {
        json_begin_object(out, NULL);
        json_uint(out, "generation", i);
        write_gc_totals(out, &summary->generations[i]);
    }
    json_end_array(out);
    json_begin_array(out, "byKind");
    for (unsigned i = 0; i < GC_TYPES; i++) {
        json_begin_object(out, NULL);
        json_string(out, "kind", gc_type_name(i));
        write_gc_totals(out, &summary->types[i]);
    }
    json_end_array(out);
    json_begin_array(out, "byReason");
    for (unsigned i = 0; i < GC_REASONS; i++) {
        if (summary->reasons[i].count || summary->reasons[i].pause_us) {
            json_begin_object(out, NULL);
            json_string(out, "reason", gc_reason_name(i));
            write_gc_totals(out, &summary->reasons[i]);
        }
    }
    json_end_array(out);
}

static void write_gc_processes(struct call *call, const struct gc_summary *summary) {
    struct page page = page_side(call, "byProcess", summary->processes.count, LISTED_PROCESSES);
    for (size_t i; page_next(&page, &i);) {
        const struct gc_process *row = &summary->processes.items[i];
        json_begin_object(call->out, NULL);
        write_process(call, row->process);
        json_uint(call->out, "count", row->count);
        json_uint(call->out, "pauseUs", row->pause_us);
        json_uint(call->out, "maxPauseUs", row->max_pause_us);
        write_pct(call, "pausedPct", row->pause_us, row->span_us);
        json_end_object(call->out);
    }
}

static void write_collection(struct call *call, const struct gc *gc) {
    struct json_writer *out = call->out;
    json_begin_object(out, NULL);
    write_us(call, "startUs", gc->ns);
    json_uint(out, "durationUs", span_us(gc->ns, gc->end_ns));
    json_uint(out, "generation", gc->generation);
    json_string(out, "reason", gc_reason_name(gc->reason));
    write_process(call, gc->process);
    json_uint(out, "pauseUs", gc->pause_us);
    json_uint(out, "number", gc->number);
    json_string(out, "kind", gc_type_name(gc->type));
    if (gc->heap_after != NO_ROW) {
        json_uint(out, "heapAfterBytes", heap_total(&call->trace->heap_stats.items[gc->heap_after]));
    }
    json_end_object(out);
}

static int by_longest_pause(const void *a, const void *b, const void *context) {
    const struct gc *gcs = context;
    return COMPARE(gcs[*(const uint32_t *)b].pause_us, gcs[*(const uint32_t *)a].pause_us);
}

static bool answer_gc_analysis(struct call *call) {
    struct gc_summary summary;
    if (!gc_summarize(call->arena, call->trace, &call->scope, &summary)) {
        return fail_out_of_memory(call->err);
    }
    call_check_family(call, HAS_CLR_GC, summary.count + summary.incomplete_count + summary.cut_count);
    check_window_edges(call, "pauses", summary.cut_count);
    if (summary.incomplete_count) {
        call_warn(call, "incomplete_gc",
                  "%" PRIu64 " GCs lack their suspension or their end, as at the edges of a recording, and are left "
                  "out. Their recorded pauses are in otherPauseUs.",
                  summary.incomplete_count);
    }
    struct json_writer *out = call->out;
    echo_pid(call);
    json_uint(out, "totalGcCount", summary.count);
    json_uint(out, "gen0Count", summary.generations[0].count);
    json_uint(out, "gen1Count", summary.generations[1].count);
    json_uint(out, "gen2Count", summary.generations[2].count);
    json_uint(out, "incompleteGcCount", summary.incomplete_count);
    json_uint(out, "totalGcUs", summary.duration_us);
    json_uint(out, "totalPauseUs", summary.pause_us);
    json_uint(out, "otherPauseUs", summary.other_pause_us);
    json_real(out, "pausedPct", summary.paused_pct);
    if (summary.count) {
        json_uint(out, "p50PauseUs", summary.p50_pause_us);
        json_uint(out, "p95PauseUs", summary.p95_pause_us);
        json_uint(out, "p99PauseUs", summary.p99_pause_us);
        json_uint(out, "maxPauseUs", summary.max_pause_us);
    }
    write_breakdowns(out, &summary);
    write_gc_processes(call, &summary);
    if (arg_is(call, "orderBy", "pause")) {
        SELECT_FIRST(call->arena, &summary.gcs, call_rows_wanted(call), by_longest_pause, call->trace->gcs.items);
    }
    struct page page = page_last_rows(call, "events", summary.gcs.count);
    for (size_t i; page_next(&page, &i);) {
        write_collection(call, &call->trace->gcs.items[summary.gcs.items[i]]);
    }
    return true;
}

static void write_heap_stats(struct call *call, const struct heap_stats *stats) {
    static const char *const keys[HEAP_PARTS] = {"gen0Bytes", "gen1Bytes", "gen2Bytes", "lohBytes", "pohBytes"};
    struct json_writer *out = call->out;
    json_begin_object(out, NULL);
    write_us(call, "timeUs", stats->ns);
    write_process(call, stats->process);
    json_uint(out, "totalHeapBytes", heap_total(stats));
    for (size_t part = 0; part < HEAP_PARTS; part++) {
        json_uint(out, keys[part], stats->bytes[part]);
    }
    json_uint(out, "pinnedObjectCount", stats->pinned_objects);
    json_uint(out, "gcHandleCount", stats->handles);
    json_uint(out, "finalizationPromotedBytes", stats->finalization_bytes);
    json_uint(out, "finalizationPromotedCount", stats->finalization_count);
    json_end_object(out);
}

static bool answer_heap_stats(struct call *call) {
    enum { HEAP_STATS_EVENT = 4 };
    const struct trace *trace = call->trace;
    struct heap_history history = find_heap_history(call->arena, trace, &call->scope);
    call_check_events(call, ".NET heap statistics", count_clr_records(trace, CLR_IDS(HEAP_STATS_EVENT)),
                      history.rows.count, RECORD_GC_EVENTS);
    echo_pid(call);
    json_uint(call->out, "totalRowCount", history.rows.count);
    struct page page = page_side(call, "byProcess", history.processes.count, LISTED_PROCESSES);
    for (size_t i; page_next(&page, &i);) {
        const struct heap_trend *trend = &history.processes.items[i];
        json_begin_object(call->out, NULL);
        write_process(call, trend->process);
        json_uint(call->out, "firstHeapBytes", trend->first_bytes);
        json_uint(call->out, "lastHeapBytes", trend->last_bytes);
        json_uint(call->out, "maxHeapBytes", trend->max_bytes);
        json_end_object(call->out);
    }
    page = page_last_rows(call, "rows", history.rows.count);
    for (size_t i; page_next(&page, &i);) {
        write_heap_stats(call, &trace->heap_stats.items[history.rows.items[i]]);
    }
    return true;
}

const struct tool gc_tools[] = {
    {
        .name = "clr_gc_analysis",
        .title = "Garbage collections",
        .description = "Counts .NET garbage collections and their pauses, with percentiles and the share of time "
                       "paused, and lists each GC.",
        .details =
            "Gives `totalGcCount`, `gen0Count` to `gen2Count`, `incompleteGcCount`, `totalGcUs`, `totalPauseUs`, "
            "`otherPauseUs`, `pausedPct`, `p50PauseUs?`, `p95PauseUs?`, `p99PauseUs?`, `maxPauseUs?`; "
            "`byGeneration`, `byKind` and `byReason`, each with `count` and `pauseUs`; `byProcess[]{pid, "
            "processName, count, pauseUs, maxPauseUs, pausedPct}`; and `events[]{startUs, durationUs, generation, "
            "reason, pid, processName, pauseUs, number, kind, heapAfterBytes?}`. See "
            "[.NET](dotnet.md#garbage-collection).",
        .arg_groups = ARGS_TRACE | ARGS_PROCESS | ARGS_WINDOW | ARGS_PAGING,
        .top = 100,
        .args =
            ARGS({"orderBy", ARG_CHOICE, "Order of events", .choices = CHOICES("time", "pause"), .fallback = "time"}),
        .handler = answer_gc_analysis,
        .example = "{\"path\": \"app.etl\", \"orderBy\": \"pause\", \"top\": 10}",
        .needs = "the .NET runtime's GC keyword",
        .checked = CHECKED_ON_REAL,
        .is_core = true,
    },
    {
        .name = "clr_gc_heap_stats",
        .title = "Managed heap sizes",
        .description =
            "The size of each .NET generation after each GC, and each process's first, last and largest heap.",
        .details =
            "Gives `totalRowCount`, `byProcess[]{pid, processName, firstHeapBytes, lastHeapBytes, maxHeapBytes}` "
            "and `rows[]{timeUs, pid, processName, totalHeapBytes, gen0Bytes, gen1Bytes, gen2Bytes, lohBytes, "
            "pohBytes, pinnedObjectCount, gcHandleCount, finalizationPromotedBytes, finalizationPromotedCount}`, "
            "in time order.",
        .arg_groups = ARGS_TRACE | ARGS_PROCESS | ARGS_WINDOW | ARGS_PAGING,
        .top = 100,
        .handler = answer_heap_stats,
        .example = "{\"path\": \"app.etl\", \"top\": 10}",
        .needs = "the .NET runtime's GC keyword",
        .checked = CHECKED_ON_REAL,
    },
    {0},
};
