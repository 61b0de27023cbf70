// wait_analysis, cpu_precise_analysis and the stack tools of waits and wake-ups, on traces written by hand.
#include <criterion/criterion.h>

#include "support/answers.h"
#include "synth/thread_runs.h"

enum { APP = 40, MAIN = 44, WORKER = 48, SERVER = 60, HANDLER = 64 };

static struct etl_builder *etl;

static void begin_with(struct etl_options options) {
    options.duration_us = 10000;
    etl = etl_builder_create_with(options);
    etl_add_process(etl, (struct etl_process){.pid = APP, .name = "app.exe"});
    etl_add_process(etl, (struct etl_process){.pid = SERVER, .name = "server.exe"});
    etl_add_thread(etl, (struct etl_thread){.pid = APP, .tid = MAIN});
    etl_add_thread(etl, (struct etl_thread){.pid = APP, .tid = WORKER});
    etl_add_thread(etl, (struct etl_thread){.pid = SERVER, .tid = HANDLER});
}

static void begin(void) {
    begin_with((struct etl_options){0});
}

static void end(void) {
    etl_builder_destroy(etl);
}

TestSuite(waits, .fini = end);

// MAIN runs 1000-2000, is blocked until 5000, ready until 5400, runs until 6000 and never wakes.
static void add_request(void) {
    etl_add_run(etl, (struct etl_run){1000, 2000, 0, MAIN, "start<main", .reason = ETL_WAIT_LPC_REPLY});
    etl_add_run(etl, (struct etl_run){2000, 5100, 1, HANDLER, "listen", .reason = ETL_WAIT_QUEUE});
    etl_add_ready(etl,
                  (struct etl_ready){.us = 5000, .cpu = 1, .tid = HANDLER, .stack = "reply<serve", .woken_tid = MAIN});
    etl_add_run(etl, (struct etl_run){5400, 6000, 0, MAIN, "av.sys+0x10<call<main", .reason = ETL_WAIT_USER_REQUEST});
}

Test(waits, a_row_splits_the_life_of_a_thread) {
    begin();
    add_request();
    expect_answer(etl, "wait_analysis", "{'pid': 40}",
                  "{'totalCSwitches': 6, 'silentThreadCount': 1, 'rows': [{'pid': 40, 'processName': 'app', 'tid': 44,"
                  " 'cpuUs': 1600, 'blockedUs': 7400, 'readyUs': 400, 'unfinishedUs': 4000, 'unobservedUs': 1000,"
                  " 'waitRatio': 4.625, 'contextSwitches': 2, 'isIdle': false, 'topWaitReasons': ["
                  "{'reason': 'UserRequest', 'blockedUs': 4000, 'count': 1},"
                  "{'reason': 'WrLpcReply', 'blockedUs': 3400, 'count': 1}]}]}");
}

Test(waits, a_window_inside_a_wait_gets_its_share) {
    begin();
    add_request();
    expect_answer(etl, "wait_analysis", "{'tid': 44, 'startUs': 3000, 'endUs': 5200}",
                  "{'totalCSwitches': 1, 'rows': [{'cpuUs': 0, 'blockedUs': 2200, 'readyUs': 200, 'waitRatio': null,"
                  " 'contextSwitches': 0}]}");
    expect_answer(etl, "wait_top_stacks", "{'tid': 44, 'startUs': 1000, 'endUs': 7000, 'whenBuckets': 3}",
                  "{'totalBlockedUs': 4400, 'when': {'buckets': [1000, 2000, 1400]}}");
}

Test(waits, stacks_come_from_the_switch_in_and_an_endless_wait_has_none) {
    begin();
    add_request();
    expect_answer(etl, "wait_top_stacks", "{'pid': 40}",
                  "{'totalBlockedUs': 7400, 'sampleCount': 2, 'unfinishedUs': 4000, 'readyUs': 400,"
                  " 'topDrivers': [{'driver': 'av.sys', 'us': 3000}],"
                  " 'rows': [{'function': '[Still waiting]!?', 'exclusiveBlockedUs': 4000},"
                  " {'function': 'av.sys!?', 'exclusiveBlockedUs': 3400}, '...']}");
    expect_answer(etl, "wait_caller_callee", "{'pid': 40, 'function': 'app!call'}",
                  "{'metricName': 'blockedUs', 'focusInclusiveMetric': 3400, 'focusExclusiveMetric': 0,"
                  " 'callers': [{'function': 'app!main'}], 'callees': [{'function': 'av.sys!?'}]}");
    expect_error(etl, "wait_top_stacks", "{'waitReason': 'Napping'}", ERROR_CODE_INVALID_ARGUMENT, "UserRequest");
}

Test(waits, a_wake_up_belongs_to_the_woken_and_has_the_stack_of_the_waker) {
    begin();
    add_request();
    const char *expected = "{'totalReadyCount': 1, 'dpcReadyCount': 0, 'topWakers': [{'pid': 60, 'readyCount': 1}],"
                           " 'rows': [{'function': 'app!reply', 'exclusiveReadyCount': 1}, '...']}";
    expect_answer(etl, "ready_thread_top_stacks", "{'awakenedPid': 40}", expected);
    expect_answer(etl, "ready_thread_top_stacks", "{'pid': 40}", expected);
    expect_answer(etl, "ready_thread_top_stacks", "{'awakenedPid': 60}", "{'totalReadyCount': 0}");
    expect_answer(etl, "ready_thread_caller_callee", "{'awakenedPid': 40, 'function': 'app!reply'}",
                  "{'metricName': 'readyEvents', 'callers': [{'function': 'app!serve', 'inclusiveMetric': 1}]}");
    expect_error(etl, "ready_thread_top_stacks", "{'awakenedPid': 40, 'pid': 60}", ERROR_CODE_INVALID_ARGUMENT,
                 "differ");
}

Test(waits, a_ready_event_that_names_no_waker_takes_the_running_thread) {
    begin();
    etl_add_run(etl, (struct etl_run){1000, 2000, 1, HANDLER});
    etl_add_ready(etl, (struct etl_ready){.us = 1500, .cpu = 1, .woken_tid = MAIN, .header = ETL_HEADER_PERFINFO});
    etl_add_ready(etl, (struct etl_ready){.us = 1600, .cpu = 1, .tid = HANDLER, .woken_tid = WORKER, .in_dpc = true});
    expect_answer(etl, "ready_thread_top_stacks", "{}",
                  "{'totalReadyCount': 2, 'dpcReadyCount': 1, 'topWakers': [{'pid': 60, 'readyCount': 1}]}");
}

Test(waits, idle_pool_threads_are_marked_and_do_not_bury_the_others) {
    begin();
    etl_add_run(etl, (struct etl_run){100, 200, 0, WORKER, .reason = ETL_WAIT_QUEUE});
    etl_add_run(etl, (struct etl_run){8000, 9000, 0, MAIN, .reason = ETL_WAIT_USER_REQUEST});
    expect_answer(etl, "wait_analysis", "{'top': 1}",
                  "{'rows': [{'tid': 48, 'isIdle': true, 'idleUs': 9800}], 'rowsOmitted': 1,"
                  " 'topActiveThreads': [{'tid': 44}]}");
    expect_answer(etl, "wait_analysis", "{'excludeIdle': true}", "{'rows': [{'tid': 44}], 'idleThreadCount': 1}");
    cr_expect(has_warning(ask(etl, "wait_top_stacks", "{}"), "mostly_idle"));
    expect_answer(etl, "wait_top_stacks", "{'excludeIdle': true}", "{'totalBlockedUs': 1000}");
}

Test(waits, a_wait_never_borrows_the_stack_of_a_sample) {
    begin();
    etl_add_run(etl, (struct etl_run){1000, 3000, 0, MAIN, NULL, "work<main"});
    etl_add_run(etl, (struct etl_run){5000, 10000, 0, MAIN, NULL, "work<main", .state = ETL_STATE_TERMINATED});
    const cJSON *answer = ask(etl, "wait_top_stacks", "{}");
    expect_json(answer, "{'rows': [{'function': '?!?', 'exclusiveBlockedUs': 2000}]}");
    cr_expect(has_warning(answer, "stacks_not_recorded"));
}

Test(waits, a_reused_tid_has_a_row_for_each_life) {
    begin();
    etl_add_thread(etl, (struct etl_thread){.pid = APP, .tid = 80, .start_us = 100, .end_us = 3000});
    etl_add_thread(etl, (struct etl_thread){.pid = SERVER, .tid = 80, .start_us = 3005, .end_us = 9000});
    etl_add_run(etl, (struct etl_run){200, 1000, 0, 80});
    // Its last switch-out comes after the id has passed on.
    etl_add_run(etl, (struct etl_run){2000, 3010, 0, 80, .state = ETL_STATE_TERMINATED});
    etl_add_run(etl, (struct etl_run){4000, 4500, 0, 80});
    expect_answer(etl, "wait_analysis", "{'tid': 80}",
                  "{'rows': [{'pid': 60, 'cpuUs': 500, 'blockedUs': 4500, 'unfinishedUs': 4500, 'contextSwitches': 1},"
                  " {'pid': 40, 'cpuUs': 1810, 'blockedUs': 1000, 'unfinishedUs': 0, 'contextSwitches': 2}]}");
}

Test(waits, missing_switches_charge_nobody_and_cast_doubt_on_endless_waits) {
    begin();
    etl_add_switch(etl, (struct etl_switch){.us = 1000, .tid = MAIN});
    etl_add_switch(etl, (struct etl_switch){.us = 4000, .old_tid = WORKER});
    const cJSON *answer = ask(etl, "wait_analysis", "{}");
    expect_json(answer, "{'totalCpuUs': 0, 'rows': [{'tid': 48, 'unfinishedUs': 6000}]}");
    cr_expect(has_warning(answer, "switches_missing") && has_warning(answer, "unfinished_waits_overstated"));
}

Test(waits, lost_events_cast_the_same_doubt) {
    begin_with((struct etl_options){.events_lost = 5});
    add_request();
    const cJSON *answer = ask(etl, "wait_analysis", "{}");
    cr_expect(has_warning(answer, "events_lost") && has_warning(answer, "unfinished_waits_overstated"));
}

Test(waits, an_unknown_version_is_counted_and_not_guessed_at) {
    begin();
    etl_add_switch(etl, (struct etl_switch){.us = 1000, .tid = MAIN, .version = 9});
    const cJSON *answer = ask(etl, "wait_analysis", "{}");
    expect_json(answer, "{'totalCSwitches': 0, 'rows': []}");
    cr_expect(has_warning(answer, "unknown_event_version"));
}

Test(waits, a_trace_without_switches_says_how_to_record_them) {
    begin();
    const char *tools[] = {"wait_analysis", "cpu_precise_analysis", "wait_top_stacks"};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        cr_expect(has_warning(ask(etl, tools[i], "{}"), "Record with CSwitch"), "%s", tools[i]);
    }
}

Test(waits, precise_times_by_thread_process_and_core) {
    begin_with((struct etl_options){.processors = 2});
    etl_add_switch(etl, (struct etl_switch){.us = 1000, .tid = MAIN, .state = ETL_STATE_READY});
    etl_add_ready(etl, (struct etl_ready){.us = 1700, .tid = MAIN, .woken_tid = HANDLER});
    etl_add_ready(etl, (struct etl_ready){.us = 1900, .tid = MAIN, .woken_tid = HANDLER});
    etl_add_switch(
        etl, (struct etl_switch){
                 .us = 2000, .tid = HANDLER, .old_tid = MAIN, .state = ETL_STATE_READY, .reason = ETL_WAIT_PREEMPTED});
    etl_add_switch(etl, (struct etl_switch){.us = 2600, .old_tid = HANDLER});
    etl_add_run(etl, (struct etl_run){2500, 5500, 1, MAIN, .state = ETL_STATE_READY, .reason = ETL_WAIT_QUANTUM_END});
    etl_add_run(etl, (struct etl_run){5600, 5700, 1, MAIN});
    expect_answer(etl, "cpu_precise_analysis", "{}",
                  "{'totalCpuUs': 4700, 'totalContextSwitches': 4, 'totalReadyCount': 1, 'totalReadyLatencyUs': 300,"
                  " 'rows': [{'tid': 44, 'cpuUs': 4100, 'readyUs': 600, 'readyCount': 0, 'avgReadyLatencyUs': null,"
                  "  'quantumEndSwitches': 1, 'preemptedSwitches': 1, 'primaryCore': 1,"
                  "  'topCores': [{'core': 1, 'cpuUs': 3100}, {'core': 0, 'cpuUs': 1000}]},"
                  " {'tid': 64, 'cpuUs': 600, 'readyCount': 1, 'readyLatencyUs': 300, 'maxReadyLatencyUs': 300}],"
                  " 'byProcess': [{'pid': 40, 'cpuUs': 4100}, {'pid': 60, 'cpuUs': 600}],"
                  " 'byCore': [{'core': 1, 'cpuUs': 3100}, {'core': 0, 'cpuUs': 1600}]}");
}

Test(waits, compact_batches_give_the_same_answer_as_whole_switches) {
    const struct etl_switch changes[] = {
        {.us = 1000, .tid = MAIN, .state = ETL_STATE_READY},
        {.us = 1500, .tid = WORKER, .old_tid = MAIN, .reason = ETL_WAIT_USER_REQUEST},
        {.us = 4000, .tid = HANDLER, .old_tid = WORKER, .reason = ETL_WAIT_QUEUE, .old_priority = 20},
        {.us = 4100, .old_tid = HANDLER, .reason = ETL_WAIT_DELAY},
        {.us = 7000, .tid = MAIN, .state = ETL_STATE_READY},
        {.us = 9000, .old_tid = MAIN, .reason = ETL_WAIT_EXECUTIVE},
    };
    begin();
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        etl_add_switch(etl, changes[i]);
    }
    const cJSON *whole = ask(etl, "wait_analysis", "{}");
    end();
    begin();
    etl_add_switch_batch(etl, changes, 2);
    etl_add_switch_batch(etl, changes + 2, COUNT_OF(changes) - 2);
    const cJSON *compact = ask(etl, "wait_analysis", "{}");
    cr_expect_eq(int_at(compact, "totalCpuUs"), 5100);
    cr_expect_str_eq(json_text(json_at(compact, "rows")), json_text(json_at(whole, "rows")));
}
