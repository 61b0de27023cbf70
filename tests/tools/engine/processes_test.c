// load_trace, unload_trace, list_processes and thread_lifetime.
#include "synth/clr_events.h"
#include "tools/engine/scenario.h"

Test(load_trace, tells_the_machine_the_clock_and_what_was_recorded) {
    struct etl_builder *etl = scenario_with(
        (struct etl_options){.duration_us = 2500000, .utc_offset_minutes = 330, .processors = 4, .events_lost = 3});
    add_samples(etl, APP_THREAD, 10, 1000, 2, "parse");
    const cJSON *answer = ask(etl, "load_trace", "{}");
    expect_json(answer, "{'trace': {'durationUs': 2500000, 'eventsLost': 3, 'processCount': 2, 'threadCount': 3},"
                        " 'complete': true, 'processorCount': 4, 'pointerSize': 8, 'timeZone': 'UTC+05:30',"
                        " 'startTimeUtc': '2025-01-01T00:00:00.000000Z', 'endTimeUtc': '2025-01-01T00:00:02.500000Z',"
                        " 'sampleIntervalUs': 1000, 'symbolStatus': {'recommendations': []}}");
    cr_expect_str_eq(string_at(answer, "trace.path"), TRACE_PATH(etl));
    cr_expect_eq(int_at(answer, "recordCount"), int_at(answer, "trace.eventCount") + 2, "two stack records");
    expect_json(json_at(answer, "capabilities"),
                "{'hasCpuSamples': true, 'hasCSwitch': false, 'hasFileIo': false, 'hasDiskIo': false,"
                " 'hasImageLoad': false, 'hasHardFaults': false, 'hasStackWalks': true, 'hasVirtualAlloc': false,"
                " 'hasNetIo': false, 'hasRegistry': false, 'hasReadyThread': false, 'hasInterrupt': false,"
                " 'hasAlpc': false, 'hasThreadEvents': false, 'hasClrGc': false, 'hasClrJit': false,"
                " 'hasClrAlloc': false, 'hasClrException': false, 'hasClrContention': false, 'hasNtHeap': false}");
}

Test(load_trace, warns_of_a_trace_that_was_never_merged) {
    for (int is_unmerged = 0; is_unmerged < 2; is_unmerged++) {
        struct etl_builder *etl = scenario_with((struct etl_options){.is_unmerged = is_unmerged});
        etl_add_image(etl, (struct etl_image){.pid = APP, .path = "C:\\lib.dll", .pdb_path = "lib.pdb", .pdb_age = 1});
        add_samples(etl, APP_THREAD, 10, 1, 1, "lib+0x10");
        cr_expect_eq(has_warning(ask(etl, "load_trace", "{}"), "wpr -merge"), is_unmerged);
    }
}

Test(load_trace, warns_of_a_runtime_with_no_rundown) {
    struct etl_builder *etl = scenario();
    etl_add_image(etl, (struct etl_image){.pid = APP, .path = "C:\\dotnet\\coreclr.dll"});
    etl_add_gc(etl, (struct etl_gc){.us = 100, .tid = APP_THREAD, .pause_us = 50, .number = 1});
    add_samples(etl, APP_THREAD, 10, 1, 1, "0x7ff10000<coreclr+0x10");
    cr_expect(has_warning(ask(etl, "load_trace", "{}"), "Microsoft-Windows-DotNETRuntimeRundown"));
    add_samples(etl, APP_THREAD, 20, 1, 1, "named<coreclr+0x10");
    cr_expect(!has_warning(ask(etl, "load_trace", "{}"), "no_clr_rundown"));
}

Test(load_trace, a_runtime_that_started_in_the_trace_needs_a_rundown_or_its_method_loads) {
    struct etl_builder *etl = scenario();
    etl_add_process(etl, (struct etl_process){.pid = 120, .name = "late.exe", .start_us = 10});
    etl_add_thread(etl, (struct etl_thread){.pid = 120, .tid = 124, .start_us = 20});
    etl_add_gc(etl, (struct etl_gc){.us = 100, .tid = 124, .pause_us = 50, .number = 1});
    cr_expect(has_warning(ask(etl, "load_trace", "{}"), "no_clr_rundown"));
    etl_add_compilation(etl, (struct etl_compilation){.us = 30,
                                                      .tid = 124,
                                                      .method_id = 1,
                                                      .address = 0x1000,
                                                      .size = 16,
                                                      .type = "T",
                                                      .name = "M",
                                                      .signature = "void  ()"});
    cr_expect(!has_warning(ask(etl, "load_trace", "{}"), "no_clr_rundown"));
}

Test(unload_trace, frees_the_trace_once_and_keeps_the_file) {
    const char *path = TRACE_PATH(scenario());
    expect_answer(path, "unload_trace", "{}", "{'cacheEntryRetired': false}");
    ask(path, "load_trace", "{}");
    expect_answer(path, "unload_trace", "{}", FORMAT("{'path': %s, 'cacheEntryRetired': true}", quoted(path)));
    expect_answer(path, "unload_trace", "{}", "{'cacheEntryRetired': false, 'warnings': []}");
    expect_answer(path, "list_processes", "{}", "{'totalCount': 2}");
}

static void add_child(struct etl_builder *etl, uint32_t pid, int64_t start_us, int64_t end_us, int samples) {
    etl_add_process(etl, (struct etl_process){.pid = pid,
                                              .parent_pid = APP,
                                              .name = FORMAT("Child%u.exe", pid),
                                              .command_line = "child /x",
                                              .sid = "S-1-5-18",
                                              .exit_code = -5,
                                              .start_us = start_us,
                                              .end_us = end_us,
                                              .is_32_bit = true});
    etl_add_thread(etl, (struct etl_thread){.pid = pid, .tid = pid + 1, .start_us = start_us, .end_us = end_us});
    add_samples(etl, pid + 1, start_us + 1, 1000, samples, "work");
}

static struct etl_builder *family(void) {
    struct etl_builder *etl = scenario();
    etl_add_process(etl, (struct etl_process){.pid = 4, .name = "System"});
    add_samples(etl, APP_THREAD, 0, 1000, 30, "work");
    add_child(etl, 100, 100000, 200000, 20);
    add_child(etl, 200, 100000, 500000, 10);
    add_child(etl, 300, 100000, 900000, 1);
    return etl;
}

Test(list_processes, gives_a_row_for_each_lifetime) {
    struct etl_builder *etl = family();
    expect_answer(etl, "list_processes", "{'top': 2}",
                  "{'totalCount': 5, 'idleProcessesHidden': 1, 'rowsOmitted': 3, 'rows': ["
                  "{'pid': 40, 'name': 'app', 'startUs': 0, 'endUs': 1000000, 'cpuUs': 30000, 'traceResident': true,"
                  " 'exitCode': null, 'imageLoadCount': 0},"
                  "{'pid': 100, 'parentPid': 40, 'name': 'Child100', 'startUs': 100000, 'endUs': 200000,"
                  " 'wallUs': 100000, 'cpuUs': 20000, 'samples': 20, 'waitRatio': 5, 'traceResident': false,"
                  " 'exitCode': -5, 'commandLine': 'child /x', 'user': 'NT AUTHORITY\\\\SYSTEM', 'is32Bit': true}]}");
    expect_answer(etl, "list_processes", "{'includeSystem': true}", "{'totalCount': 6, 'idleProcessesHidden': 0}");
    expect_answer(etl, "list_processes", "{'pid': 80}", "{'rows': [{'cpuUs': 0, 'waitRatio': null}]}");
    expect_answer(etl, "list_processes", "{'nameContains': 'child', 'startUs': 300000, 'endUs': 600000}",
                  "{'rows': [{'pid': 200, 'wallUs': 200000, 'cpuUs': 0}, {'pid': 300, 'wallUs': 300000}]}");
}

Test(list_processes, a_tiny_cpu_time_does_not_top_the_ratios) {
    struct etl_builder *etl = family();
    expect_answer(etl, "list_processes", "{'orderBy': 'wait_ratio'}",
                  "{'rows': [{'pid': 200}, {'pid': 100}, {'pid': 40}, {'pid': 80}, {'pid': 300}]}");
    expect_answer(etl, "list_processes", "{'orderBy': 'wall'}",
                  "{'rows': [{'pid': 40}, {'pid': 80}, {'pid': 300}, {'pid': 200}, {'pid': 100}]}");
}

Test(list_processes, cpu_time_follows_the_sampling_interval) {
    struct etl_builder *etl = scenario();
    etl_add_sample_interval(etl, (struct etl_sample_interval){.interval = 1250});
    add_samples(etl, APP_THREAD, 10, 125, 8, "work");
    expect_answer(etl, "list_processes", "{'pid': 40}", "{'rows': [{'samples': 8, 'cpuUs': 1000}]}");
    expect_answer(etl, "cpu_top_functions", "{}", "{'totalSamples': 8, 'totalCpuUs': 1000}");
}

Test(list_processes, with_no_samples_cpu_time_comes_from_switches) {
    struct etl_builder *etl = scenario();
    etl_add_switch(etl, (struct etl_switch){.us = 1000, .tid = APP_THREAD});
    etl_add_switch(etl, (struct etl_switch){.us = 4000, .old_tid = APP_THREAD});
    const cJSON *answer = ask(etl, "list_processes", "{}");
    expect_json(answer, "{'rows': [{'pid': 40, 'cpuUs': 3000}, '...']}");
    cr_expect(has_warning(answer, "cpu_from_switches"));
}

Test(thread_lifetime, lists_threads_in_start_order_with_their_peak) {
    struct etl_builder *etl = scenario();
    etl_add_thread(etl, (struct etl_thread){.pid = APP, .tid = 20, .start_us = 300, .end_us = 400});
    etl_add_thread(etl, (struct etl_thread){.pid = APP, .tid = 24, .start_us = 100, .end_us = 300});
    etl_add_thread(etl, (struct etl_thread){.pid = APP, .tid = 28, .start_us = 350});
    etl_add_thread_name(etl, (struct etl_thread_name){.us = 360, .tid = 28, .name = "late"});
    add_samples(etl, 24, 110, 1, 2, "work");
    expect_answer(etl, "thread_lifetime", "{'pid': 40}",
                  "{'pid': 40, 'processName': 'app', 'totalThreads': 5, 'peakConcurrentThreads': 4, 'threads': ["
                  "{'tid': 44, 'startTimeUs': 0, 'endTimeUs': 1000000, 'traceResidentStart': true,"
                  " 'traceResidentEnd': true, 'name': null}, {'tid': 48, 'name': 'worker'},"
                  "{'tid': 24, 'startTimeUs': 100, 'endTimeUs': 300, 'lifetimeUs': 200, 'samples': 2,"
                  " 'traceResidentStart': false, 'traceResidentEnd': false},"
                  "{'tid': 20}, {'tid': 28, 'name': 'late', 'traceResidentEnd': true}]}");
    expect_answer(etl, "thread_lifetime", "{'pid': 40, 'top': 1}", "{'peakConcurrentThreads': 4, 'threadsOmitted': 4}");
    const cJSON *nobody = ask(etl, "thread_lifetime", "{'pid': 7}");
    expect_json(nobody, "{'pid': 7, 'totalThreads': 0, 'threads': []}");
    cr_expect(has_warning(nobody, "scope_not_found"));
}
