// The rules that hold for every answer: kinds of empty, health, size, exactness and patience.
#include <stdio.h>

#include "base/memory.h"
#include "base/whole_file.h"
#include "store/store.h"
#include "synth/io_events.h"
#include "tools/engine/scenario.h"

#define TOP "cpu_top_functions"

static int warning_count(const cJSON *answer) {
    return cJSON_GetArraySize(json_at(answer, "warnings"));
}

Test(answers, four_kinds_of_empty_are_told_apart) {
    struct etl_builder *etl = scenario();
    const cJSON *unrecorded = ask(etl, TOP, "{}");
    cr_expect(has_warning(unrecorded, "event_class_not_observed") && has_warning(unrecorded, "SampledProfile"));
    cr_expect_eq(warning_count(unrecorded), 1);

    etl_add_sample(etl, (struct etl_sample){.us = 10, .tid = APP_THREAD, .address = "parse"});
    const cJSON *elsewhere = ask(etl, TOP, "{'pid': 80}"), *nobody = ask(etl, TOP, "{'pid': 1}");
    cr_expect(has_warning(elsewhere, "no_events_in_scope") && warning_count(elsewhere) == 1);
    cr_expect(has_warning(nobody, "scope_not_found") && warning_count(nobody) == 1);

    const cJSON *stackless = ask(etl, TOP, "{}");
    cr_expect(has_warning(stackless, "stacks_not_recorded") && warning_count(stackless) == 1);
    expect_json(stackless, "{'rows': [{'function': 'app!parse'}], 'stats': {'withoutStackPct': 100}}");
    add_samples(etl, APP_THREAD, 20, 1, 3, "parse<ntdll+0x10");
    cr_expect(has_warning(ask(etl, TOP, "{}"), "stacks_missing: 25%"));
}

Test(answers, a_recording_that_was_on_and_saw_nothing_is_not_blamed) {
    const cJSON *answer = ask(scenario_with((struct etl_options){.kernel_masks[1] = 2}), TOP, "{}");
    cr_expect(has_warning(answer, "Recording was on") && !has_warning(answer, "event_class_not_observed"));
}

Test(answers, a_sound_trace_gets_no_warning) {
    struct etl_builder *etl = scenario();
    add_samples(etl, APP_THREAD, 10, 1, 3, "a<b<c<d<main<ntdll+0x10");
    expect_answer(etl, TOP, "{}", "{'warnings': []}");
    expect_answer(etl, "list_processes", "{}", "{'warnings': []}");
}

static void expect_noted_by_all(const char *path, const char *warning) {
    static const char *const tools[] = {"load_trace", "list_processes", TOP, "call_tree", "timeline"};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        cr_expect(has_warning(ask(path, tools[i], "{}"), warning), "%s lacks %s", tools[i], warning);
    }
}

static const char *sampled(struct etl_options options) {
    struct etl_builder *etl = scenario_with(options);
    add_samples(etl, APP_THREAD, 1000, 1000, 1000, "parse<main");
    return TRACE_PATH(etl);
}

Test(answers, what_is_missing_from_a_trace_is_noted_in_each) {
    expect_noted_by_all(sampled((struct etl_options){.events_lost = 12}), "events_lost: Windows lost 12 events");

    const char *unfinished = sampled((struct etl_options){.is_unfinished = true});
    expect_noted_by_all(unfinished, "trace_unfinished");
    expect_answer(unfinished, "load_trace", "{}", "{'complete': false}");

    const char *wrapped = sampled((struct etl_options){.buffer_size = 8192, .circular_buffers = 4});
    expect_noted_by_all(wrapped, "trace_wrapped");
    cr_expect(!has_warning(ask(wrapped, TOP, "{'startUs': 990000}"), "trace_wrapped"));

    struct bytes whole;
    struct error err = {0};
    const char *cut = scratch_file("cut.etl");
    cr_assert(whole_file_read(test_arena(), sampled((struct etl_options){.buffer_size = 8192}), 1 << 20, &whole, &err));
    FILE *file = fopen(cut, "wb");
    cr_assert(file && fwrite(whole.data, whole.size / 2 + 100, 1, file) == 1 && fclose(file) == 0);
    expect_noted_by_all(cut, "trace_cut");
    expect_answer(cut, "load_trace", "{}", "{'complete': false}");
}

// 300 functions with long names; number n has n % 3 + 1 samples.
static struct etl_builder *many_functions(void) {
    struct etl_builder *etl = scenario();
    for (int n = 299; n >= 0; n--) {
        add_samples(etl, APP_THREAD, 10 + 3 * n, 1, n % 3 + 1, FORMAT("f%03d_%0600d<main", n, 0));
    }
    return etl;
}

Test(answers, a_default_answer_is_small_and_says_what_it_left_out) {
    const char *path = TRACE_PATH(many_functions());
    static const char *const calls[][3] = {
        {TOP, "{}", "rows"},
        {"cpu_caller_callee", "{'function': 'app!main'}", "callees"},
        {"cpu_top_functions_batch", "{'pids': [40, 80, 1, 2, 3, 5, 6, 7, 9, 10, 11, 12]}"},
        {"call_tree", "{}"},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        const char *json = try_tool(path, calls[i][0], calls[i][1], &(struct error){0});
        cr_expect(strlen(json) < 24000, "%s gave %zu bytes", calls[i][0], strlen(json));
        if (calls[i][2]) {
            const cJSON *answer = strict_json(json);
            cr_expect_eq(cJSON_GetArraySize(json_at(answer, calls[i][2])) +
                             int_at(answer, FORMAT("%sOmitted", calls[i][2])),
                         i ? 300 : 301);
        }
    }
    expect_answer(path, TOP, "{'top': 1000}", "{'rowsOmitted': 0, 'stacksOmitted': 0, 'totalSamples': 600}");
    expect_answer(path, TOP, "{'top': 1000, 'compactStacks': true}", "{'rowsOmitted': 276}");
}

Test(answers, a_batch_that_cannot_fit_says_where_it_stopped) {
    struct text pids = {.arena = test_arena()};
    for (int pid = 1000; pid < 1200; pid++) {
        text_format(&pids, "%d ", pid);
    }
    const char *path = TRACE_PATH(scenario());
    const cJSON *answer = ask(path, "cpu_top_functions_batch", "{'pids': '%s'}", pids.chars);
    int answered = cJSON_GetArraySize(json_at(answer, "perPid"));
    cr_expect_lt(strlen(json_text(answer)), 24000);
    cr_expect_eq(answered + int_at(answer, "perPidOmitted"), 200);
    cr_expect(has_warning(answer, FORMAT("pid %d and those after it", 1000 + answered)));
    expect_json(ask(path, "cpu_top_functions_batch", "{'pids': '%s', 'top': 1}", pids.chars), "{'perPidOmitted': 0}");
}

Test(answers, pages_follow_each_other_with_ties_broken_by_name) {
    const char *path = TRACE_PATH(many_functions());
    int seen = 0;
    for (int64_t left = 1; left;) {
        const cJSON *answer = ask(path, TOP, "{'offset': %d}", seen);
        for (const cJSON *row = json_at(answer, "rows")->child; row; row = row->next, seen++) {
            const char *start = seen < 300 ? FORMAT("app!f%03d", seen % 100 * 3 + 2 - seen / 100) : "app!main";
            cr_assert(strncmp(string_at(row, "function"), start, strlen(start)) == 0, "row %d", seen);
        }
        left = int_at(answer, "rowsOmitted");
    }
    cr_expect_eq(seen, 301);
    expect_answer(path, TOP, "{'offset': 5000}", "{'rows': [], 'rowsOmitted': 0, 'totalSamples': 600}");
}

Test(answers, sums_are_exact_beyond_what_a_double_holds) {
    struct etl_builder *etl = scenario();
    for (int i = 0; i < 2; i++) {
        etl_add_virtual_op(
            etl,
            (struct etl_virtual_op){
                .us = 10 + i, .tid = APP_THREAD, .stack = "grow", .base = 4096, .bytes = i ? 1 : UINT64_C(1) << 53});
    }
    const char *json = try_tool(TRACE_PATH(etl), "top_stacks", "{'source': 'virtual_alloc'}", &(struct error){0});
    cr_expect(strstr(json, "\"exclusiveBytes\":9007199254740993,") && strstr(json, "\"exclusivePct\":100,"), "%s",
              json);
}

Test(answers, any_text_comes_out_as_valid_utf8) {
    struct etl_builder *etl = scenario();
    etl_add_process(etl, (struct etl_process){.pid = 12, .name = "caf\xE9\".exe", .command_line = "été\n\\ 日本"});
    add_samples(etl, APP_THREAD, 10, 1, 1, "Größe 計算<main");
    expect_answer(etl, "list_processes", "{'pid': 12}",
                  "{'rows': [{'name': 'café\\\"', 'commandLine': 'été\\n\\\\ 日本'}]}");
    expect_answer(etl, "cpu_caller_callee", "{'function': 'APP!GRÖßE 計算'}",
                  "{'focusFunction': 'app!Größe 計算', 'focusExclusiveMetric': 1}");
}

Test(answers, an_impatient_call_returns_and_the_next_joins_its_load) {
    const cJSON *totals;
    const cJSON *args = loose_json(FORMAT("{'path': %s, 'waitMs': 0, 'top': 1}", quoted(busy_trace(8, &totals))));
    struct tool_request request = {tool_find(TOP, NULL), args, &test_caller, .is_patient = true};
    struct tool_answer answer;
    struct error err = {0};
    cr_assert(tool_run(test_services(), &request, test_arena(), &answer, &err), "%s", err.cause);
    cr_assert(answer.is_loading);
    expect_json(strict_json(answer.json), "{'status': 'loading', 'progress': {}}");
    request.is_patient = false;
    cr_assert(tool_run(test_services(), &request, test_arena(), &answer, &err), "%s", err.cause);
    cr_expect_eq(int_at(strict_json(answer.json), "totalSamples"), int_at(totals, "samples"));
    cr_expect_eq(store_get_metrics(test_services()->store).loads, 1);
}

Test(answers, do_not_depend_on_the_number_of_workers) {
    const char *path = busy_trace(3, NULL);
    static const char *const tools[] = {"top_stacks", "call_tree", "timeline"};
    static const char *const sources[] = {"cpu", "wait", "heap_alloc"};
    const char *answers[COUNT_OF(tools)][COUNT_OF(sources)];
    struct error err = {0};
    for (unsigned workers = 1; workers <= 8; workers += 7) {
        store_close(test_services()->store);
        test_services()->store = store_open(&(struct store_options){.workers = workers}, &err);
        for (size_t i = 0; i < COUNT_OF(tools) * COUNT_OF(sources); i++) {
            size_t tool = i / COUNT_OF(sources), source = i % COUNT_OF(sources);
            const char *json = try_tool(path, tools[tool], FORMAT("{'source': '%s'}", sources[source]), &err);
            cr_assert(json, "%s", err.cause);
            cr_expect(workers == 1 || strcmp(json, answers[tool][source]) == 0, "%s", json);
            answers[tool][source] = json;
        }
    }
}

Test(answers, a_failed_allocation_is_an_error_and_never_a_partial_answer) {
    struct etl_builder *etl = scenario();
    add_samples(etl, APP_THREAD, 10, 1000, 200, "parse<read<main<ntdll+0x10");
    const char *path = TRACE_PATH(etl);
    static const char *const calls[][2] = {
        {TOP, "{'pid': 40, 'whenBuckets': 9, 'include': 'read', 'fold': 'ntdll', 'top': 1000}"},
        {"caller_callee", "{'function': 'app!read'}"},
        {"call_tree", "{}"},
        {"timeline", "{}"},
        {"compare_traces", "{'baselineEndUs': 100000, 'thresholdPct': 5}"},
        {"thread_lifetime", "{'pid': 40}"},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        const char *whole = try_tool(path, calls[i][0], calls[i][1], &(struct error){0});
        const cJSON *args = loose_json(
            FORMAT("{'path': %s, %s", quoted(path), calls[i][1][1] == '}' ? "'top': null}" : calls[i][1] + 1));
        struct tool_request request = {tool_find(calls[i][0], NULL), args, &test_caller};
        for (uint64_t failing = 1, left = 0; !left; failing++) {
            struct arena arena = {0};
            struct tool_answer answer;
            struct error err = {0};
            memory_fail_at(failing);
            bool ok = tool_run(test_services(), &request, &arena, &answer, &err);
            left = memory_fail_at(0);
            cr_assert(ok ? strcmp(answer.json, whole) == 0 : err.code == ERROR_CODE_OUT_OF_MEMORY, "%s, at %d: %s",
                      calls[i][0], (int)failing, ok ? answer.json : err.cause);
            arena_deinit(&arena);
        }
    }
}
