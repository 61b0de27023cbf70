#include "base/whole_file.h"
#include "synth/clr_events.h"
#include "tools/engine/scenario.h"

static const char *exported(struct etl_builder *etl, const char *args) {
    const cJSON *answer = ask(etl, "export_trace", "%s", args);
    struct bytes file;
    struct error err = {0};
    cr_assert(whole_file_read(test_arena(), string_at(answer, "file"), 1 << 24, &file, &err), "%s", err.cause);
    cr_expect_eq(int_at(answer, "sizeBytes"), (int64_t)file.size);
    return (const char *)file.data;
}

static struct etl_builder *sampled(void) {
    struct etl_builder *etl = scenario();
    add_samples(etl, APP_THREAD, 1000, 1000, 2, "native+0x10<main");
    add_samples(etl, APP_THREAD, 3000, 1000, 1, "native+0x20<main");
    add_samples(etl, APP_THREAD, 4000, 1000, 1, "odd;name\n<main");
    add_samples(etl, OTHER_THREAD, 9000, 1000, 2, "native+0x10<main");
    return etl;
}

Test(export_trace, folded_stacks_run_from_the_root) {
    struct etl_builder *etl = sampled();
    cr_expect_str_eq(exported(etl, "{'format': 'folded'}"), "app!main;native!? 5\napp!main;app!odd:name  1\n");
    cr_expect_str_eq(exported(etl, "{'format': 'folded', 'splitBy': 'process', 'exclude': 'odd'}"),
                     "app (pid 40);app!main;native!? 3\nother (pid 80);app!main;native!? 2\n");
    cr_expect_str_eq(exported(etl, "{'format': 'folded', 'source': 'net'}"), "");
}

Test(export_trace, speedscope_has_a_profile_for_each_thread) {
    expect_json(strict_json(exported(sampled(), "{'format': 'speedscope', 'splitBy': 'thread'}")),
                "{'shared': {'frames': [{'name': 'app!main'}, {'name': 'native!?'}, {'name': 'app!odd;name\\n'}]},"
                " 'profiles': [{'type': 'sampled', 'name': 'app (pid 40) (tid 44)', 'endValue': 4,"
                " 'samples': [[0, 1], [0, 2]], 'weights': [3, 1]}, {'samples': [[0, 1]], 'weights': [2]}]}");
}

static const char *outline(const cJSON *events, const char *phases) {
    struct text text = {.arena = test_arena()};
    for (const cJSON *event = events->child; event; event = event->next) {
        if (strchr(phases, *string_at(event, "ph"))) {
            text_format(&text, "%s %s %g, ", string_at(event, "ph"), string_at(event, "name"), real_at(event, "ts"));
        }
    }
    return text_chars(&text);
}

Test(export_trace, perfetto_gets_states_a_flame_chart_pauses_and_counters) {
    struct etl_builder *etl = sampled();
    etl_add_switch(etl, (struct etl_switch){.us = 500, .tid = APP_THREAD});
    etl_add_switch(etl, (struct etl_switch){.us = 5000, .old_tid = APP_THREAD, .reason = ETL_WAIT_USER_REQUEST});
    etl_add_switch(etl, (struct etl_switch){.us = 7000, .tid = APP_THREAD});
    etl_add_gc(etl, (struct etl_gc){.us = 5000, .tid = APP_WORKER, .pause_us = 2000, .number = 1});
    const char *file =
        exported(etl, "{'format': 'perfetto', 'tid': 44, 'startUs': 500, 'endUs': 6500, 'whenBuckets': 2}");
    const cJSON *events = json_at(strict_json(file), "traceEvents");
    cr_expect_str_eq(outline(events, "BE"), "B app!main 1000, B native!? 1000, E native!? 4000, B app!odd;name\n 4000, "
                                            "E app!odd;name\n 5000, E app!main 5000, ");
    cr_expect_str_eq(outline(events, "XbeC"), "C cpu 500, C cpu 3500, C cpu 6500, X running 500, "
                                              "X blocked: UserRequest 5000, b GC pause 5000, e GC pause 6500, ");
    cr_expect(find_row(events, "{'name': 'running', 'pid': 40, 'tid': 44, 'dur': 4500}"));
    cr_expect(find_row(events, "{'name': 'cpu', 'args': {'samples/s': 1000}}"));
    cr_expect(find_row(events, "{'name': 'process_name', 'pid': 40, 'args': {'name': 'app'}}"));
}

Test(export_trace, a_csv_cell_never_becomes_a_formula) {
    struct etl_builder *etl = scenario();
    static const char *const cells[][2] = {
        {"=1+1", "\"'=1+1\""}, {"+x", "\"'+x\""},     {"-x", "\"'-x\""},   {"@x", "\"'@x\""},
        {"  =x", "\"'  =x\""}, {"\t=x", "\"'\t=x\""}, {"＝x", "\"'＝x\""}, {"a,\"b\"\n=c", "\"a,\"\"b\"\"\n=c\""},
    };
    struct text wanted = {.arena = test_arena()};
    text_add(&wanted, "\"'=header\"\r\n");
    for (uint32_t i = 0; i < COUNT_OF(cells); i++) {
        etl_add_process(etl, (struct etl_process){.pid = 100 + 4 * i, .name = "x.exe", .command_line = cells[i][0]});
        text_format(&wanted, "%s\r\n", cells[i][1]);
    }
    cr_expect_str_eq(exported(etl, "{'format': 'csv', 'processName': 'x',"
                                   " 'sql': 'SELECT commandLine AS [=header] FROM processes ORDER BY pid'}"),
                     text_chars(&wanted));
}

Test(export_trace, rows_keep_their_types_and_their_columns) {
    struct etl_builder *etl = scenario();
    const char *sql =
        quoted("SELECT -9007199254740993 AS a, 0.1 + 0.2 AS a, NULL AS b, '' AS c, CAST(x'41ff' AS TEXT) d");
    cr_expect_str_eq(exported(etl, FORMAT("{'format': 'csv', 'sql': %s}", sql)),
                     "\"a\",\"a_2\",\"b\",\"c\",\"d\"\r\n-9007199254740993,0.30000000000000004,,\"\",\"A\uFFFD\"\r\n");
    cr_expect_str_eq(
        exported(etl, FORMAT("{'format': 'jsonl', 'sql': %s}", sql)),
        "{\"a\":-9007199254740993,\"a_2\":0.30000000000000004,\"b\":null,\"c\":\"\",\"d\":\"A\\ufffd\"}\n");
}

Test(export_trace, a_large_table_is_written_whole) {
    struct etl_builder *etl = scenario();
    add_samples(etl, APP_THREAD, 0, 100, 3000, "work");
    char *lines = (char *)exported(etl, "{'format': 'jsonl', 'table': 'samples', 'startUs': 100}");
    int count = 0;
    for (char *end; (end = strchr(lines, '\n')); lines = end + 1) {
        *end = 0;
        cJSON *row = cJSON_Parse(lines);
        count += cJSON_GetNumberValue(cJSON_GetObjectItem(row, "tid")) == APP_THREAD;
        cJSON_Delete(row);
    }
    cr_expect_eq(count, 2999);
}

Test(export_trace, a_server_gives_a_link_and_not_a_path) {
    strcpy(test_caller.base_url, "https://box");
    const cJSON *answer = ask(sampled(), "export_trace", "{'format': 'folded'}");
    expect_json(answer, "{'file': null, 'totalWeight': 6, 'stackCount': 2}");
    const char *url = string_at(answer, "url");
    cr_expect(strstr(url, "https://box/exports/") == url && strstr(url, ".cpu.folded.txt"), "%s", url);
}

Test(export_trace, says_what_a_format_needs) {
    struct etl_builder *etl = scenario();
    expect_error(etl, "export_trace", "{'format': 'csv'}", ERROR_CODE_INVALID_ARGUMENT, "either table or sql");
    expect_error(etl, "export_trace", "{'format': 'folded', 'sql': 'SELECT 1'}", ERROR_CODE_INVALID_ARGUMENT, "csv");
    expect_error(etl, "export_trace", "{'format': 'csv', 'table': 'sample'}", ERROR_CODE_INVALID_ARGUMENT, "samples");
}
