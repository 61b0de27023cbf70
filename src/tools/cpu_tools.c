#include "tools/cpu_tools.h"

#include <inttypes.h>

#include "analysis/cpu_sources.h"
#include "analysis/ranking.h"
#include "base/map.h"
#include "base/utf8.h"
#include "tools/top_stacks.h"

enum { MAX_COUNTER_COLUMNS = 8, BATCH_END = 20000 };

static struct sample_filter *add_filter(struct call *call, struct source_query *query) {
    struct sample_filter *filter = ARENA_NEW(call->arena, struct sample_filter, 1);
    if (filter) {
        filter->leaves_out_kernel = arg_bool(call, "excludeKernelSamples");
    }
    query->filter = filter;
    return filter;
}

static bool prepare_cpu(struct call *call, struct source_query *query) {
    return add_filter(call, query) || fail_out_of_memory(call->err);
}

static bool prepare_counter(struct call *call, struct source_query *query) {
    const struct trace *trace = query->trace;
    const char *wanted = arg_text(call, "counter");
    struct sample_filter *filter = add_filter(call, query);
    if (!filter) {
        return fail_out_of_memory(call->err);
    }
    if (!wanted || !trace->counter_samples.count) {
        filter->counter = trace->counter_samples.count ? trace->counter_samples.items[0].counter : 0;
        return true;
    }
    struct text names = {.arena = call->arena};
    for (size_t counter = 0; counter < trace->counters.count; counter++) {
        if (fold_equal(trace_counter_name(trace, counter), wanted)) {
            filter->counter = (uint8_t)counter;
            return true;
        }
        text_format(&names, "%s%s", counter ? ", " : "", trace_counter_name(trace, counter));
    }
    error_set(call->err, ERROR_CODE_INVALID_ARGUMENT, "The trace has no samples of the counter \"%.100s\".", wanted);
    error_suggest(call->err, "Give one of: %s.", text_chars(&names));
    return false;
}

static bool write_cpu_extras(struct call *call, const struct source_query *query,
                             UNUSED const struct source_totals *totals) {
    json_uint(call->out, "totalCpuUs", samples_sum_intervals(query) / 1000);
    return true;
}

static bool write_counter_extras(struct call *call, const struct source_query *query,
                                 UNUSED const struct source_totals *totals) {
    const struct trace *trace = query->trace;
    const struct sample_filter *filter = query->filter;
    if (trace->counter_samples.count) {
        json_string(call->out, "counter", trace_counter_name(trace, filter->counter));
    }
    json_uint(call->out, "totalEvents", samples_sum_intervals(query));
    struct page page = page_side(call, "availableCounters", trace->counters.count, trace->counters.count);
    for (size_t i; page_next(&page, &i);) {
        json_string(call->out, NULL, trace_counter_name(trace, i));
    }
    return true;
}

#define SAMPLE_ARGS                                                                                \
    {"excludeEtwSelfOverhead", ARG_BOOL, "Rename ETW's own frames to one", .fallback = "false"}, { \
        "excludeKernelSamples", ARG_BOOL, "Count user mode only", .fallback = "false"              \
    }

const struct stack_source cpu_stacks = {
    .source = &cpu_source,
    .noun = "CPU samples",
    .needs = "SampledProfile events, with stacks",
    .weight_suffix = "Samples",
    .metric_name = "samples",
    .total_weight = "totalSamples",
    .args = ARGS(SAMPLE_ARGS),
    .prepare = prepare_cpu,
    .write_extras = write_cpu_extras,
};

const struct stack_source counter_stacks = {
    .source = &counter_source,
    .noun = "processor counter samples",
    .needs = "PmcProfile events, with stacks",
    .weight_suffix = "Samples",
    .metric_name = "counterSamples",
    .total_weight = "totalSamples",
    .args = ARGS({"counter", ARG_STRING, "For source pmc: its name; by default the first sampled"}, SAMPLE_ARGS),
    .prepare = prepare_counter,
    .write_extras = write_counter_extras,
};

struct counter_columns {
    size_t count;
    struct function_weights weights[MAX_COUNTER_COLUMNS]; // by counter, and in each by function number
};

static bool weigh_counter(struct call *call, const struct profile *cpu, const struct profile_options *options,
                          size_t counter, struct function_weights *weights) {
    struct sample_filter filter = *(const struct sample_filter *)cpu->query.filter;
    filter.counter = (uint8_t)counter;
    struct source_query query = {.source = &counter_source,
                                 .trace = cpu->trace,
                                 .scope = cpu->query.scope,
                                 .filter = &filter,
                                 .arena = call->arena};
    struct profile profile;
    const char *focus = NULL;
    if (!call_focus_name(call, &focus) || !call_profile_with(call, &query, options, &profile) ||
        (focus && !call_focus_profile(call, options, profile_find_function(&profile, focus), &profile))) {
        return false;
    }
    json_string(call->out, "name", trace_counter_name(cpu->trace, counter));
    json_uint(call->out, "totalSamples", profile.totals.weight);
    json_uint(call->out, "totalEvents", samples_sum_intervals(&profile.query));
    bool ok = functions_weigh(&profile, weights) || fail_out_of_memory(call->err);
    profile_release(&profile);
    return ok;
}

static bool begin_counters(struct call *call, const struct profile *cpu, const struct profile_options *options,
                           void *context) {
    struct counter_columns *columns = context;
    const struct trace *trace = cpu->trace;
    columns->count = trace->counter_samples.count ? MIN(trace->counters.count, MAX_COUNTER_COLUMNS) : 0;
    if (!columns->count) {
        return true;
    }
    json_begin_array(call->out, "counters");
    for (size_t counter = 0; counter < columns->count; counter++) {
        json_begin_object(call->out, NULL);
        if (!weigh_counter(call, cpu, options, counter, &columns->weights[counter])) {
            return false;
        }
        json_end_object(call->out);
    }
    json_end_array(call->out);
    json_uint(call->out, "countersOmitted", trace->counters.count - columns->count);
    return true;
}

static void write_counters(struct call *call, uint32_t function, void *context) {
    const struct counter_columns *columns = context;
    if (!columns->count) {
        return;
    }
    json_begin_object(call->out, "counters");
    for (size_t counter = 0; counter < columns->count; counter++) {
        const struct function_weight *weight = &columns->weights[counter].items[function];
        json_begin_object(call->out, trace_counter_name(call->trace, counter));
        json_uint(call->out, "exclusiveSamples", weight->exclusive);
        json_uint(call->out, "inclusiveSamples", weight->inclusive);
        json_end_object(call->out);
    }
    json_end_object(call->out);
}

static bool write_cpu_answer(struct call *call, unsigned parts, unsigned parts_left) {
    struct counter_columns columns = {0};
    bool ok = write_top_stacks(
        call, &(struct top_stacks_layout){parts_left, parts, begin_counters, write_counters, &columns});
    for (size_t counter = 0; counter < columns.count; counter++) {
        ARRAY_RELEASE(call->arena, &columns.weights[counter]);
    }
    return ok;
}

static bool answer_top_functions(struct call *call) {
    return write_cpu_answer(call, 1, 1);
}

// A whole answer of its own, with its own warnings.
static bool write_one_pid(struct call *call, uint32_t pid, unsigned parts, unsigned parts_left, struct text *missing) {
    struct call part = *call;
    part.warnings = (__typeof__(part.warnings)){0};
    json_begin_object(call->out, arena_format(call->arena, "%" PRIu32, pid));
    if (!call_select(&part, &(struct scope_request){.has_pid = true, .pid = pid}, &part.scope,
                     &part.scope_is_missing) ||
        !write_cpu_answer(&part, parts, parts_left)) {
        return false;
    }
    write_warnings(&part, call->out);
    json_end_object(call->out);
    arena_release(call->arena, (void *)part.scope.processes, call->trace->processes.count);
    if (part.scope_is_missing) {
        text_format(missing, "%s%" PRIu32, missing->size ? ", " : "", pid);
    }
    return true;
}

static bool answer_batch(struct call *call) {
    ARRAY(uint32_t) pids = {0};
    struct map seen = {0};
    for (const cJSON *item = arg_json(call, "pids")->child; item; item = item->next) {
        uint32_t pid = (uint32_t)item->valuedouble;
        if (!map_find(&seen, pid, 0) && map_put(call->arena, &seen, pid, 0, 1)) {
            ARRAY_PUSH(call->arena, &pids, pid);
        }
    }
    call_check_family(call, HAS_CPU_SAMPLES, call->trace->samples.count);
    json_begin_object(call->out, "perPid");
    struct text missing = {.arena = call->arena};
    size_t done = 0;
    for (; done < pids.count && (call->out->text.size < BATCH_END || arg_was_given(call, "top")); done++) {
        if (!write_one_pid(call, pids.items[done], (unsigned)pids.count, (unsigned)(pids.count - done), &missing)) {
            return false;
        }
    }
    json_end_object(call->out);
    json_uint(call->out, "perPidOmitted", pids.count - done);
    if (missing.size) {
        call_warn(call, "scope_not_found", "No process has pid %s.", missing.chars);
    }
    if (done < pids.count) {
        call_warn(call, "pids_omitted",
                  "The answer is full, so pid %" PRIu32 " and those after it are left out. Ask for them, or give top.",
                  pids.items[done]);
    }
    return true;
}

#define TRACE_PCT_ARG \
    { "includeTracePct", ARG_BOOL, "Add shares of the whole trace", .fallback = "false" }

const struct tool cpu_tools[] = {
    {
        .name = "cpu_top_functions",
        .title = "Hottest functions",
        .description = "Ranks functions or modules by CPU samples, with the heaviest call chains. Start here when a "
                       "process is busy; if it is slow but idle, use wait_analysis.",
        .details = "A [top-stacks answer](answers.md#top-stacks). `totalCpuUs` is the samples times their interval. "
                   "`*PctOfTrace` needs `includeTracePct`. Where processor counters were sampled, `counters[]{name, "
                   "totalSamples, totalEvents}` lists up to 8, and each row has `counters.NAME{exclusiveSamples, "
                   "inclusiveSamples}`; the source `pmc` ranks by one. Counters are checked on generated traces only.",
        .arg_groups = STACK_TOOL_ARGS | ARGS_RANKING,
        .args = ARGS(TRACE_PCT_ARG),
        .source = &cpu_stacks,
        .handler = answer_top_functions,
        .view = "functions",
        .example = "{\"path\": \"app.etl\", \"processName\": \"app\", \"groupBy\": \"module\"}",
        .checked = CHECKED_ON_REAL,
        .is_core = true,
    },
    {
        .name = "cpu_top_functions_batch",
        .title = "Hottest functions of several processes",
        .description = "cpu_top_functions for each of several pids in one call.",
        .details = "`perPid` maps each pid to a whole `cpu_top_functions` answer, with shares of that pid's samples. "
                   "A pid that does not exist gets an empty one and a warning. Unless `top` is given, the pids share "
                   "the room of one answer, and `perPidOmitted` counts those that did not fit.",
        .arg_groups = ARGS_TRACE | ARGS_WINDOW | ARGS_PAGING | ARGS_SYMBOLS | ARGS_STACKS | ARGS_RANKING,
        .top = 30,
        .args = ARGS({"pids", ARG_INT, "Process ids", .max = UINT32_MAX, .is_list = true, .is_required = true},
                     TRACE_PCT_ARG),
        .source = &cpu_stacks,
        .handler = answer_batch,
        .example = "{\"path\": \"app.etl\", \"pids\": [4, 3676], \"top\": 5}",
        .checked = CHECKED_ON_REAL,
    },
    {
        CALLER_CALLEE_TOOL("cpu_caller_callee", &cpu_stacks),
        .title = "CPU callers and callees",
        .description = "Shows who calls one function and what it calls, by CPU samples.",
        .details = "A [caller and callee answer](answers.md#callers-and-callees).",
        .example = "{\"path\": \"app.etl\", \"function\": \"clr!?\"}",
        .checked = CHECKED_ON_REAL,
    },
    {0},
};
