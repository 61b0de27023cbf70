// Each cause must rank first, with evidence that runs and shows it, and its healthy twin must have no finding.
#include <criterion/criterion.h>
#include <inttypes.h>

#include "scenarios.h"
#include "support/answers.h"
#include "synth/app_events.h"
#include "synth/clr_events.h"
#include "synth/example.h"
#include "synth/io_events.h"

typedef struct etl_builder *scenario(bool is_sick);

static const char *saved(struct etl_builder *etl) {
    const char *path = built_trace_path(etl);
    etl_builder_destroy(etl);
    return path;
}

static const cJSON *follow(const cJSON *finding, const char *key) {
    const cJSON *lead = json_at(finding, key);
    cr_assert(lead, "%s", json_text(finding));
    const cJSON *answer = ask(NO_TRACE, string_at(lead, "tool"), "%s", json_text(json_at(lead, "arguments")));
    cr_expect_not(has_warning(answer, "no_events_in_scope") || has_warning(answer, "scope_not_found"), "%s",
                  json_text(answer));
    return answer;
}

// Returns the only finding.
static const cJSON *expect_cause(scenario *make, const char *expected, const char *expected_evidence) {
    expect_answer(saved(make(false)), "triage", "{}", "{'findings': []}");
    const cJSON *answer = ask(saved(make(true)), "triage", "{}");
    cr_assert_eq(int_at(answer, "findingCount"), 1, "%s", json_text(answer));
    const cJSON *finding = json_at(answer, "findings.0");
    expect_json(finding, expected);
    cr_expect(*string_at(finding, "summary") && *string_at(finding, "refutedBy"));
    expect_json(follow(finding, "evidence"), expected_evidence);
    if (json_at(finding, "next")) {
        follow(finding, "next");
    }
    return finding;
}

Test(triage, a_wait_chain_that_ends_in_a_disk_read) {
    const cJSON *finding = expect_cause(wait_chain_scenario, "{'kind': 'slow_disk', 'pid': 300, 'impactUs': 300005}",
                                        "{'summary': {'metrics': {'readCount': 1, 'maxLatencyUs': 300005}}}");
    cr_expect(strstr(string_at(finding, "summary"), "middle (pid 200), which held up thread 104 of front"));
    expect_json(follow(finding, "next"), "{'tid': 104, 'topCauses': [{'tid': 304, 'state': 'disk'}, '...']}");
    const char *path = saved(wait_chain_scenario(true));
    expect_answer(path, "triage", "{'pid': 100}", "{'findings': [{'kind': 'slow_disk', 'pid': 300}]}");
    expect_answer(path, "triage", "{'tid': 108}", "{'findings': []}");
    expect_answer(path, "triage", "{'endUs': 1900000}", "{'findings': []}");
    expect_answer(path, "triage", "{'startUs': 2000000, 'endUs': 2050000}", "{'findings': [{'impactUs': 50000}]}");
}

static uint8_t deadlock_reason;

static struct etl_builder *deadlock(bool is_sick) {
    return deadlock_scenario(is_sick, deadlock_reason);
}

Test(triage, a_deadlock_on_any_kind_of_lock) {
    const uint8_t reasons[] = {ETL_WAIT_ALERT_BY_THREAD_ID, ETL_WAIT_USER_REQUEST, ETL_WAIT_RESOURCE};
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        deadlock_reason = reasons[i];
        const cJSON *finding = expect_cause(
            deadlock, "{'kind': 'hang', 'pid': 100, 'tid': 104, 'impactUs': 2999000}",
            "{'rows': [{'tid': 104, 'unfinishedUs': 2999000}, {'tid': 108, 'unfinishedUs': 2998900}, '...']}");
        cr_expect(strstr(string_at(finding, "summary"), "deadlock"));
    }
}

Test(triage, threads_that_deadlock_on_mutexes_in_their_first_run) {
    struct etl_builder *etl = quiet_machine();
    etl_add_run(etl, (struct etl_run){1000000, 1005000, 0, BACK_TID, .reason = ETL_WAIT_USER_REQUEST});
    expect_answer(etl, "triage", "{}", "{'findings': []}");
    expect_answer(etl, "triage", "{'pid': 300}", "{'findings': [{'kind': 'hang'}]}");
    etl_add_run(etl, (struct etl_run){1001000, 1007000, 1, BACK_TID + 4, .reason = ETL_WAIT_USER_REQUEST});
    expect_answer(saved(etl), "triage", "{}", "{'findings': [{'kind': 'hang', 'pid': 300}]}");
}

Test(triage, workers_that_go_back_to_sleep_are_no_hang) {
    struct etl_builder *etl = quiet_machine();
    for (unsigned i = 0; i < 3; i++) {
        etl_add_run(etl, (struct etl_run){100000, 120000, i, BACK_TID + 4 * i, .reason = ETL_WAIT_ALERT_BY_THREAD_ID});
        etl_add_run(etl,
                    (struct etl_run){1200000, 1220000, i, BACK_TID + 4 * i, .reason = ETL_WAIT_ALERT_BY_THREAD_ID});
        etl_add_run(etl, (struct etl_run){200000, 200050, i, MIDDLE_TID + 4 * i, .reason = ETL_WAIT_USER_REQUEST});
    }
    expect_answer(saved(etl), "triage", "{}", "{'findings': []}");
}

Test(triage, a_regression_of_20_percent_in_one_function) {
    const char *baseline = saved(regression_scenario(false));
    const char *current = saved(regression_scenario(true));
    const cJSON *answer = ask(current, "triage", "{'baselinePath': %s, 'processName': 'front'}", quoted(baseline));
    expect_json(
        answer,
        "{'findings': [{'kind': 'regression', 'impactUs': 400000}], 'alsoInBaseline': [{'kind': 'hot_thread'}]}");
    cr_expect(strstr(string_at(answer, "findings.0.summary"), "app!parse"));
    expect_json(follow(json_at(answer, "findings.0"), "evidence"),
                "{'rows': [{'function': 'app!parse', 'delta': 400}, '...']}");
    expect_json(ask(baseline, "triage", "{'baselinePath': %s}", quoted(baseline)), "{'findings': []}");
    expect_json(ask(baseline, "triage", "{'baselinePath': %s}", quoted(current)), "{'findings': []}");
}

Test(triage, a_leak_among_churn) {
    const cJSON *finding =
        expect_cause(leak_scenario, "{'kind': 'leak', 'pid': 200}",
                     "{'stacks': [{'outstandingBytes': 796672, 'frames': ['app!remember', '...']}]}");
    cr_expect(strstr(string_at(finding, "summary"), "796672 bytes"));
}

Test(triage, one_slow_request_in_a_thousand) {
    const cJSON *finding = expect_cause(
        slow_request_scenario, "{'kind': 'slow_request', 'tid': 108, 'startUs': 2100000, 'impactUs': 500900}",
        "{'regions': [{'count': 1000, 'p50Us': 1000}], 'slowest': [{'durationUs': 500900}, '...']}");
    expect_json(follow(finding, "next"), "{'byState': {'blocked': 500000}}");
}

Test(triage, slow_process_creation) {
    expect_cause(example_trace_create,
                 "{'kind': 'slow_process_creation', 'pid': 1000, 'driver': 'scanguard.sys', 'impactUs': 1200000}",
                 "{'spawnCount': 24, 'topDrivers': [{'driver': 'scanguard.sys'}]}");
}

// Eight threads take turns on four processors, or on two.
static struct etl_builder *saturation(bool is_sick) {
    struct etl_builder *etl = quiet_machine();
    for (unsigned cpu = 0; cpu < (is_sick ? SCENARIO_PROCESSORS : 2); cpu++) {
        for (int64_t turn = 0; turn < 100; turn++) {
            int64_t us = 1000000 + 20000 * turn;
            etl_add_run(etl, (struct etl_run){us, us + 20000, cpu, (turn % 2 ? MIDDLE_TID : BACK_TID) + 4 * cpu,
                                              .state = turn < 98 ? ETL_STATE_READY : ETL_STATE_WAITING,
                                              .reason = turn < 98 ? ETL_WAIT_QUANTUM_END : ETL_WAIT_QUEUE});
        }
    }
    return etl;
}

Test(triage, saturated_processors) {
    expect_cause(saturation, "{'kind': 'cpu_saturation', 'impactUs': 2000000, 'startUs': 1000000}", "{'busyPct': 100}");
    expect_answer(saved(saturation(true)), "triage", "{'pid': 100}", "{'findings': []}");
}

// Samples alone. The healthy twin shares the work between two threads.
static struct etl_builder *hot_thread(bool is_sick) {
    struct etl_builder *etl =
        etl_builder_create_with((struct etl_options){.processors = 4, .duration_us = SCENARIO_US});
    for (unsigned i = 0; i < (is_sick ? 1 : 2); i++) {
        etl_add_thread(etl, (struct etl_thread){.pid = FRONT, .tid = FRONT_TID + 4 * i});
        etl_add_samples_until(etl,
                              (struct etl_sample){.us = 500000, .cpu = i, .tid = FRONT_TID + 4 * i, .stack = "spin"},
                              is_sick ? 2900000 : 1700000);
    }
    return etl;
}

Test(triage, one_hot_thread) {
    expect_cause(hot_thread, "{'kind': 'hot_thread', 'tid': 104, 'impactUs': 2400000}", "{'totalSamples': 2400}");
}

// Four threads run in turn. Each wakes the next, or in the healthy twin a producer wakes them all.
static struct etl_builder *convoy(bool is_sick) {
    struct etl_builder *etl = quiet_machine();
    for (int64_t turn = 0; turn < 400; turn++) {
        int64_t us = 1000 + 2000 * turn;
        uint32_t tid = BACK_TID + 4 * (turn % 4);
        etl_add_run(etl, (struct etl_run){us, us + 1990, 0, tid, "enter<work",
                                          .reason = turn < 396 ? ETL_WAIT_ALERT_BY_THREAD_ID : ETL_WAIT_QUEUE});
        etl_add_ready(etl, (struct etl_ready){.us = us + 1980,
                                              .cpu = !is_sick,
                                              .tid = is_sick ? tid : BACK + 20,
                                              .woken_tid = BACK_TID + 4 * ((turn + 1) % 4)});
    }
    return etl;
}

static struct etl_builder *managed_convoy(bool is_sick) {
    struct etl_builder *etl = quiet_machine();
    for (int64_t turn = 0; turn < 200; turn++) {
        etl_add_contention(etl, (struct etl_contention){.us = 1000 + 5000 * turn,
                                                        .tid = BACK_TID + 4 * (turn % 4),
                                                        .stack = "enter<work",
                                                        .duration_us = is_sick ? 15000 : 50});
    }
    return etl;
}

Test(triage, a_lock_convoy) {
    expect_cause(convoy, "{'kind': 'lock_convoy', 'pid': 300}",
                 "{'sampleCount': 396, 'rows': [{'function': 'app!enter'}, '...']}");
    expect_cause(managed_convoy, "{'kind': 'lock_convoy', 'impactUs': 1010000}", "{'totalBlockedUs': 3000000}");
}

static struct etl_builder *filter_calls(bool is_sick) {
    struct etl_builder *etl = quiet_machine();
    uint64_t file = etl_add_file(etl, "C:\\a.txt");
    for (int64_t us = 1000; us < 1000000; us += 10000) {
        int64_t scan_us = is_sick ? 8000 : 20;
        etl_add_file_op(etl,
                        (struct etl_file_op){.us = us, .tid = FRONT_TID, .file = file, .duration_us = scan_us + 20});
        etl_add_filter_call(
            etl,
            (struct etl_filter_call){
                .us = us + 10, .tid = FRONT_TID, .routine = "scan.sys+0x10", .file = file, .duration_us = scan_us});
    }
    return etl;
}

// In the healthy twin the same time is the file system's own.
static struct etl_builder *filter_stacks(bool is_sick) {
    struct etl_builder *etl = quiet_machine();
    const char *stack = is_sick ? "ntoskrnl+0x10<fltmgr.sys+0x20<scan.sys+0x10<fltmgr.sys+0x10<ntoskrnl+0x20<open<main"
                                : "ntoskrnl+0x10<ntfs.sys+0x10<fltmgr.sys+0x10<ntoskrnl+0x20<open<main";
    for (int64_t turn = 0; turn <= 100; turn++) {
        etl_add_run(etl, (struct etl_run){1000 + 10000 * turn, 3000 + 10000 * turn, 0, FRONT_TID, stack,
                                          .reason = turn < 100 ? ETL_WAIT_EXECUTIVE : ETL_WAIT_QUEUE});
    }
    return etl;
}

Test(triage, a_filter_driver) {
    const char *expected = "{'kind': 'filter_driver', 'driver': 'scan.sys', 'impactUs': 800000}";
    expect_cause(filter_calls, expected, "{'filterDrivers': [{'driver': 'scan.sys', 'timeUs': 800000}]}");
    expect_cause(filter_stacks, expected, "{'topDrivers': [{'us': 800000}, {'driver': 'scan.sys', 'us': 800000}]}");
}

static struct etl_builder *paging(bool is_sick) {
    struct etl_builder *etl = quiet_machine();
    uint64_t file = etl_add_file(etl, "C:\\pagefile.sys");
    for (int64_t i = 1; i <= (is_sick ? 200 : 3); i++) {
        etl_add_hard_fault(etl,
                           (struct etl_hard_fault){
                               .us = 6000 * i, .tid = MIDDLE_TID, .file = file, .bytes = 4096, .duration_us = 5000});
    }
    return etl;
}

Test(triage, paging) {
    expect_cause(paging, "{'kind': 'paging', 'pid': 200, 'impactUs': 1000000}", "{'totalLatencyUs': 1000000}");
}

static struct etl_builder *dpcs(bool is_sick, int64_t count, int64_t duration_us) {
    struct etl_builder *etl = quiet_machine();
    for (int64_t i = 0; i < count; i++) {
        etl_add_interrupt(etl, (struct etl_interrupt){.us = 100 + 3000000 / count * i,
                                                      .routine = "net.sys+0x10",
                                                      .duration_us = is_sick ? duration_us : 30});
    }
    return etl;
}

static struct etl_builder *long_dpcs(bool is_sick) {
    return dpcs(is_sick, 20, 8000);
}

static struct etl_builder *dpc_storm(bool is_sick) {
    return dpcs(is_sick, 2000, 600);
}

Test(triage, long_dpcs) {
    expect_cause(long_dpcs, "{'kind': 'long_dpc', 'driver': 'net.sys', 'impactUs': 160000}",
                 "{'topDrivers': [{'driver': 'net.sys', 'totalUs': 160000, 'maxUs': 8000}]}");
    expect_cause(dpc_storm, "{'kind': 'long_dpc', 'impactUs': 1200000}", "{'totalUs': 1200000}");
}

static struct etl_builder *collections(bool is_sick, uint32_t count, int64_t pause_us) {
    struct etl_builder *etl = quiet_machine();
    for (uint32_t i = 1; i <= count; i++) {
        etl_add_gc(
            etl, (struct etl_gc){.us = 100000 * i, .tid = BACK_TID, .number = i, .pause_us = is_sick ? pause_us : 900});
    }
    return etl;
}

static struct etl_builder *many_collections(bool is_sick) {
    return collections(is_sick, 30, 30000);
}

static struct etl_builder *long_collection(bool is_sick) {
    return collections(is_sick, 1, 250000);
}

Test(triage, gc_pauses) {
    expect_cause(many_collections, "{'kind': 'gc_pauses', 'pid': 300, 'impactUs': 900000}", "{'totalPauseUs': 900000}");
    expect_cause(long_collection, "{'kind': 'gc_pauses', 'impactUs': 250000}", "{'maxPauseUs': 250000}");
}

static struct etl_builder *starvation(bool is_sick) {
    struct etl_builder *etl = quiet_machine();
    for (uint32_t i = 1; i <= 5; i++) {
        etl_add_pool_adjustment(etl,
                                (struct etl_pool_adjustment){
                                    .us = 600000 * i, .tid = BACK_TID, .workers = 8 + i, .reason = is_sick ? 6 : 3});
    }
    etl_add_run(etl, (struct etl_run){50000, 50010, 0, BACK_TID, .reason = ETL_WAIT_DELAY});
    return etl;
}

Test(triage, thread_pool_starvation) {
    expect_cause(starvation, "{'kind': 'thread_pool_starvation', 'pid': 300, 'impactUs': 2500000}",
                 "{'totalMatched': 5, 'rows': [{'fields': {'Reason': 'Starvation'}}, '...']}");
}

static struct etl_builder *exceptions(bool is_sick) {
    struct etl_builder *etl = quiet_machine();
    for (int64_t i = 1; i <= 300; i++) {
        etl_add_exception(etl, (struct etl_exception){.us = i * (is_sick ? 1000 : 13000),
                                                      .tid = BACK_TID,
                                                      .stack = "parse<main",
                                                      .type = "System.FormatException"});
    }
    return etl;
}

Test(triage, an_exception_storm) {
    const cJSON *finding =
        expect_cause(exceptions, "{'kind': 'exception_storm', 'impactUs': 299000}", "{'totalEventCount': 300}");
    cr_expect(strstr(string_at(finding, "summary"), "100% of them were System.FormatException"));
}

static struct etl_builder *overhead(bool is_sick) {
    struct etl_builder *etl =
        etl_builder_create_with((struct etl_options){.processors = 4, .duration_us = SCENARIO_US});
    etl_add_thread(etl, (struct etl_thread){.pid = FRONT, .tid = FRONT_TID});
    for (int64_t i = 1; i <= 900; i++) {
        bool is_tracing = i % (is_sick ? 3 : 50) == 0;
        etl_add_sample(etl, (struct etl_sample){.us = 4000 * i,
                                                .tid = FRONT_TID,
                                                .stack = is_tracing ? "unwind<nt!EtwpTraceStackWalk<work" : "work"});
    }
    return etl;
}

static struct etl_builder *flood(bool is_sick) {
    struct etl_builder *etl = etl_builder_create_with((struct etl_options){.duration_us = 1000000});
    for (int64_t us = 0; us < 600000; us += is_sick ? 9 : 900) {
        etl_add_kernel_record(etl, (struct etl_kernel_record){.us = us, .header = ETL_HEADER_PERFINFO, .hook = 0x0F34});
    }
    return etl;
}

Test(triage, tracing_overhead) {
    expect_cause(overhead, "{'kind': 'tracing_overhead', 'impactUs': 300000}", "{'focusInclusiveMetric': 300}");
    expect_cause(flood, "{'kind': 'tracing_overhead', 'impactUs': 600000}",
                 "{'metadata': {'providerEvents': {'topEvents': [{'eventCount': 66667}, '...']}}}");
}

// The UI thread works for 600 ms without reading its messages.
static struct etl_builder *ui_delay(bool is_sick) {
    struct etl_builder *etl = quiet_machine();
    uint32_t ms = is_sick ? 600 : 60;
    etl_add_run(etl, (struct etl_run){1000000, 1000010 + 1000 * ms, 0, FRONT_TID, NULL, "paint<main",
                                      .reason = ETL_WAIT_QUEUE});
    etl_add_ui_delay(etl, (struct etl_ui_delay){.us = 1000000 + 1000 * ms, .tid = FRONT_TID, .delay_ms = ms});
    return etl;
}

Test(triage, a_ui_delay) {
    const cJSON *finding = expect_cause(ui_delay, "{'kind': 'ui_delay', 'tid': 104, 'impactUs': 600000}",
                                        "{'slowest': [{'runningUs': 600000}]}");
    expect_json(follow(finding, "next"), "{'rows': [{'function': 'app!paint', 'exclusiveSamples': 600}, '...']}");
}

Test(triage, says_what_it_could_not_check) {
    const char *path = saved(quiet_machine());
    const cJSON *answer = ask(path, "triage", "{}");
    cr_expect(find_row(json_at(answer, "notChecked"), "{'kind': 'slow_disk', 'needs': 'disk I/O'}"));
    cr_expect_not(find_row(json_at(answer, "notChecked"), "{'kind': 'hang'}"));
    cr_expect(has_warning(ask(saved(etl_builder_create()), "triage", "{}"), "event_class_not_observed"));
    answer = ask(saved(long_dpcs(true)), "triage", "{'pid': 7}");
    expect_json(answer, "{'findings': []}");
    cr_expect(has_warning(answer, "scope_not_found"));
}

static void expect_support(const cJSON *finding) {
    const char *kind = string_at(finding, "kind");
    const cJSON *evidence = follow(finding, "evidence");
    int64_t worst_us = int_at(finding, "endUs") - int_at(finding, "startUs");
    int64_t shown_us = 0;
    if (strcmp(kind, "hot_thread") == 0) {
        shown_us =
            json_at(evidence, "totalCpuUs") ? int_at(evidence, "totalCpuUs") : 1000 * int_at(evidence, "totalSamples");
        worst_us = worst_us * 8 / 10;
    } else if (strcmp(kind, "ui_delay") == 0) {
        shown_us = int_at(evidence, "slowest.0.durationUs");
    } else if (strcmp(kind, "slow_disk") == 0) {
        shown_us = int_at(evidence, "summary.metrics.maxLatencyUs");
    } else if (strcmp(kind, "paging") == 0) {
        shown_us = int_at(evidence, "rows.0.maxLatencyUs");
    }
    cr_expect_geq(shown_us + 1, worst_us, "%s", json_text(finding));
    if (json_at(finding, "next")) {
        follow(finding, "next");
    }
}

// The lists are model-labelled: each finding was checked against the trace's other answers. Other traces have none.
Test(triage, real_traces_have_only_findings_that_their_evidence_supports) {
    const cJSON *expected = loose_json(
        "{'net45-x86-ngen': [{'kind': 'hot_thread', 'processName': 'test'}],"
        " 'net452-x64': [{'kind': 'hot_thread', 'processName': 'Test.x64'}, {'kind': 'slow_disk'}, {'kind': 'paging'}],"
        " 'win7-powerpoint': [{'kind': 'hot_thread', 'tid': 3308},"
        "  {'kind': 'ui_delay', 'processName': 'POWERPNT', 'tid': 5984, 'next': {'arguments': {'tid': 3308}}}]}");
    for (const char *const *name = real_traces; *name; name++) {
        const cJSON *findings = json_at(ask(real_trace(*name), "triage", "{}"), "findings");
        expect_json(findings, json_at(expected, *name) ? json_text(json_at(expected, *name)) : "[]");
        const cJSON *finding;
        cJSON_ArrayForEach(finding, findings) {
            expect_support(finding);
        }
    }
}
