// compare_traces: the weights of one source, by function.
#include <math.h>

#include "tools/any_source_tools.h"
#include "tools/compare/comparing.h"

enum {
    FEWEST_SAMPLES = 100, // with fewer, noise alone moves a total by 40%
    // Of many functions some always rise by chance, so a rise must reach this to cast even a doubt.
    SUSPECT_DEVIATIONS = 2,
};

void write_exact_change(struct json_writer *out, const uint64_t values[SIDES]) {
    uint64_t baseline = values[BASELINE], current = values[CURRENT];
    int64_t size = (int64_t)MIN(MAX(baseline, current) - MIN(baseline, current), INT64_MAX);
    json_uint(out, "baseline", baseline);
    json_uint(out, "current", current);
    json_int(out, "delta", current < baseline ? -size : size);
    if (baseline) {
        json_real(out, "deltaPct", 100.0 * (double)(current < baseline ? -size : size) / (double)baseline);
    }
}

static bool is_noise(const struct comparing *job, const struct change *change) {
    return fabs(change_deviations(change, &job->scale)) < NOISE_DEVIATIONS;
}

static void write_change(const struct comparing *job, const struct change *change) {
    struct json_writer *out = job->call->out;
    double baseline = change_value(change, &job->scale, BASELINE);
    if (arg_bool(job->call, "perSecond")) {
        json_real(out, "baseline", baseline);
        json_real(out, "current", change_value(change, &job->scale, CURRENT));
        json_real(out, "delta", change_delta(change, &job->scale));
        if (baseline > 0) {
            json_real(out, "deltaPct", 100 * change_delta(change, &job->scale) / baseline);
        }
    } else {
        write_exact_change(out, change->weights);
    }
    json_bool(out, "isNoise", is_noise(job, change));
}

static bool profile_side(struct comparing *job, enum side side) {
    struct call *call = &job->sides[side];
    double seconds = (double)job->durations_ns[side] / 1e9;
    job->scale.factors[side] = arg_bool(call, "perSecond") && seconds > 0 ? 1 / seconds : 1;
    return call_profile_of_arguments(call, &job->profiles[side]);
}

static const char *unit_of(const struct call *call) {
    const char *unit = call->source->source->unit;
    return arg_bool(call, "perSecond") ? arena_format(call->arena, "%s/s", unit) : unit;
}

static struct measure measure_of(const struct comparing *job, const char *subject, const struct change *change) {
    return (struct measure){
        .subject = subject,
        .unit = unit_of(job->call),
        .values = {change_value(change, &job->scale, BASELINE), change_value(change, &job->scale, CURRENT)},
        .is_noise = is_noise(job, change),
    };
}

static const char *doubt_of_total(const struct comparing *job, const struct change *total) {
    if (job->weights_doubt) {
        return job->weights_doubt;
    }
    bool has_few = job->scale.is_sampled && MAX(total->counts[BASELINE], total->counts[CURRENT]) < FEWEST_SAMPLES;
    if (!total->counts[BASELINE] && !total->counts[CURRENT]) {
        return "neither side has an event in scope";
    }
    return has_few ? "there are too few samples; record for longer" : NULL;
}

static void judge_functions(struct comparing *job, struct threshold threshold, const struct comparison *comparison,
                            const struct change *total) {
    verdict_pass(job, "No function is over its limit");
    double least = change_value(total, &job->scale, BASELINE) * arg_real(job->call, "minFunctionPct") / 100;
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct function_change *row = &comparison->rows.items[i];
        double delta = change_delta(&row->change, &job->scale);
        bool is_over = delta * 100 > change_value(&row->change, &job->scale, BASELINE) * threshold.pct;
        if (is_over && delta >= least && change_deviations(&row->change, &job->scale) >= SUSPECT_DEVIATIONS) {
            struct measure measure = measure_of(job, row->name, &row->change);
            measure.doubt = row->symbols_differ ? "only one side has its module's symbols" : NULL;
            verdict_judge(job, threshold, &measure);
        }
    }
}

// thresholdPct alone passes over a source that neither trace recorded, so that regions can be gated by themselves.
static struct threshold source_threshold(const struct comparing *job, const char *name) {
    struct threshold threshold = threshold_read(job->call, name);
    threshold.is_set &= threshold.is_own || !job->lacks_source || arg_was_given(job->call, "source");
    return threshold;
}

static void judge_source(struct comparing *job, const struct comparison *comparison, const struct change *total) {
    struct measure measure = measure_of(job, "The total", total);
    measure.doubt = doubt_of_total(job, total);
    struct threshold threshold = source_threshold(job, "maxFunctionIncreasePct");
    const char *doubt = measure.doubt ? measure.doubt : job->functions_doubt;
    if (threshold.is_set && doubt) {
        verdict_doubt(job, "Functions have a limit", doubt);
    } else if (threshold.is_set) {
        judge_functions(job, threshold, comparison, total);
    }
    verdict_judge(job, source_threshold(job, "maxTotalIncreasePct"), &measure);
}

static bool write_side(struct comparing *job, const char *key, enum side side) {
    struct call *call = &job->sides[side];
    json_begin_object(call->out, key);
    json_string(call->out, "name", call->loaded->name);
    write_us(call, "startUs", scope_first_ns(&call->scope, call->trace));
    write_us(call, "durationUs", job->durations_ns[side]);
    json_real(call->out, "resolutionRate", job->profiles[side].quality.named_share);
    bool ok = write_when(call, &job->profiles[side].query);
    json_end_object(call->out);
    return ok;
}

static void write_rows(struct comparing *job, const struct comparison *comparison) {
    struct json_writer *out = job->call->out;
    json_uint(out, "changedCount", comparison->changed_count);
    struct page page = page_rows(job->call, "rows", comparison->rows.count);
    for (size_t i; page_next(&page, &i);) {
        const struct function_change *row = &comparison->rows.items[i];
        json_begin_object(out, NULL);
        json_string(out, "function", row->name);
        write_change(job, &row->change);
        if (row->symbols_differ) {
            json_bool(out, "symbolsDiffer", true);
        }
        json_end_object(out);
    }
}

static bool answer_comparison(struct call *call) {
    struct comparing job = {.call = call, .scale.is_sampled = call->source->source->is_sampled};
    struct comparison comparison;
    if (!sides_resolve(&job) || !profile_side(&job, BASELINE) || !profile_side(&job, CURRENT)) {
        return false;
    }
    const struct profile *baseline = &job.profiles[BASELINE], *current = &job.profiles[CURRENT];
    if (!profiles_compare(baseline, current, arg_is(call, "weight", "inclusive"), &job.scale, &comparison)) {
        return fail_out_of_memory(call->err);
    }
    sides_check_captures(&job, &comparison);
    struct change total = {{baseline->totals.weight, current->totals.weight},
                           {baseline->totals.count, current->totals.count}};
    judge_source(&job, &comparison, &total);

    json_string(call->out, "source", call->source->source->name);
    json_string(call->out, "unit", unit_of(call));
    json_string(call->out, "weight", arg_string(call, "weight"));
    json_begin_object(call->out, "total");
    write_change(&job, &total);
    json_end_object(call->out);
    if (!write_side(&job, "baselineTrace", BASELINE) || !write_side(&job, "currentTrace", CURRENT) ||
        !compare_regions(&job) || !compare_gc_pauses(&job)) {
        return false;
    }
    verdict_write(&job);
    write_rows(&job, &comparison);
    sides_merge_warnings(&job);
    return true;
}

#define LIMIT_ARG(name, what) \
    { name, ARG_REAL, "Limit for " what, .is_rare = true }
#define REGION_ARG(name, what) \
    { name, ARG_STRING, "For regions, as find_regions' " what, .is_unlisted = true }

const struct tool compare_tools[] = {
    {
        .name = "compare_traces",
        .title = "Compare traces",
        .description = "What got slower? Compares path with baselinePath, or two windows of one trace, by function, "
                       "region percentile and GC pause. Marks noise. A threshold adds a verdict.",
        .details = "`rows[]{function, baseline, current, delta, deltaPct?, isNoise}`, largest change first, with "
                   "`total`, `regions`, `gc?` and `verdict?`. See [Comparing](compare.md#comparing).",
        .arg_groups = STACK_TOOL_ARGS | ARGS_SOURCE,
        .top = 30,
        .args = ARGS(
            {"baselinePath", ARG_TRACE, "The earlier trace", .aliases = "baselineTraceId baselineTracePath baseline"},
            {"baselineStartUs", ARG_INT, "If its window differs"}, {"baselineEndUs", ARG_INT, "Exclusive"},
            {"baselinePid", ARG_INT, "If its process differs", .max = UINT32_MAX},
            {"baselineProcessName", ARG_STRING, "If its process differs", .is_unlisted = true},
            {"baselineTid", ARG_INT, "If its thread differs", .max = UINT32_MAX, .is_unlisted = true},
            {"weight", ARG_CHOICE, "Of a row", .fallback = "exclusive", .aliases = "sortBy",
             .choices = CHOICES("exclusive", "inclusive")},
            {"perSecond", ARG_BOOL, "Divide by each duration", .fallback = "false"},
            {"thresholdPct", ARG_REAL, "Largest increase that passes"}, LIMIT_ARG("maxTotalIncreasePct", "the total"),
            LIMIT_ARG("maxFunctionIncreasePct", "any function"), LIMIT_ARG("maxRegionIncreasePct", "regions"),
            LIMIT_ARG("maxGcPauseIncreasePct", "GC pauses"),
            {"minFunctionPct", ARG_REAL, "A function's increase passes if below this share of the baseline's total",
             .fallback = "1", .max = 100, .is_unlisted = true},
            {"minIncreaseUs", ARG_INT, "A smaller increase of a region or of GC pauses passes", .fallback = "1000",
             .is_unlisted = true},
            {"percentile", ARG_INT, "Of regions, for the verdict", .fallback = "95", .max = 100, .is_unlisted = true},
            {"regionName", ARG_STRING, "Part of it"}, REGION_ARG("regionProvider", "provider"),
            REGION_ARG("regionStartEvent", "startEvent"), REGION_ARG("regionStopEvent", "stopEvent"),
            REGION_ARG("regionStartMark", "startMark"), REGION_ARG("regionStopMark", "stopMark"),
            REGION_ARG("regionField", "field")),
        .handler = answer_comparison,
        .example = "{\"path\": \"new.etl\", \"baselinePath\": \"old.etl\", \"thresholdPct\": 10}",
        .needs = "the source's events in both traces",
        .checked = CHECKED_ON_REAL,
        .view = "compare",
        .is_core = true,
    },
    {0},
};
