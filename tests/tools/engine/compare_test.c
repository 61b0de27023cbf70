#include "synth/clr_events.h"
#include "synth/io_events.h"
#include "tools/engine/scenario.h"

enum { FUNCTIONS = 10, SAMPLES_EACH = 1000 };

struct run {
    uint64_t seed;
    uint32_t pid;
    int slower_pct; // of f3
    int scale;      // samples of each function; SAMPLES_EACH by default
    struct etl_options options;
};

// A run of one program whose samples fall at random among its functions.
static struct etl_builder *program_run(struct run run) {
    int scale = run.scale ? run.scale : SAMPLES_EACH, extra = scale * run.slower_pct / 100;
    run.options.duration_us = 20000000;
    struct etl_builder *etl = empty_scenario(run.options);
    etl_add_process(etl, (struct etl_process){.pid = run.pid, .name = "app.exe"});
    etl_add_thread(etl, (struct etl_thread){.pid = run.pid, .tid = run.pid + 4});
    for (int i = 0; i < FUNCTIONS * scale + extra; i++) {
        int drawn = (int)random_below(&run.seed, FUNCTIONS * scale + extra) / scale;
        add_samples(etl, run.pid + 4, 1000LL * i, 0, 1, FORMAT("f%d<main", drawn < FUNCTIONS ? drawn : 3));
    }
    return etl;
}

#define compare(current, baseline, more) \
    ask(current, "compare_traces", "{'baselinePath': %s, %s}", quoted(TRACE_PATH(baseline)), more)

Test(compare_traces, finds_a_fifth_more_in_one_function_and_nothing_in_its_twin) {
    const char *baseline = TRACE_PATH(program_run((struct run){1, 40}));
    const char *slower = TRACE_PATH(program_run((struct run){2, 400, 20}));
    const char *twin = TRACE_PATH(program_run((struct run){3, 400}));

    const cJSON *found = compare(slower, baseline, "'pid': 400, 'thresholdPct': 10");
    expect_json(found, "{'verdict': 'regression', 'exitCode': 2, 'reasonsOmitted': 0,"
                       " 'total': {'baseline': 10000, 'current': 10200, 'delta': 200, 'deltaPct': 2},"
                       " 'rows': [{'function': 'app!f3', 'isNoise': false}, {'isNoise': true}, '...']}");
    cr_expect(strstr(string_at(found, "reasons.0"), "app!f3 went from") && has_warning(found, "matched_by_name"));
    cr_expect_float_eq(real_at(found, "rows.0.deltaPct"), 20, 10);
    cr_expect_eq(sum_of(json_at(found, "rows"), "delta"), 200);

    const cJSON *healthy = compare(twin, baseline, "'processName': 'app', 'thresholdPct': 10");
    expect_json(healthy, "{'verdict': 'pass', 'exitCode': null, 'reasons': []}");
    cr_expect_null(find_row(json_at(healthy, "rows"), "{'isNoise': false}"));

    expect_json(compare(slower, baseline, "'maxTotalIncreasePct': 10"), "{'verdict': 'pass'}");
    expect_json(compare(slower, baseline, "'maxTotalIncreasePct': 1"), "{'verdict': 'inconclusive', 'exitCode': 3}");
    expect_json(compare(baseline, slower, "'top': 1"), "{'verdict': null, 'rows': [{'function': 'app!f3'}]}");
    expect_json(compare(baseline, slower, "'thresholdPct': 15"), "{'verdict': 'pass'}");
}

Test(compare_traces, two_windows_by_exclusive_inclusive_and_per_second_weight) {
    struct etl_builder *etl = scenario();
    add_samples(etl, APP_THREAD, 0, 1, 10, "kept<main");
    add_samples(etl, APP_THREAD, 100, 1, 7, "gone<main");
    add_samples(etl, APP_THREAD, 500000, 1, 10, "kept<main");
    add_samples(etl, APP_THREAD, 500100, 1, 4, "new<main");
    const char *windows = "'baselineEndUs': 250000, 'startUs': 500000";
    const cJSON *raw = ask(etl, "compare_traces", "{%s}", windows);
    expect_json(raw, "{'changedCount': 2, 'baselineTrace': {'durationUs': 250000}, 'rows': ["
                     "{'function': 'app!gone', 'baseline': 7, 'current': 0, 'delta': -7, 'deltaPct': -100},"
                     " {'function': 'app!new', 'baseline': 0, 'current': 4, 'delta': 4, 'deltaPct': null},"
                     " {'function': 'app!kept', 'delta': 0}]}");
    cr_expect(has_warning(raw, "set perSecond"));
    expect_json(ask(etl, "compare_traces", "{%s, 'weight': 'inclusive'}", windows),
                "{'rows': [{'delta': -7}, {'delta': 4}, {'function': 'app!main', 'delta': -3}, {'delta': 0}]}");
    expect_json(ask(etl, "compare_traces", "{%s, 'perSecond': true}", windows),
                "{'rows': [{'delta': -28}, {'function': 'app!kept', 'baseline': 40, 'current': 20}, {'delta': 8}]}");
    expect_error(etl, "compare_traces", "{}", ERROR_CODE_INVALID_ARGUMENT, "Give baselinePath");
}

Test(compare_traces, a_source_that_is_counted_exactly_has_no_noise) {
    struct etl_builder *etl = scenario();
    etl_add_file_op(etl, (struct etl_file_op){.us = 10, .tid = OTHER_THREAD, .stack = "load", .file = 1, .bytes = 100});
    etl_add_file_op(etl, (struct etl_file_op){.us = 20, .tid = APP_THREAD, .stack = "load", .file = 1, .bytes = 111});
    expect_answer(etl, "compare_traces", "{'source': 'file_io', 'pid': 40, 'baselinePid': 80, 'thresholdPct': 10}",
                  "{'unit': 'bytes', 'verdict': 'regression', 'rows': [{'delta': 11, 'isNoise': false}]}");
    expect_answer(etl, "compare_traces", "{'source': 'file_io', 'pid': 40, 'baselinePid': 80, 'thresholdPct': 11}",
                  "{'verdict': 'pass'}");
}

static void expect_doubt(const cJSON *answer, const char *reason) {
    expect_json(answer, "{'verdict': 'inconclusive', 'exitCode': 3}");
    cr_expect(strstr(json_text(json_at(answer, "reasons")), reason), "%s", json_text(answer));
}

Test(compare_traces, says_when_the_traces_cannot_tell) {
    struct etl_builder *plain = program_run((struct run){1, 40, .scale = 30});
    struct etl_builder *doubled = program_run((struct run){1, 40, .scale = 60});
    struct etl_builder *lossy = program_run((struct run){1, 40, .scale = 30, .options.events_lost = 9});
    struct etl_builder *brief = program_run((struct run){1, 40, .scale = 2});
    expect_json(compare(doubled, plain, "'thresholdPct': 10"), "{'verdict': 'regression'}");
    expect_doubt(compare(doubled, lossy, "'thresholdPct': 10"), "the baseline lost events");
    cr_expect(has_warning(compare(doubled, lossy, "'top': 1"), "events_lost: (baseline) "));
    expect_doubt(compare(lossy, plain, "'thresholdPct': 10"), "the current trace lost events");
    expect_doubt(compare(brief, brief, "'thresholdPct': 10"), "too few samples");
    expect_doubt(compare(plain, scenario(), "'thresholdPct': 10"), "the baseline did not record");
    expect_doubt(compare(plain, plain, "'thresholdPct': 10, 'processName': 'nobody'"), "no such process");
    expect_doubt(compare(plain, plain, "'maxRegionIncreasePct': 10"), "No region");
    expect_doubt(compare(plain, plain, "'maxGcPauseIncreasePct': 10"), "GC pauses cannot");
    etl_add_sample_interval(doubled, (struct etl_sample_interval){.interval = 5000});
    const cJSON *finer = compare(doubled, plain, "'thresholdPct': 10");
    expect_doubt(finer, "sampling intervals differ");
    cr_expect(has_warning(finer, "captures_differ"));
}

Test(compare_traces, two_different_counters_are_not_compared) {
    struct etl_builder *first = scenario(), *second = scenario();
    etl_add_sample(first, (struct etl_sample){.us = 10, .tid = APP_THREAD, .stack = "work", .counter = 10});
    etl_add_sample(second, (struct etl_sample){.us = 10, .tid = APP_THREAD, .stack = "work", .counter = 11});
    expect_doubt(compare(second, first, "'source': 'pmc', 'thresholdPct': 10"), "the counters differ");
}

Test(compare_traces, names_on_one_side_only_are_no_regression) {
    struct etl_builder *unnamed = scenario(), *named = scenario();
    add_samples(unnamed, APP_THREAD, 0, 1000, 200, "lib+0x10<main");
    add_samples(named, APP_THREAD, 0, 1000, 200, "lib!hash<main");
    const cJSON *answer = compare(named, unnamed, "'thresholdPct': 10");
    expect_doubt(answer, "only one side has its module's symbols");
    expect_json(answer, "{'rows': [{'symbolsDiffer': true}, {'symbolsDiffer': true}]}");
    cr_expect(has_warning(answer, "symbols_differ: Only one side has function names for lib"));
    expect_json(compare(named, unnamed, "'thresholdPct': 10, 'groupBy': 'module'"),
                "{'verdict': 'pass', 'changedCount': 0}");
}

Test(compare_traces, two_windows_of_one_trace_have_the_same_symbols) {
    struct etl_builder *etl = scenario();
    add_samples(etl, APP_THREAD, 0, 1000, 200, "lib+0x10<main");
    add_samples(etl, APP_THREAD, 500000, 1000, 200, "lib!hash<main");
    const char *path = TRACE_PATH(etl);
    const cJSON *answer =
        ask(path, "compare_traces",
            "{'baselinePath': %s, 'startUs': 500000, 'baselineStartUs': 0, 'baselineEndUs': 500000}", quoted(path));
    cr_expect(int_at(answer, "changedCount") == 2 && !has_warning(answer, "symbols_differ"));
}

// 200 requests of 2 to 4 ms, of which the last `slow` take 9 ms; and four pauses.
static struct etl_builder *service_run(int slow, int64_t pause_us) {
    struct etl_builder *etl = scenario_with((struct etl_options){.duration_us = 3000000});
    for (int i = 0; i < 400; i++) {
        int request = i / 2;
        int64_t duration_us = request >= 200 - slow ? 9000 : 2000 + 10 * request;
        etl_add_event(etl, (struct etl_event){.us = 10000LL * request + i % 2 * duration_us,
                                              .tid = APP_THREAD,
                                              .provider.bytes = {1},
                                              .id = 1 + i % 2,
                                              .task = 1,
                                              .opcode = 1 + i % 2});
    }
    for (uint32_t gc = 1; gc <= 4; gc++) {
        etl_add_gc(etl, (struct etl_gc){.us = 100000LL * gc, .tid = APP_WORKER, .pause_us = pause_us, .number = gc});
    }
    return etl;
}

Test(compare_traces, compares_region_percentiles_and_gc_pauses) {
    struct etl_builder *baseline = service_run(0, 1000), *slower = service_run(30, 3000);
    const cJSON *answer = compare(slower, baseline, "'maxRegionIncreasePct': 20");
    expect_json(answer, "{'verdict': 'regression', 'regions': [{'deltaUs': 5100, 'isNoise': false,"
                        " 'baseline': {'count': 200, 'p50Us': 3000, 'p95Us': 3900, 'maxUs': 3990},"
                        " 'current': {'p50Us': 3000, 'p95Us': 9000}}],"
                        " 'gc': {'count': {'delta': 0}, 'totalPauseUs': {'baseline': 4000, 'current': 12000},"
                        " 'maxPauseUs': {'delta': 2000}}}");
    expect_json(compare(slower, baseline, "'maxRegionIncreasePct': 20, 'percentile': 50"), "{'verdict': 'pass'}");
    expect_doubt(compare(service_run(11, 1000), baseline, "'maxRegionIncreasePct': 20"), "within noise");
    expect_json(compare(slower, baseline, "'maxGcPauseIncreasePct': 50"), "{'verdict': 'regression'}");
    expect_json(compare(slower, baseline, "'maxGcPauseIncreasePct': 50, 'minIncreaseUs': '9ms'"),
                "{'verdict': 'pass'}");
    const char *once = "'endUs': 1710000, 'startUs': 1700000, 'maxRegionIncreasePct': 20";
    expect_doubt(compare(slower, baseline, once), "occur 10 times");
    const char *name = quoted(string_at(answer, "regions.0.name"));
    expect_json(compare(slower, baseline, FORMAT("%s, 'regionName': %s", once, name)), "{'verdict': 'regression'}");
    struct etl_builder *hung = scenario();
    for (int opcode = 1; opcode <= 2; opcode++) { // the stop of an earlier request, and then a start
        etl_add_event(hung, (struct etl_event){.us = 10 - opcode,
                                               .tid = APP_THREAD,
                                               .provider.bytes = {1},
                                               .id = opcode,
                                               .task = 1,
                                               .opcode = opcode});
    }
    expect_doubt(compare(hung, baseline, "'thresholdPct': 5"), "never ends");
    expect_doubt(compare(baseline, hung, "'thresholdPct': 5"), "GC pauses cannot");
    expect_json(compare(slower, slower, "'thresholdPct': 5"), "{'verdict': 'pass'}");
}
