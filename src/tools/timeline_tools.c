// Sources over time, side by side.
#include "analysis/clr/sources.h"
#include "analysis/unusual.h"
#include "tools/any_source_tools.h"
#include "tools/call_stacks.h"
#include "tools/registry.h"
#include "tools/unread_records.h"

enum { MOST_BUCKETS = 1000, UNUSUAL_SHOWN = 10 };

// Pauses have no stacks, so only this tool takes them.
static const struct stack_source gc_pauses = {.source = &gc_pause_source, .noun = "GC pauses"};

struct series {
    const char *name;
    const struct stack_source *source;
    struct source_query query;
    struct source_totals totals;
    struct histogram histogram;
};

struct interval {
    const struct series *series;
    struct unusual_run run;
};

struct timeline {
    struct histogram frame; // with no weight
    ARRAY(struct series) series;
    ARRAY(struct interval) intervals;
};

static bool frame_timeline(struct call *call, struct histogram *frame) {
    bool has_width = arg_has(call, "bucketUs");
    if (has_width && arg_was_given(call, "buckets")) {
        return FAIL(call->err, ERROR_CODE_INVALID_ARGUMENT, "Give one of them.",
                    "Both buckets and bucketUs were given.");
    }
    size_t count = has_width ? 1 : (size_t)arg_int(call, "buckets");
    if (!histogram_init(call->arena, call->trace, &call->scope, count, frame)) {
        return fail_out_of_memory(call->err);
    }
    if (has_width) {
        int64_t span_us = frame->width_us;
        frame->width_us = arg_int(call, "bucketUs");
        int64_t needed = (span_us + frame->width_us - 1) / frame->width_us;
        if (needed > MOST_BUCKETS) {
            error_set(call->err, ERROR_CODE_INVALID_ARGUMENT, "That bucketUs needs more than %d buckets.",
                      MOST_BUCKETS);
            error_suggest(call->err, "Give %lld or more, or narrow the window.",
                          (long long)((span_us + MOST_BUCKETS - 1) / MOST_BUCKETS));
            return false;
        }
        frame->count = (size_t)needed;
    }
    return true;
}

static bool is_wanted(const struct call *call, const struct timeline *timeline, const struct stack_source *source) {
    for (size_t i = 0; i < timeline->series.count; i++) {
        if (timeline->series.items[i].source == source) {
            return false;
        }
    }
    return arg_was_given(call, "sources") || trace_has(call->trace, source->source->capability);
}

static bool add_series(struct call *call, struct timeline *timeline, const char *name,
                       const struct stack_source *source) {
    struct series series = {name, source, .histogram = timeline->frame};
    if (!call_continues(call) || !call_source_query(call, source, &series.query)) {
        return false;
    }
    series.histogram.buckets = ARENA_NEW(call->arena, uint64_t, timeline->frame.count);
    if (!series.histogram.buckets || !histogram_add_source(&series.histogram, &series.query)) {
        return fail_out_of_memory(call->err);
    }
    for (size_t i = 0; i < series.histogram.count; i++) {
        series.totals.weight = add_saturating(series.totals.weight, series.histogram.buckets[i]);
    }
    series.totals.count = series.histogram.item_count;
    // Nobody asked for a default source by name, so its zeros need no excuse.
    call_check_source(call, source, &series.query, arg_was_given(call, "sources") ? series.totals.count : 1);
    return ARRAY_PUSH(call->arena, &timeline->series, series) || fail_out_of_memory(call->err);
}

static void widen(int64_t span_ns[2], int64_t start_ns, int64_t end_ns) {
    span_ns[0] = MIN(span_ns[0], start_ns);
    span_ns[1] = MAX(span_ns[1], end_ns);
}

// Nothing is odd about the silence of a process before it starts, so only the buckets of its life are judged.
static struct unusual_request live_buckets(const struct call *call, const struct histogram *frame) {
    const struct trace *trace = call->trace;
    const struct scope *scope = &call->scope;
    int64_t span_ns[2] = {TIME_LIMIT_NS, 0};
    if (!scope->processes) {
        widen(span_ns, 0, trace->facts.duration_ns);
    }
    for (size_t row = 1; scope->threads && row < trace->threads.count; row++) {
        if (scope->threads[row]) {
            widen(span_ns, trace->threads.items[row].start_ns, trace->threads.items[row].end_ns);
        }
    }
    for (size_t row = 1; scope->processes && !scope->threads && row < trace->processes.count; row++) {
        if (scope->processes[row]) {
            widen(span_ns, trace->processes.items[row].start_ns, trace->processes.items[row].end_ns);
        }
    }
    int64_t start_us = ns_to_us(MAX(span_ns[0], trace->health.is_wrapped ? trace->health.whole_from_ns : 0));
    int64_t end_us = ns_to_us(MIN(span_ns[1], scope_last_ns(scope, trace)));
    // A bucket counts if nine tenths of it do, since the width is rounded up.
    int64_t slack_us = frame->width_us / 10;
    int64_t first = (MAX(start_us - slack_us - frame->start_us, 0) + frame->width_us - 1) / frame->width_us;
    int64_t end = MAX(end_us + slack_us - frame->start_us, 0) / frame->width_us;
    return (struct unusual_request){.first = (size_t)MIN(first, (int64_t)frame->count),
                                    .end = (size_t)MIN(end, (int64_t)frame->count),
                                    .skips_low_end = !scope->processes};
}

static double share_of_series(const struct interval *interval) {
    return (double)unusual_excess(&interval->run) / (double)MAX(interval->series->totals.weight, 1);
}

static int by_share(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(share_of_series(b), share_of_series(a));
}

// One small read in a quiet trace stands out, but explains nothing.
static uint64_t least_excess(const struct source *source) {
    enum { LEAST_BYTES = 256 * 1024, LEAST_US = 1000, LEAST_EVENTS = 10 };
    if (strcmp(source->unit, "bytes") == 0) {
        return LEAST_BYTES;
    }
    return source->is_clipped ? LEAST_US : LEAST_EVENTS;
}

static bool find_intervals(struct call *call, struct timeline *timeline) {
    struct unusual_request request = live_buckets(call, &timeline->frame);
    for (size_t i = 0; i < timeline->series.count; i++) {
        const struct series *series = &timeline->series.items[i];
        bool is_sampled = series->source->source->is_sampled && series->totals.count;
        request.item_weight = is_sampled ? (double)series->totals.weight / (double)series->totals.count : 0;
        request.least_excess = least_excess(series->source->source);
        // An interval that began before the recording is not counted, so those sources always start low.
        request.skips_low_start = request.skips_low_end || series->source->source->is_clipped;
        struct unusual_runs runs;
        if (!unusual_find(call->arena, &series->histogram, &request, &runs)) {
            return false;
        }
        for (size_t run = 0; run < runs.count; run++) {
            ARRAY_PUSH(call->arena, &timeline->intervals, (struct interval){series, runs.items[run]});
        }
    }
    return SORT_ARRAY(call->arena, &timeline->intervals, by_share, NULL);
}

static void add_by_process(void *context, const struct source_item *items, size_t count) {
    uint64_t *weights = context;
    for (size_t i = 0; i < count; i++) {
        weights[items[i].process] = add_saturating(weights[items[i].process], items[i].weight);
    }
}

static void write_top_process(struct call *call, const struct series *series, int64_t start_us, int64_t end_us) {
    size_t count = call->trace->processes.count;
    uint64_t *weights = ARENA_NEW(call->arena, uint64_t, count);
    if (!weights) {
        return;
    }
    struct source_query query = series->query;
    query.scope.start_ns = start_us * 1000;
    query.scope.end_ns = end_us * 1000;
    source_scan(&query, add_by_process, weights);
    uint32_t top = 0;
    for (uint32_t row = 1; row < count; row++) {
        top = weights[row] > weights[top] ? row : top;
    }
    json_begin_object(call->out, "topProcess");
    write_process(call, top);
    json_uint(call->out, "weight", weights[top]);
    json_end_object(call->out);
    arena_release(call->arena, weights, count * sizeof *weights);
}

static void write_interval(struct call *call, const struct interval *interval) {
    const struct histogram *histogram = &interval->series->histogram;
    int64_t start_us = histogram->start_us + (int64_t)interval->run.first * histogram->width_us;
    int64_t end_us =
        MIN(histogram->start_us + (int64_t)interval->run.end * histogram->width_us, ns_to_us(call->scope.end_ns));
    json_begin_object(call->out, NULL);
    json_string(call->out, "source", interval->series->name);
    json_string(call->out, "kind", interval->run.is_high ? "high" : "low");
    json_int(call->out, "startUs", start_us);
    json_int(call->out, "endUs", end_us);
    json_uint(call->out, "weight", interval->run.weight);
    json_uint(call->out, "typicalWeight", interval->run.typical_weight);
    if (interval->run.is_high && !interval->series->source->ignores_process) {
        write_top_process(call, interval->series, start_us, end_us);
    }
    json_end_object(call->out);
}

static void write_series(struct call *call, const struct series *series) {
    json_begin_object(call->out, NULL);
    json_string(call->out, "source", series->name);
    json_string(call->out, "unit", series->source->source->unit);
    json_uint(call->out, "total", series->totals.weight);
    write_buckets(call, &series->histogram);
    json_end_object(call->out);
}

static bool answer_timeline(struct call *call) {
    struct timeline timeline = {0};
    if (!frame_timeline(call, &timeline.frame)) {
        return false;
    }
    for (const cJSON *name = arg_json(call, "sources")->child; name; name = name->next) {
        const struct stack_source *source = stack_source_find(name->valuestring);
        source = source ? source : &gc_pauses;
        if (is_wanted(call, &timeline, source) && !add_series(call, &timeline, name->valuestring, source)) {
            return false;
        }
    }
    if (!timeline.series.count) {
        call_check_family(call, HAS_CPU_SAMPLES, call->trace->samples.count);
        call_warn(call, "no_sources",
                  "There is no series to show. Name other sources; inspect_trace tells which have data.");
    }
    if (!arg_was_given(call, "sources")) { // a source whose records are all unreadable has no series
        check_all_records(call);
    }
    if (!find_intervals(call, &timeline)) {
        return fail_out_of_memory(call->err);
    }
    json_int(call->out, "startUs", timeline.frame.start_us);
    json_int(call->out, "bucketWidthUs", timeline.frame.width_us);
    json_uint(call->out, "bucketCount", timeline.frame.count);
    struct page page = page_rows(call, "unusual", timeline.intervals.count);
    for (size_t i; page_next(&page, &i) && timeline.intervals.items;) {
        write_interval(call, &timeline.intervals.items[i]);
    }
    json_begin_array(call->out, "series");
    for (size_t i = 0; i < timeline.series.count; i++) {
        write_series(call, &timeline.series.items[i]);
    }
    json_end_array(call->out);
    return true;
}

const struct tool timeline_tools[] = {
    {
        .name = "timeline",
        .title = "Timeline",
        .description = "When did it happen? Buckets of CPU, waits, I/O, GC pauses or any source, with the unusual "
                       "intervals picked out as windows for other tools.",
        .details = "`series[]{source, unit, total, buckets}` and `unusual[]{source, kind, startUs, endUs, weight, "
                   "typicalWeight, topProcess?}`. See [Timeline](compare.md#timeline).",
        .arg_groups = ARGS_TRACE | ARGS_SCOPE | ARGS_PAGING,
        .top = UNUSUAL_SHOWN,
        .args = ARGS({"sources", ARG_SOURCE, "Those recorded", .fallback = "cpu,wait,file_io,disk_io,hard_fault,net,gc",
                      .aliases = "source", .choices = CHOICES("gc"), .is_list = true},
                     {"buckets", ARG_INT, "Count", .fallback = "60", .aliases = "whenBuckets bucketCount", .min = 1,
                      .max = MOST_BUCKETS},
                     {"bucketUs", ARG_INT, "Width, in place of buckets", .aliases = "bucketWidthUs", .min = 1}),
        .handler = answer_timeline,
        .example = "{\"path\": \"app.etl\", \"sources\": [\"cpu\", \"gc\"], \"buckets\": 30}",
        .needs = "the sources' events",
        .checked = CHECKED_ON_REAL,
        .view = "overview",
        .is_core = true,
    },
    {0},
};
