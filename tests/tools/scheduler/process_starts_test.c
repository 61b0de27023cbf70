// process_create_timing, diagnose_slow_startup and the image-load tools.
#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/whole_file.h"
#include "support/answers.h"
#include "synth/example.h"
#include "synth/thread_runs.h"

static struct etl_builder *etl;

static void end(void) {
    etl_builder_destroy(etl);
}

TestSuite(process_starts, .fini = end);

Test(process_starts, the_example_names_the_driver_and_finds_the_children) {
    etl = example_trace_create(true);
    // Of each 50 ms gap the creator hashes for 3 ms in the driver and is blocked in it for 46,470 us.
    expect_answer(etl, "process_create_timing", "{'parentPid': 1000, 'top': 1}",
                  "{'parentName': 'build', 'spawnCount': 24, 'medianKernelGapUs': 50000, 'warnings': [],"
                  " 'topDrivers': [{'driver': 'scanguard.sys', 'company': 'Example Security', 'us': 1187280}],"
                  " 'ranMeanwhile': [{'processName': 'scansvc'}, '...'], 'childrenOmitted': 23,"
                  " 'children': [{'name': 'compiler', 'creatorTid': 1004, 'creatorRunningUs': 3510,"
                  "  'creatorWaitingUs': 46490, 'drivers': [{'driver': 'scanguard.sys'}]}]}");
    expect_answer(etl, "process_create_timing", "{}",
                  "{'children': null, 'parents': [{'parentPid': 1000, 'drivers': [{'driver': 'scanguard.sys'}]}]}");
    const cJSON *waits = ask(etl, "wait_top_stacks", "{'pid': 1000}");
    expect_json(waits, "{'topDrivers': [{'driver': 'scanguard.sys', 'us': 1115280}]}");
    cr_expect(find_row(json_at(waits, "rows"), "{'function': 'scanguard.sys!?', 'inclusiveBlockedUs': 1115760}"));
    const cJSON *slow = ask(etl, "diagnose_slow_startup", "{}");
    expect_json(slow, "{'candidatesOmitted': 19, 'candidates': [{'name': 'compiler', 'parentPid': 1000,"
                      " 'wallUs': 62000, 'firstImageLoads': [{'timeFromProcessStartUs': 50000}, '...'],"
                      " 'topCpuFunctions': [{}, '...']}, '...']}");
    cr_expect(strstr(string_at(slow, "summary"), "scanguard.sys"));
    cr_expect_lt(strlen(json_text(slow)), 24000);
}

Test(process_starts, without_the_driver_children_start_50_times_sooner) {
    etl = example_trace_create(false);
    expect_answer(etl, "process_create_timing", "{'parentPid': 1000}", "{'maxKernelGapUs': 1000, 'topDrivers': []}");
    const cJSON *slow = ask(etl, "diagnose_slow_startup", "{}");
    expect_json(slow, "{'candidates': []}");
    cr_expect(has_warning(slow, "no_candidates"));
}

static void begin_with_parent(void) {
    etl = etl_builder_create_with((struct etl_options){.duration_us = 10000000});
    etl_add_process(etl, (struct etl_process){.pid = 40, .name = "shell.exe"});
    etl_add_thread(etl, (struct etl_thread){.pid = 40, .tid = 44});
}

static void add_child(uint32_t pid, int64_t start_us, int64_t gap_us) {
    etl_add_process(etl,
                    (struct etl_process){
                        .pid = pid, .parent_pid = 40, .name = "tool.exe", .start_us = start_us, .creator_tid = 44});
    etl_add_thread(etl, (struct etl_thread){.pid = pid, .tid = pid + 1, .start_us = start_us + 1});
    if (gap_us) {
        etl_add_image(etl, (struct etl_image){.pid = pid, .path = "C:\\tool.exe", .load_us = start_us + gap_us});
    }
}

Test(process_starts, statistics_are_not_interpolated_and_need_a_recorded_start_and_load) {
    begin_with_parent();
    etl_add_process(etl, (struct etl_process){.pid = 96, .parent_pid = 40, .name = "older.exe"});
    add_child(100, 1000, 40);
    add_child(104, 2000, 10);
    add_child(108, 4000, 0);
    add_child(112, 5000, 1500000);
    add_child(116, 9001, 20);
    const cJSON *answer = ask(etl, "process_create_timing", "{'parentPid': 40}");
    expect_json(answer,
                "{'parentPid': 40, 'parentName': 'shell', 'spawnCount': 5, 'firstSpawnTimeUs': 1000,"
                " 'lastSpawnTimeUs': 9001, 'avgSpawnGapUs': 2000, 'medianKernelGapUs': 40, 'p95KernelGapUs': 1500000,"
                " 'maxKernelGapUs': 1500000, 'children': ["
                "{'pid': 100, 'startTimeUs': 1000, 'firstImageLoadOffsetUs': 40, 'gapFromPreviousSpawnUs': null},"
                "{'pid': 104, 'imageLoadCount': 1, 'gapFromPreviousSpawnUs': 1000},"
                "{'pid': 108, 'imageLoadCount': 0, 'firstImageLoadOffsetUs': null}, '...']}");
    cr_expect(has_warning(answer, "long_kernel_gap"));
    answer = ask(etl, "process_create_timing", "{'parentPid': 100}");
    expect_json(answer, "{'parentPid': 100, 'parentName': 'tool', 'spawnCount': 0, 'children': []}");
    cr_expect(has_warning(answer, "no_events_in_scope"));
    cr_expect(has_warning(ask(etl, "process_create_timing", "{'parentPid': 7777}"), "scope_not_found"));
    expect_error(etl, "process_create_timing", "{'parentPid': 0}", ERROR_CODE_INVALID_ARGUMENT, "parentPid");
}

Test(process_starts, without_stacks_it_shows_who_ran_meanwhile) {
    begin_with_parent();
    etl_add_process(etl, (struct etl_process){.pid = 60, .name = "scanner.exe"});
    etl_add_thread(etl, (struct etl_thread){.pid = 60, .tid = 64});
    add_child(100, 1000, 5000);
    etl_add_run(etl, (struct etl_run){500, 1200, 0, 44});
    etl_add_run(etl, (struct etl_run){1300, 9000, 1, 64});
    const cJSON *answer = ask(etl, "process_create_timing", "{'parentPid': 40}");
    expect_json(answer, "{'ranMeanwhile': [{'processName': 'scanner', 'cpuUs': 4700}, {'pid': 40, 'cpuUs': 200}],"
                        " 'children': [{'creatorRunningUs': 200, 'creatorWaitingUs': 4800, 'drivers': null}]}");
    cr_expect(has_warning(answer, "stacks_not_recorded"));
}

Test(process_starts, slow_starters_need_a_start_and_tiny_cpu_times_go_last) {
    begin_with_parent();
    add_child(100, 1000, 10);
    add_child(104, 2000, 10);
    etl_add_run(etl, (struct etl_run){1000, 3000, 0, 44, NULL, "old"});
    etl_add_run(etl, (struct etl_run){3000, 4000, 1, 101, NULL, "tiny"});
    etl_add_run(etl, (struct etl_run){3000, 13000, 2, 105, NULL, "early", .reason = ETL_WAIT_PAGE_IN});
    etl_add_run(etl, (struct etl_run){50000, 70000, 2, 105, NULL, "late", .reason = ETL_WAIT_USER_REQUEST});
    expect_answer(etl, "diagnose_slow_startup", "{'startupWindowUs': 20000}",
                  "{'candidates': [{'pid': 104, 'cpuUs': 30000, 'wallUs': 9998000,"
                  "  'topWaitReasons': [{'reason': 'WrPageIn', 'blockedUs': 9000}],"
                  "  'topCpuFunctions': [{'function': 'app!early', 'exclusiveSamples': 10}]}, {'pid': 100}]}");
    expect_answer(etl, "diagnose_slow_startup", "{'nameSubstring': 'OO', 'minWaitRatio': 1000}",
                  "{'candidates': [{'pid': 100}]}");
}

Test(process_starts, image_loads_leave_out_the_rundown_and_name_what_ended_each_gap) {
    begin_with_parent();
    add_child(100, 1000, 50);
    etl_add_image(etl, (struct etl_image){.pid = 40, .path = "C:\\listed.dll"});
    etl_add_image(
        etl, (struct etl_image){.path = "C:\\a.dll", .size = 8192, .load_us = 1100, .tid = 101, .stack = "load<main"});
    etl_add_image(
        etl, (struct etl_image){
                 .path = "C:\\b.dll", .load_us = 4100, .unload_us = 5000, .tid = 101, .stack = "load<plugin<main"});
    expect_answer(etl, "image_load_timing", "{'pid': 100, 'top': 2}",
                  "{'pid': 100, 'processName': 'tool', 'processStartUs': 1000, 'totalImageLoads': 3,"
                  " 'firstLoadOffsetUs': 50, 'maxGapUs': 3000, 'loadsOmitted': 1, 'loads': [{'gapFromPrevUs': null},"
                  " {'timeUs': 1100, 'timeFromProcessStartUs': 100, 'fileName': 'C:\\\\a.dll', 'imageSize': 8192,"
                  "  'gapFromPrevUs': 50}]}");
    expect_answer(etl, "image_load_top_gaps", "{'pid': 100}",
                  "{'topGaps': [{'fileName': 'C:\\\\b.dll', 'gapFromPrevUs': 3000}, {'gapFromPrevUs': 50}]}");
    expect_answer(etl, "image_load_top_gaps", "{'pid': 100, 'startUs': 2000}",
                  "{'topGaps': [{'gapFromPrevUs': 3000}]}");
    expect_answer(etl, "image_load_timing", "{'pid': 40}", "{'totalImageLoads': 0, 'maxGapUs': null, 'loads': []}");
    expect_answer(etl, "image_load_top_stacks", "{}",
                  "{'totalLoads': 3, 'rows': [{'function': 'app!load', 'exclusiveLoads': 2}, '...']}");
    expect_answer(etl, "image_load_caller_callee", "{'function': 'app!load'}",
                  "{'metricName': 'loads', 'callers': [{'function': 'app!main'}, {'function': 'app!plugin'}]}");
    expect_error(etl, "image_load_timing", "{}", ERROR_CODE_INVALID_ARGUMENT, "pid");
}

// The two sources of the published samples spell their field names differently. NULL if the layout lacks the field.
static const cJSON *known(const cJSON *sample, const char *name, const char *other_name) {
    const cJSON *row = row_named(json_at(sample, "fields"), "name", name);
    row = row ? row : row_named(json_at(sample, "fields"), "name", other_name);
    return row ? json_at(row, "value") : NULL;
}

static void add_payload(const cJSON *sample, uint16_t hook) {
    end();
    etl = etl_builder_create_with(
        (struct etl_options){.is_32_bit = int_at(sample, "pointerSize") == 4, .buffer_size = 4096});
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_hex(payload, string_at(sample, "payloadHex"));
    etl_add_kernel_record(
        etl,
        (struct etl_kernel_record){
            .us = 100, .pid = 40, .tid = 44, .hook = hook, .version = int_at(sample, "version"), .payload = payload});
}

// A rundown or an unload has the layout of a load, and only those have 32-bit samples, so each is logged as a load.
static void check_image_payload(const cJSON *sample) {
    add_payload(sample, 0x140A);
    const cJSON *pid = known(sample, "ProcessId", "process_id");
    const cJSON *size = known(sample, "ModuleSize", "image_size");
    const cJSON *load = json_at(ask(etl, "image_load_timing", "{'pid': %d}", pid ? pid->valueint : 40), "loads.0");
    cr_assert(load, "%s", json_text(sample));
    cr_expect_eq(int_at(load, "imageSize"),
                 cJSON_IsString(size) ? strtoll(size->valuestring, NULL, 16) : size->valueint);
    cr_expect_str_eq(path_file_name(string_at(load, "fileName")),
                     path_file_name(known(sample, "ImageFileName", "file_name")->valuestring));
}

static void check_start_payload(const cJSON *sample) {
    add_payload(sample, 0x0301);
    const cJSON *answer =
        ask(etl, "process_create_timing", "{'parentPid': %d}", known(sample, "ParentId", "parent_id")->valueint);
    cr_expect_eq(int_at(answer, "children.0.pid"), known(sample, "ProcessId", "process_id")->valueint);
    cr_expect_str_eq(arena_format(test_arena(), "%s.exe", string_at(answer, "children.0.name")),
                     known(sample, "ImageFileName", "image_filename")->valuestring);
}

Test(process_starts, published_payloads_give_their_known_values) {
    struct error err = {0};
    struct bytes text;
    cr_assert(whole_file_read(test_arena(), shared_file("traces/kernel-payloads.json"), SIZE_MAX, &text, &err));
    size_t images = 0;
    size_t starts = 0;
    const cJSON *sample;
    cJSON_ArrayForEach(sample, json_at(strict_json((const char *)text.data), "events")) {
        if (strncmp(string_at(sample, "event"), "Image/", 6) == 0 && known(sample, "ImageFileName", "file_name")) {
            check_image_payload(sample);
            images++;
        } else if (strcmp(string_at(sample, "event"), "Process/Start") == 0) {
            check_start_payload(sample);
            starts++;
        }
    }
    cr_expect(images > 10 && starts == 7, "%zu images and %zu starts", images, starts);
}
