// What scripts that know only the base tools' fields and defaults rely on.
#include "synth/clr_events.h"
#include "tools/engine/scenario.h"

Test(contract, an_unknown_id_is_minus_one_and_never_left_out) {
    struct etl_builder *etl = empty_scenario((struct etl_options){.duration_us = 1000});
    etl_add_event(etl, (struct etl_event){.us = 5, .pid = 120, .tid = 124, .provider = GUID_OF(1, 2, 3, 4, 5)});
    etl_add_switch(etl, (struct etl_switch){.us = 10, .tid = 500});
    etl_add_switch(etl, (struct etl_switch){.us = 20, .old_tid = 500, .state = ETL_STATE_WAITING});
    expect_answer(etl, "list_processes", "{'pid': 120}",
                  "{'rows': [{'pid': 120, 'parentPid': -1, 'isInferred': true}]}");
    expect_answer(etl, "wait_analysis", "{'tid': 500}", "{'rows': [{'pid': -1, 'tid': 500, 'cpuUs': 10}]}");
    expect_answer(etl, "find_marker", "{'nameSubstring': 'EventTrace', 'mode': 'rows', 'top': 1}",
                  "{'rows': [{'pid': -1, 'threadId': -1}]}");
}

Test(contract, a_newer_image_record_counts_and_is_not_called_left_out) {
    struct etl_builder *etl = scenario();
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_pointer(payload, 0x500000);
    etl_put_pointer(payload, 0x1000);
    etl_put_u32(payload, APP);
    etl_put_zeros(payload, 60);
    etl_add_kernel_record(
        etl, (struct etl_kernel_record){.us = 10, .tid = APP_THREAD, .hook = 0x030A, .version = 9, .payload = payload});
    const cJSON *answer = ask(etl, "image_load_top_stacks", "{}");
    expect_json(answer, "{'totalLoads': 1}");
    cr_expect(has_warning(answer, "unknown_event_version") && !has_warning(answer, "left out"));
}

Test(contract, default_rows_are_all_given_where_they_fit) {
    const char *path = shared_file("traces/net452-x64.etl.zip");
    cr_expect_eq(cJSON_GetArraySize(json_at(ask(path, "clr_gc_analysis", "{}"), "events")), 100);
    cr_expect_eq(cJSON_GetArraySize(json_at(ask(path, "clr_jit_analysis", "{}"), "topMethods")), 50);
}

Test(contract, an_answer_cites_the_damaged_records_that_it_rests_on_and_no_others) {
    static const struct {
        uint16_t id;
        bool is_clr;
        const char *touched, *untouched;
    } kinds[] = {
        {0x0303, false, "list_processes", NULL},
        {0x0501, false, "wait_analysis", NULL},
        {0x1403, false, "cpu_top_functions", "wait_analysis"},
        {0x1820, false, "cpu_top_functions", "list_processes"},
        {0x0F49, false, "list_processes", "wait_analysis"},
        {0x0532, false, "wait_analysis", "cpu_top_functions"},
        {0x010A, false, "triage", "cpu_top_functions"},
        {0x0220, false, "timeline", "list_processes"},
        {143, true, "cpu_top_functions", "wait_analysis"},
        {143, true, "clr_jit_analysis", "clr_gc_analysis"},
        {9, true, "clr_gc_analysis", "cpu_top_functions"},
        {91, true, "clr_contention_top_stacks", "clr_gc_analysis"},
        {15, true, "clr_finalizer_analysis", "clr_gc_analysis"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct etl_builder *etl = scenario();
        add_samples(etl, APP_THREAD, 10, 1, 1, "app+0x10");
        if (kinds[i].is_clr) {
            etl_add_clr_event(etl, (struct etl_event){.us = 20, .tid = APP_THREAD, .id = kinds[i].id, .version = 1});
        } else {
            etl_add_kernel_record(
                etl, (struct etl_kernel_record){.us = 20, .tid = APP_THREAD, .hook = kinds[i].id, .version = 2});
        }
        cr_expect(has_warning(ask(etl, kinds[i].touched, "{}"), "damaged_records"), "case %zu", i);
        cr_expect(!kinds[i].untouched || !has_warning(ask(etl, kinds[i].untouched, "{}"), "damaged_records"),
                  "case %zu", i);
    }
}

Test(contract, events_in_one_tick_each_keep_their_stack) {
    struct etl_builder *etl = scenario();
    struct etl_payload *send = etl_payload_begin(etl);
    etl_put_u32(send, 1);
    etl_add_kernel_record(
        etl,
        (struct etl_kernel_record){
            .us = 10, .tid = APP_THREAD, .stack = "send<ntdll+0x1", .hook = 0x1A21, .version = 2, .payload = send});
    struct etl_payload *ready = etl_payload_begin(etl);
    etl_put_u64(ready, OTHER_THREAD);
    etl_add_kernel_record(etl, (struct etl_kernel_record){.us = 10,
                                                          .tid = APP_THREAD,
                                                          .stack = "wake<ntdll+0x1",
                                                          .header = ETL_HEADER_PERFINFO,
                                                          .hook = 0x0532,
                                                          .version = 2,
                                                          .payload = ready});
    expect_answer(etl, "alpc_top_stacks", "{'top': 1}", "{'rows': [{'function': 'app!send'}]}");
    expect_answer(etl, "ready_thread_top_stacks", "{'top': 1}", "{'rows': [{'function': 'app!wake'}]}");
}

// Zeros stand for the method, its names and the counts. A load's flags say that it was compiled.
static void add_runtime_event(struct etl_builder *etl, int64_t us, uint32_t tid, uint16_t id) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_zeros(payload, 32);
    etl_put_u32(payload, 0x8);
    etl_put_zeros(payload, 8);
    etl_add_clr_event(etl, (struct etl_event){.us = us, .tid = tid, .id = id, .version = 1, .payload = payload});
}

Test(contract, compilations_and_finalizer_runs_pair_within_a_process) {
    static const struct {
        uint16_t start, stop;
        const char *tool, *total;
    } pairs[] = {{145, 143, "clr_jit_analysis", "totalJitUs"}, {14, 13, "clr_finalizer_analysis", "totalBatchUs"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        struct etl_builder *etl = scenario();
        add_runtime_event(etl, 100, APP_THREAD, pairs[i].start);
        add_runtime_event(etl, 110, OTHER_THREAD, pairs[i].stop);
        add_runtime_event(etl, 130, APP_WORKER, pairs[i].stop);
        add_runtime_event(etl, 200, APP_WORKER, pairs[i].stop);
        cr_expect_eq(int_at(ask(etl, pairs[i].tool, "{}"), pairs[i].total), 30);
    }
}
