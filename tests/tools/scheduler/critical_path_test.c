#include <criterion/criterion.h>
#include <inttypes.h>

#include "scenarios.h"
#include "support/answers.h"
#include "synth/io_events.h"

static struct etl_builder *etl;

static void end(void) {
    etl_builder_destroy(etl);
}

TestSuite(critical_path, .fini = end);

static const cJSON *path_of(uint32_t tid, int64_t start_us, int64_t end_us) {
    return ask(etl, "critical_path", "{'tid': %u, 'startUs': %" PRId64 ", 'endUs': %" PRId64 "}", tid, start_us,
               end_us);
}

static void expect_tiling(const cJSON *answer, int64_t start_us, int64_t end_us) {
    int64_t us = start_us;
    bool has_no_gap = true;
    const cJSON *segment;
    cJSON_ArrayForEach(segment, json_at(answer, "segments")) {
        has_no_gap &= int_at(segment, "startUs") == us && int_at(segment, "endUs") > us;
        us = int_at(segment, "endUs");
    }
    bool adds_up = sum_of(json_at(answer, "byState"), NULL) == end_us - start_us &&
                   sum_of(json_at(answer, "byProcess"), "us") == end_us - start_us;
    cr_assert(has_no_gap && us == end_us && adds_up, "%s", json_text(answer));
}

Test(critical_path, follows_a_chain_of_three_processes_to_a_disk_read) {
    etl = wait_chain_scenario(true);
    const cJSON *answer = path_of(FRONT_TID, CHAIN_START_US, CHAIN_END_US);
    expect_tiling(answer, CHAIN_START_US, CHAIN_END_US);
    expect_json(answer, "{'byState': {'running': 5400, 'ready': 600, 'disk': 300000},"
                        " 'byProcess': [{'pid': 300, 'processName': 'back', 'us': 302000}, {'us': 2000}, {'us': 2000}],"
                        " 'topCauses': [{'tid': 304, 'state': 'disk', 'us': 300000}, '...'], 'segments': ["
                        "{'tid': 104, 'state': 'ready'}, {'tid': 104, 'state': 'running'},"
                        "{'tid': 204, 'state': 'ready'}, {'tid': 204, 'state': 'running'},"
                        "{'tid': 304, 'state': 'ready'}, {'tid': 304, 'state': 'running'},"
                        "{'pid': 300, 'tid': 304, 'processName': 'back', 'state': 'disk', 'waitReason': 'Executive',"
                        " 'file': 'C:\\\\data\\\\orders.db', 'viaTids': [204], 'frames': ['app!read', 'app!query']},"
                        "{'tid': 304}, {'tid': 304}, {'tid': 204}, {'tid': 204}, {'tid': 104}, {'tid': 104}]}");
}

Test(critical_path, a_window_that_ends_before_the_wake_up_still_finds_the_cause) {
    etl = wait_chain_scenario(true);
    expect_json(path_of(FRONT_TID, 2000000, 2100000),
                "{'segments': [{'startUs': 2000000, 'endUs': 2100000, 'tid': 304, 'state': 'disk'}]}");
}

Test(critical_path, a_long_path_is_joined_or_paged_and_its_totals_stay_exact) {
    etl = wait_chain_scenario(true);
    const cJSON *joined = ask(etl, "critical_path", "{'tid': 104, 'top': 7}");
    expect_tiling(joined, 0, SCENARIO_US);
    cr_expect(cJSON_GetArraySize(json_at(joined, "segments")) <= 7 && has_warning(joined, "segments_joined"));
    const cJSON *whole = ask(etl, "critical_path", "{'tid': 104, 'top': 1000}");
    expect_tiling(whole, 0, SCENARIO_US);
    cr_expect_not(find_row(json_at(whole, "segments"), "{'state': 'mixed'}"));
    cr_expect_str_eq(json_text(json_at(joined, "byState")), json_text(json_at(whole, "byState")));
    const cJSON *page = ask(etl, "critical_path", "{'tid': 104, 'top': 1, 'offset': 9}");
    cr_expect_str_eq(json_text(json_at(page, "segments.0")), json_text(json_at(whole, "segments.9")));
}

Test(critical_path, a_dpc_is_blamed_and_not_the_thread_that_it_interrupted) {
    etl = quiet_machine();
    etl_add_run(etl, (struct etl_run){100, 1000, 0, FRONT_TID, .reason = ETL_WAIT_USER_REQUEST});
    etl_add_run(etl, (struct etl_run){100, 9000, 1, BACK_TID, NULL, "bystander"});
    etl_add_interrupt(etl, (struct etl_interrupt){.us = 2990, .cpu = 1, .routine = "ndis.sys+0x10", .duration_us = 20});
    etl_add_ready(etl,
                  (struct etl_ready){.us = 3000, .cpu = 1, .tid = BACK_TID, .woken_tid = FRONT_TID, .in_dpc = true});
    etl_add_run(etl, (struct etl_run){3000, 4000, 0, FRONT_TID, .reason = ETL_WAIT_DELAY});
    etl_add_ready(etl,
                  (struct etl_ready){.us = 6000, .cpu = 1, .tid = BACK_TID, .woken_tid = FRONT_TID, .in_dpc = true});
    etl_add_run(etl, (struct etl_run){6000, 8000, 0, FRONT_TID, NULL, "finish<main"});
    expect_json(
        path_of(FRONT_TID, 1000, 8000),
        "{'byProcess': [{'pid': 100, 'us': 7000}], 'segments': [{'state': 'dpc', 'driver': 'ndis.sys'},"
        " {'state': 'running'}, {'state': 'timer'}, {'state': 'running', 'frames': ['app!finish', 'app!main']}]}");
}

Test(critical_path, a_shortage_of_processors_names_who_had_one) {
    etl = quiet_machine();
    etl_add_switch(etl, (struct etl_switch){.us = 100, .tid = FRONT_TID});
    etl_add_switch(
        etl,
        (struct etl_switch){
            .us = 1000, .tid = BACK_TID, .old_tid = FRONT_TID, .state = ETL_STATE_READY, .reason = ETL_WAIT_QUEUE});
    etl_add_switch(etl, (struct etl_switch){.us = 50000, .tid = FRONT_TID, .old_tid = BACK_TID});
    expect_json(path_of(FRONT_TID, 1000, 50000),
                "{'segments': [{'tid': 104, 'state': 'ready', 'waitReason': null, 'behind': {'tid': 304}}]}");
}

Test(critical_path, a_deadlock_ends_in_a_wait_that_names_its_partner) {
    etl = deadlock_scenario(true, ETL_WAIT_ALERT_BY_THREAD_ID);
    const cJSON *answer = path_of(FRONT_TID, DEADLOCK_US, SCENARIO_US);
    expect_json(answer, "{'segments': [{'state': 'blocked', 'isUnfinished': true, 'waitReason': 'WrAlertByThreadId'}],"
                        " 'alsoStuck': [{'tid': 108, 'sinceUs': 1001100}, '...']}");
    cr_expect(has_warning(answer, "wait_never_ended") && has_warning(answer, "ready_events_not_recorded"));
}

Test(critical_path, a_new_thread_hands_over_to_its_creator) {
    etl = quiet_machine();
    etl_add_thread(etl,
                   (struct etl_thread){.pid = BACK, .tid = 900, .start_us = 5000, .creator_tid = BACK_TID, .cpu = 1});
    etl_add_run(etl, (struct etl_run){100, 1000, 0, FRONT_TID});
    etl_add_run(etl, (struct etl_run){100, 5100, 1, BACK_TID});
    etl_add_run(etl, (struct etl_run){5000, 7100, 2, 900});
    etl_add_ready(etl, (struct etl_ready){.us = 7000, .cpu = 2, .tid = 900, .woken_tid = FRONT_TID});
    etl_add_run(etl, (struct etl_run){7000, 8000, 0, FRONT_TID});
    expect_json(path_of(FRONT_TID, 1000, 7000),
                "{'segments': [{'tid': 304, 'state': 'running', 'endUs': 5000}, {'tid': 900, 'state': 'running'}]}");
}

Test(critical_path, without_ready_events_an_alpc_call_is_still_followed) {
    etl = quiet_machine();
    etl_add_run(etl, (struct etl_run){100, 1000, 0, FRONT_TID, .reason = ETL_WAIT_LPC_REPLY});
    etl_add_alpc(etl, (struct etl_alpc){.us = 990, .tid = FRONT_TID, .message_id = 7});
    etl_add_run(etl, (struct etl_run){1000, 5000, 1, BACK_TID});
    etl_add_alpc(etl, (struct etl_alpc){.us = 1010, .cpu = 1, .tid = BACK_TID, .message_id = 7, .is_receive = true});
    etl_add_run(etl, (struct etl_run){5000, 6000, 0, FRONT_TID});
    const cJSON *answer = path_of(FRONT_TID, 1000, 5000);
    expect_json(answer, "{'segments': [{'tid': 304, 'state': 'running'}]}");
    cr_expect(has_warning(answer, "only ALPC calls are followed"));
}

Test(critical_path, a_reused_or_unknown_tid_is_explained) {
    etl = quiet_machine();
    etl_add_thread(etl, (struct etl_thread){.pid = FRONT, .tid = 900, .start_us = 100, .end_us = 2000});
    etl_add_thread(etl, (struct etl_thread){.pid = BACK, .tid = 900, .start_us = 3000});
    const cJSON *answer = path_of(900, 0, 2500);
    expect_json(answer, "{'pid': 100, 'byState': {'not_alive': 600}}");
    cr_expect(has_warning(answer, "several_threads") && !has_warning(answer, "tid_aggregate"));
    answer = path_of(901, 0, 2500);
    expect_json(answer, "{'segments': []}");
    cr_expect(has_warning(answer, "scope_not_found"));
    expect_error(etl, "critical_path", "{}", ERROR_CODE_INVALID_ARGUMENT, "tid");
}

Test(critical_path, tiles_the_window_of_every_thread_in_real_traces) {
    static const char *const names[] = {"win7-powerpoint", "win11-cswitch"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = real_trace(names[i]);
        const cJSON *threads = ask(path, "wait_analysis", "{'top': 1000}");
        cr_assert(int_at(threads, "threadCount") > 50 && !int_at(threads, "rowsOmitted"));
        const cJSON *thread;
        cJSON_ArrayForEach(thread, json_at(threads, "rows")) {
            const cJSON *answer =
                ask(path, "critical_path", "{'tid': %" PRId64 ", 'startUs': 0, 'endUs': 18000001, 'top': 20}",
                    int_at(thread, "tid"));
            expect_tiling(answer, 0, 18000001);
            cr_assert(has_warning(answer, "ready_events_not_recorded"));
        }
    }
}
