// JIT compilation and finalizers.
#include <inttypes.h>

#include "analysis/clr/runtime_work.h"
#include "analysis/clr/sources.h"
#include "base/select.h"
#include "tools/clr/clr_tools.h"

enum { FINALIZERS_END = 13, TYPE_NAMES = 15, FINALIZED_OBJECT = 29, METHOD_LOAD = 143, METHOD_NAME_CHARACTERS = 1000 };

static int by_longest_compilation(const void *first, const void *second, const void *context) {
    const struct trace *trace = context;
    const struct compilation *a = &trace->compilations.items[*(const uint32_t *)first];
    const struct compilation *b = &trace->compilations.items[*(const uint32_t *)second];
    int by_time = COMPARE(span_us(b->ns, b->end_ns), span_us(a->ns, a->end_ns));
    return by_time ? by_time : strcmp(trace_text(trace, a->name), trace_text(trace, b->name));
}

static void write_compilation(struct call *call, const struct compilation *row) {
    static const char *const tiers[] = {
        NULL, "minimal", "optimized", "quick", "tier1", "onStackReplacement", "instrumented", "instrumentedOptimized"};
    const char *name = trace_text(call->trace, row->name);
    const char *signature = trace_text(call->trace, row->signature);
    const char *arguments = strchr(signature, '(');
    struct json_writer *out = call->out;
    json_begin_object(out, NULL);
    write_shortened(call, "method", arena_format(call->arena, "%s%s", name, signature), METHOD_NAME_CHARACTERS);
    write_shortened(call, "name", arena_format(call->arena, "%s%s", name, arguments ? arguments : ""),
                    METHOD_NAME_CHARACTERS);
    json_uint(out, "jitDurationUs", span_us(row->ns, row->end_ns));
    json_uint(out, "methodIlSize", row->il_size);
    json_uint(out, "nativeBytes", row->native_size);
    json_optional_string(out, "tier", tiers[row->tier]);
    write_us(call, "startUs", row->ns);
    write_thread(call, row->thread);
    json_end_object(out);
}

static bool answer_jit_analysis(struct call *call) {
    const struct trace *trace = call->trace;
    struct runtime_work work = find_compilations(call->arena, trace, &call->scope);
    uint64_t il_bytes = 0;
    uint64_t native_bytes = 0;
    uint64_t untimed_count = 0;
    for (size_t i = 0; i < work.rows.count; i++) {
        const struct compilation *row = &trace->compilations.items[work.rows.items[i]];
        il_bytes += row->il_size;
        native_bytes += row->native_size;
        untimed_count += !row->has_start;
    }
    struct family_counts counts = trace_family_counts(trace, HAS_CLR_JIT);
    counts.count = MAX(counts.count, trace->compilations.count);
    call_check_events(call, ".NET JIT compilations", counts, work.rows.count + work.cut_count,
                      "Record the .NET runtime's JIT keyword at verbose level, as the DotNet profile does.");
    check_supporting_clr_records(call, ".NET method loads", CLR_IDS(METHOD_LOAD));
    check_window_edges(call, "compilations", work.cut_count);
    if (untimed_count) {
        call_warn(call, "untimed_compilations",
                  "%" PRIu64 " of %zu compilations have no recorded start, so they count with no time and no IL size.",
                  untimed_count, work.rows.count);
    }
    echo_pid(call);
    json_uint(call->out, "totalMethodsJitted", work.rows.count);
    json_uint(call->out, "totalJitUs", work.total_us);
    json_uint(call->out, "totalIlBytes", il_bytes);
    json_uint(call->out, "totalNativeBytes", native_bytes);
    SELECT_FIRST(call->arena, &work.rows, call_rows_wanted(call), by_longest_compilation, trace);
    struct page page = page_last_rows(call, "topMethods", work.rows.count);
    for (size_t i; page_next(&page, &i);) {
        write_compilation(call, &trace->compilations.items[work.rows.items[i]]);
    }
    return true;
}

static bool answer_finalizer_analysis(struct call *call) {
    const struct trace *trace = call->trace;
    struct runtime_work work = find_finalizer_batches(call->arena, trace, &call->scope);
    struct tally types = rank_finalized_types(call->arena, trace, &call->scope);
    uint64_t object_count = 0;
    uint64_t run_count = 0;
    for (size_t i = 0; i < types.rows.count; i++) {
        object_count += types.rows.items[i].count;
    }
    for (size_t i = 0; i < work.rows.count; i++) {
        run_count += trace->finalizer_batches.items[work.rows.items[i]].count;
    }
    check_supporting_clr_records(call, ".NET type names", CLR_IDS(TYPE_NAMES));
    call_check_events(call, ".NET finalizer events",
                      count_clr_records(trace, CLR_IDS(FINALIZERS_END, FINALIZED_OBJECT)),
                      work.rows.count + work.cut_count + object_count, RECORD_GC_EVENTS);
    check_window_edges(call, "batches", work.cut_count);
    if (run_count && !object_count) {
        call_warn(call, "finalized_types_not_recorded",
                  "The batches ran %" PRIu64 " finalizers, but no event names their objects, so totalObjectsFinalized "
                  "is 0. Record the GC keyword at verbose level with the Type keyword.",
                  run_count);
    }
    struct json_writer *out = call->out;
    echo_pid(call);
    json_uint(out, "totalObjectsFinalized", object_count);
    json_uint(out, "totalFinalizersRun", run_count);
    json_uint(out, "totalBatchCount", work.rows.count);
    json_uint(out, "totalBatchUs", work.total_us);
    struct page page = page_side(call, "topTypes", types.rows.count, TOP_TYPES);
    for (size_t i; page_next(&page, &i);) {
        json_begin_object(out, NULL);
        write_shortened(call, "typeName", types.rows.items[i].name, TYPE_NAME_CHARACTERS);
        json_uint(out, "count", types.rows.items[i].count);
        json_end_object(out);
    }
    page = page_last_rows(call, "batches", work.rows.count);
    for (size_t i; page_next(&page, &i);) {
        const struct finalizer_batch *batch = &trace->finalizer_batches.items[work.rows.items[i]];
        json_begin_object(out, NULL);
        write_process(call, trace->threads.items[batch->thread].process);
        write_us(call, "startUs", batch->ns);
        json_uint(out, "durationUs", span_us(batch->ns, batch->end_ns));
        json_uint(out, "finalizersRun", batch->count);
        json_end_object(out);
    }
    return true;
}

const struct tool runtime_work_tools[] = {
    {
        .name = "clr_jit_analysis",
        .title = "JIT compilation",
        .description = "Ranks .NET methods by the time taken to compile them. Use it for a slow managed start.",
        .details =
            "Gives `totalMethodsJitted`, `totalJitUs`, `totalIlBytes`, `totalNativeBytes` and `topMethods[]{method, "
            "name, jitDurationUs, methodIlSize, nativeBytes, tier?, startUs, pid, processName, tid}`. `method` ends "
            "in the runtime's signature text; `name` is spelt as in stacks. See [.NET](dotnet.md#jit).",
        .arg_groups = ARGS_TRACE | ARGS_SCOPE | ARGS_PAGING,
        .handler = answer_jit_analysis,
        .example = "{\"path\": \"app.etl\", \"top\": 10}",
        .needs = "the .NET runtime's JIT keyword, at verbose level",
        .checked = CHECKED_ON_REAL,
    },
    {
        .name = "clr_finalizer_analysis",
        .title = "Finalizers",
        .description = "Lists the runs of the .NET finalizer thread, and the types that it finalized.",
        .details =
            "Gives `totalObjectsFinalized` (objects that have an event of their own), `totalFinalizersRun` (as the "
            "batches count them), `totalBatchCount`, `totalBatchUs`, `topTypes[]{typeName, count}` and "
            "`batches[]{pid, processName, startUs, durationUs, finalizersRun}`, in time order.",
        .arg_groups = ARGS_TRACE | ARGS_SCOPE | ARGS_PAGING,
        .top = 100,
        .handler = answer_finalizer_analysis,
        .example = "{\"path\": \"app.etl\", \"top\": 10}",
        .needs = "the .NET runtime's GC keyword; for types, verbose level and the Type keyword",
        .checked = CHECKED_ON_REAL,
    },
    {0},
};
