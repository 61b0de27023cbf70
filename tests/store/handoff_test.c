#include <criterion/criterion.h>
#include <sqlite3.h>

#include "base/platform/system.h"
#include "support/test_store.h"
#include "synth/etl_builder.h"
#include "synth/kernel_events.h"
#include "tools/handoff.h"

static const char *hand_off(const char *trace, const char *observation) {
    return string_at(ask(trace, "create_handoff",
                         "{'observation': %s, 'calls': ["
                         "{'tool': 'cpu_top_functions', 'arguments': {'startUs': 1000, 'endUs': 2500}},"
                         "{'tool': 'query_sql', 'arguments': {'sql': 'SELECT timeUs FROM samples', 'startUs': 2000, "
                         "'endUs': 3500}}]}",
                         quoted(observation)),
                     "handoffId");
}

static const char *rendered(const char *id, bool as_markdown) {
    return handoff_render(test_services()->store, &test_caller, id, as_markdown, test_arena(), &(struct error){0});
}

static const cJSON *verify(const char *id) {
    return ask(NO_TRACE, "verify_handoff", "{'handoffId': '%s'}", id);
}

Test(handoff, holds_what_the_next_engineer_needs) {
    struct etl_builder *etl =
        etl_builder_create_with((struct etl_options){.processors = 4, .events_lost = 7, .duration_us = 5000000});
    etl_add_process(etl, (struct etl_process){.pid = 40, .name = "app.exe"});
    etl_add_thread(etl, (struct etl_thread){.pid = 40, .tid = 44});
    etl_add_image(etl, (struct etl_image){.pid = 40,
                                          .path = "C:\\lib.dll",
                                          .pdb_path = "D:\\out\\lib.pdb",
                                          .pdb_age = 3,
                                          .pdb_guid = GUID_OF(0x01020304, 0x0506, 0x0708, 0x090a, 0x0b0c0d0e0f10)});
    etl_add_sample(etl, (struct etl_sample){.us = 2000, .tid = 44, .stack = "lib+0x10"});
    const char *trace = upload("a.etl", read_file(TRACE_PATH(etl)));
    etl_builder_destroy(etl);
    ask(trace, "annotate_trace", "{'symptom': 'Slow start'}");
    const char *id = hand_off(trace, "lib is hot");
    const cJSON *handoff = strict_json(rendered(id, false));
    expect_json(handoff, "{'observation': 'lib is hot', 'createdBy': 'tester', 'etwlensVersion': '" ETWLENS_VERSION "',"
                         " 'hardware': {'processorCount': 4}, 'eventsLost': 7, 'notes': {'symptom': 'Slow start'},"
                         " 'startTime': '2025-01-01T00:00:00.000000Z', 'endTime': '2025-01-01T00:00:05.000000Z',"
                         " 'timeRange': {'startUs': 1000, 'endUs': 3500},"
                         " 'calls': [{'tool': 'cpu_top_functions', 'result': {'rows': [{'function': 'lib!?'}]}},"
                         " {'result': {'rows': [[2000]]}}]}");
    cr_expect(int_at(handoff, "osBuild") > 0 && strncmp(string_at(handoff, "sha256"), trace, strlen(trace)) == 0);
    const char *pdbs = json_text(json_at(handoff, "symbols.pdbs"));
    cr_expect(strstr(pdbs, "lib.pdb") && strstr(pdbs, "01020304"), "%s", pdbs);
    const char *markdown = rendered(id, true);
    cr_expect(strstr(markdown, "| lib!? | 1 |") && strstr(markdown, "| timeUs |\n|---|\n| 2000 |") &&
                  strstr(markdown, string_at(handoff, "sha256")) && strstr(markdown, "lib.pdb"),
              "%s", markdown);
}

Test(handoff, reproduces_after_a_restart_though_its_tag_has_moved) {
    ask(upload("a.etl", sampled_trace(3)), "annotate_trace", "{'tags': ['nightly']}");
    const char *id = hand_off("tag:nightly", "x");
    ask(upload("b.etl", sampled_trace(1)), "annotate_trace", "{'tags': ['nightly']}");
    restart_store((struct store_options){0});
    become("reed", ROLE_READER);
    expect_json(verify(id), "{'reproduced': true, 'fileChanged': false, 'symbolsChanged': false,"
                            " 'versionChanged': false, 'differences': []}");
}

Test(handoff, tells_which_rows_differ_when_the_file_changed) {
    const char *path = save_file(scratch_file("a.etl"), sampled_trace(3));
    const char *id = hand_off(path, "x");
    system_sleep_ms(15); // file times are coarse
    save_file(path, sampled_trace(2));
    const cJSON *verdict = verify(id);
    expect_json(verdict, "{'reproduced': false, 'fileChanged': true, 'symbolsChanged': false}");
    cr_expect(find_row(json_at(verdict, "differences"),
                       "{'call': 1, 'field': 'rows[1]', 'expected': [3000], 'actual': null}"),
              "%s", json_text(verdict));
    path_remove(path, &(struct error){0});
    expect_error(NO_TRACE, "verify_handoff", arena_format(test_arena(), "{'handoffId': '%s'}", id),
                 ERROR_CODE_NOT_FOUND, "SHA-256");
}

Test(handoff, tells_when_the_version_changed) {
    const char *id = hand_off(upload("a.etl", sampled_trace(3)), "x");
    restart_store((struct store_options){0});
    sqlite3 *db;
    cr_assert(sqlite3_open(data_file("catalog.sqlite"), &db) == SQLITE_OK &&
              sqlite3_exec(db,
                           "UPDATE handoffs SET json = json_remove(json_set(json, '$.etwlensVersion', '0.0.1',"
                           " '$.calls[0].result.totalSamples', 9), '$.calls[1].result.truncated')",
                           NULL, NULL, NULL) == SQLITE_OK);
    sqlite3_close(db);
    expect_json(verify(id), "{'reproduced': false, 'versionChanged': true, 'fileChanged': false,"
                            " 'calls': [{'reproduced': false}, {'reproduced': true}],"
                            " 'differences': [{'field': 'totalSamples', 'expected': 9, 'actual': 2}]}");
}

Test(handoff, keeps_the_symbol_path_without_its_password_and_tells_when_it_changed) {
    const char *trace = upload("a.etl", sampled_trace(3));
    ask("srv*http://me:hunter2@127.0.0.1:1/symbols", "set_symbol_path", "{}"); // tests are offline
    const char *id = hand_off(trace, "x");
    cr_expect(strstr(rendered(id, false), "127.0.0.1:1/symbols") && !strstr(rendered(id, false), "hunter2"));
    ask(scratch_file(""), "set_symbol_path", "{'append': false}");
    expect_json(verify(id), "{'reproduced': true, 'symbolsChanged': true}");
}

Test(handoff, text_stays_text_in_markdown) {
    const char *id =
        hand_off(upload("[a](b).etl", sampled_trace(3)), "<img src=x> @all | https://e.test\n# Title www.e.test");
    const char *markdown = rendered(id, true);
    cr_expect(strstr(markdown, "\\<img src=x\\> \\@all \\| https\\://e.test<br>\\# Title www\\.e.test"), "%s",
              markdown);
    cr_expect(!strstr(markdown, "[a](b)"));
}

Test(handoff, is_as_private_as_its_trace_and_goes_with_the_last_copy) {
    become("alice", ROLE_WRITER);
    const char *trace = upload_privately("a.etl", sampled_trace(3));
    const char *id = hand_off(trace, "x");
    become("bob", ROLE_WRITER);
    upload("b.etl", sampled_trace(3));
    cr_expect(!rendered(id, false));
    become("alice", ROLE_WRITER);
    ask(trace, "annotate_trace", "{'private': false}");
    ask(trace, "delete_trace", "{}");
    become("bob", ROLE_WRITER);
    expect_json(verify(id), "{'reproduced': true}");
    ask(trace, "delete_trace", "{}");
    cr_expect(!rendered(id, false));
}

Test(handoff, takes_only_calls_that_read_and_work) {
    const char *trace = upload("a.etl", sampled_trace(3));
    static const char *const cases[][2] = {
        {"[{'tool': 'delete_trace'}]", "cannot be part of a handoff"},
        {"[{'tool': 'list_processes'}, {'tool': 'list_processes', 'arguments': {'pdi': 1}}]", "In calls[1]"},
        {"[]", "calls"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_error(trace, "create_handoff",
                     arena_format(test_arena(), "{'observation': 'x', 'calls': %s}", cases[i][0]),
                     ERROR_CODE_INVALID_ARGUMENT, cases[i][1]);
    }
    cr_expect_eq(samples_in(trace), 3);
}
