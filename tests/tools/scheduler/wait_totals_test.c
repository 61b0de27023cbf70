// The scheduler's tools against answers that owe nothing to etwlens: TraceEvent's, and the generator's own.
#include <criterion/criterion.h>
#include <inttypes.h>

#include "support/answers.h"

// Each interval is a whole number of microseconds, off by less than one.
static void check_process_waits(const char *path, const cJSON *expected) {
    int64_t pid = int_at(expected, "pid");
    int64_t intervals = int_at(expected, "switchesIn");
    const char *name = arena_format(test_arena(), "pid %" PRId64, pid);
    const cJSON *waits = ask(path, "wait_analysis", "{'pid': %" PRId64 ", 'top': 1000}", pid);
    int64_t blocked_us = int_at(waits, "totalBlockedUs");
    EXPECT_NEAR(name, blocked_us - int_at(waits, "totalUnfinishedUs"), int_or_zero(expected, "blockedUs"), intervals);
    EXPECT_NEAR(name, sum_of(json_at(waits, "rows"), "blockedUs"), blocked_us, 0);
    EXPECT_NEAR(name, int_at(waits, "totalReadyUs"), int_or_zero(expected, "preemptedUs"), intervals);

    const cJSON *precise = ask(path, "cpu_precise_analysis", "{'pid': %" PRId64 ", 'top': 1000}", pid);
    int64_t closed_us = int_at(precise, "totalCpuUs");
    const cJSON *row;
    cJSON_ArrayForEach(row, json_at(precise, "rows")) {
        closed_us -= int_or_zero(row, "openRunUs");
    }
    EXPECT_NEAR(name, closed_us, int_or_zero(expected, "cpuUs"), intervals);

    const cJSON *stacks = ask(path, "wait_top_stacks", "{'pid': %" PRId64 ", 'top': 1}", pid);
    EXPECT_NEAR(name, int_at(stacks, "totalBlockedUs"), blocked_us, 0);
    const cJSON *focus = ask(path, "wait_caller_callee", "{'pid': %" PRId64 ", 'function': '[Still waiting]!?'}", pid);
    EXPECT_NEAR(name, int_at(focus, "focusInclusiveMetric"), int_at(waits, "totalUnfinishedUs"), 0);
    cJSON_ArrayForEach(row, cJSON_GetObjectItem(expected, "waits")) {
        static const char *const reasons[] = {[0] = "Executive",      [4] = "DelayExecution", [6] = "UserRequest",
                                              [13] = "WrUserRequest", [15] = "WrQueue",       [17] = "WrLpcReply"};
        size_t reason = (size_t)int_at(row, "reason");
        if (reason < COUNT_OF(reasons) && reasons[reason]) {
            stacks = ask(path, "wait_top_stacks", "{'pid': %" PRId64 ", 'waitReason': '%s'}", pid, reasons[reason]);
            EXPECT_NEAR(name, int_at(stacks, "totalBlockedUs") - int_at(stacks, "unfinishedUs"),
                        int_at(row, "blockedUs"), int_at(row, "count"));
        }
    }
}

// For a process that started in the trace.
static void check_startup(const char *path, const cJSON *expected) {
    const char *scope = arena_format(test_arena(), "'pid': %" PRId64, int_at(expected, "pid"));
    int64_t loads = int_at(expected, "imageLoads");
    const cJSON *stacks = ask(path, "image_load_top_stacks", "{%s}", scope);
    EXPECT_NEAR(path, int_at(stacks, "totalLoads"), loads, 0);
    const cJSON *focus = ask(path, "image_load_caller_callee", "{%s, 'function': %s}", scope,
                             quoted(string_at(stacks, "rows.0.function")));
    EXPECT_NEAR(path, sum_of(json_at(focus, "callers"), "inclusiveMetric"), int_at(stacks, "rows.0.inclusiveLoads"), 0);
    const cJSON *gaps = ask(path, "image_load_top_gaps", "{%s, 'top': 1}", scope);
    EXPECT_NEAR(path, int_at(gaps, "topGapsOmitted"), loads - 2, 0);
    const cJSON *slow = ask(path, "diagnose_slow_startup", "{%s, 'minWaitRatio': 0}", scope);
    EXPECT_NEAR(path, int_at(slow, "candidates.0.wallUs"), int_at(expected, "endUs") - int_at(expected, "startUs"), 1);
    EXPECT_NEAR(path, int_at(slow, "candidates.0.parentPid"), int_at(expected, "parentPid"), 0);
}

static void check_starts(const char *name, const cJSON *processes) {
    const char *path = real_trace(name);
    const cJSON *row;
    cJSON_ArrayForEach(row, cJSON_GetObjectItem(processes, "rows")) {
        const cJSON *loads = ask(path, "image_load_timing", "{'pid': %" PRId64 ", 'startUs': %" PRId64 ", 'top': 1}",
                                 int_at(row, "pid"), int_at(row, "startUs"));
        EXPECT_NEAR(name, int_at(loads, "totalImageLoads"), int_or_zero(row, "imageLoads"), 0);
        if (int_at(row, "startUs") && int_or_zero(row, "imageLoads") > 1) {
            check_startup(path, row);
        }
    }
    if (processes) {
        const cJSON *parents = ask(path, "process_create_timing", "{'top': 1000}");
        EXPECT_NEAR(name, int_at(parents, "spawnCount"), int_at(processes, "started"), 0);
        EXPECT_NEAR(name, sum_of(json_at(parents, "parents"), "spawnCount"), int_at(processes, "started"), 0);
    }
}

Test(wait_totals, real_traces_agree_with_traceevent) {
    for (const char *const *name = real_traces; *name; name++) {
        const cJSON *expected = expected_answers(*name);
        const cJSON *switches = cJSON_GetObjectItem(expected, "contextSwitches");
        const cJSON *waits = ask(real_trace(*name), "wait_analysis", "{}");
        EXPECT_NEAR(*name, int_at(waits, "totalCSwitches"), int_or_zero(switches, "count"), 0);
        cr_expect_eq(has_warning(waits, "switches_missing"), int_or_zero(switches, "chainBreaks") > 0, "%s", *name);
        const cJSON *row;
        cJSON_ArrayForEach(row, cJSON_GetObjectItem(switches, "byProcess")) {
            if (int_at(row, "pid")) {
                check_process_waits(real_trace(*name), row);
            }
        }
        check_starts(*name, cJSON_GetObjectItem(expected, "processes"));
    }
}

Test(wait_totals, busy_trace_agrees_with_its_generator) {
    const cJSON *totals;
    const char *path = busy_trace(8, &totals);
    int64_t switches = int_at(totals, "switches");
    const cJSON *waits = ask(path, "wait_analysis", "{}");
    const cJSON *precise = ask(path, "cpu_precise_analysis", "{'groupBy': 'core'}");
    cr_expect_eq(int_at(waits, "totalCSwitches"), switches);
    cr_expect_eq(int_at(precise, "totalContextSwitches"), switches);
    cr_expect_eq(sum_of(json_at(precise, "rows"), "contextSwitches"), switches);
    cr_expect_eq(int_at(precise, "totalReadyCount"), int_at(totals, "readies"));
    cr_expect_eq(int_at(ask(path, "ready_thread_top_stacks", "{}"), "totalReadyCount"), int_at(totals, "readies"));
    expect_json(waits, "{'warnings': []}");

    // No processor is ever idle, and each switch-out begins a wait.
    cr_expect_float_eq(real_at(precise, "busyPct"), 100, 0.001);
    cr_expect_eq(sum_of(json_at(precise, "rows"), "cpuUs"), int_at(waits, "totalCpuUs"));
    const cJSON *stacks = ask(path, "wait_top_stacks", "{}");
    cr_expect_eq(int_at(stacks, "sampleCount"), switches);
    cr_expect_eq(int_at(stacks, "totalBlockedUs"), int_at(waits, "totalBlockedUs"));
    expect_answer(path, "image_load_top_stacks", "{}", "{'totalLoads': 0}");
}
