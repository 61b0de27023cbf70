// Uploads, privacy, notes, tokens, quotas and the audit log.
#include <criterion/criterion.h>
#include <sqlite3.h>

#include "base/platform/system.h"
#include "base/timestamp.h"
#include "store/housekeeper.h"
#include "store/request_limit.h"
#include "store/tokens.h"
#include "support/test_store.h"

static struct store *serve(struct store_options options) {
    options.is_server = true;
    become("alice", ROLE_WRITER);
    return restart_store(options);
}

static void expect_refusal(struct upload_request request, struct bytes content, enum error_code code,
                           const char *part) {
    struct error err = {0};
    cr_expect(!try_upload(test_services()->store, request, content, &err));
    cr_expect(err.code == code && strstr(error_message(&err).chars, part), "wanted %s, got %s", part, err.cause);
    cr_expect_eq(count_files(data_file("incoming")), 0);
}

static bool holds(struct bytes content, const char *text) {
    return memmem(content.data, content.size, text, strlen(text)) != NULL;
}

Test(catalog, an_upload_is_named_by_its_content_and_outlasts_a_restart) {
    serve((struct store_options){0});
    // The hash is sha256sum's, of an empty zip.
    const char *zip = upload("C:\\traces\\..\\e.zip", (struct bytes){(const uint8_t[22]){'P', 'K', 5, 6}, 22});
    cr_expect_str_eq(zip, "8739c76e681f900923b900c9df0ef75c");
    const char *id = upload("Résumé 追跡.etl", sampled_trace(3));
    cr_expect_str_eq(upload("again.etl", sampled_trace(3)), id);
    serve((struct store_options){0});
    const cJSON *traces = json_at(ask(NO_TRACE, "list_traces", "{}"), "traces");
    expect_json(traces, "[{'name': 'Résumé 追跡.etl', 'owner': 'alice'}, {'name': 'e.zip', 'sizeBytes': 22}]");
    cr_expect(samples_in(id) == 3 && samples_in(string_at(traces, "0.sha256")) == 3 &&
              samples_in("Résumé 追跡.ETL") == 3);
}

Test(catalog, a_file_name_means_what_the_caller_last_sent_under_it) {
    serve((struct store_options){0});
    upload("app.etl", sampled_trace(1));
    upload("app.etl", sampled_trace(2));
    upload("app.etl", sampled_trace(1));
    cr_expect_eq(samples_in("app.etl"), 1);
    become("bob", ROLE_WRITER);
    cr_expect_eq(samples_in("app.etl"), 1);
    upload("app.etl", sampled_trace(3));
    upload("mine.etl", sampled_trace(2));
    cr_expect(samples_in("app.etl") == 3 && samples_in("mine.etl") == 2);
    become("alice", ROLE_WRITER);
    cr_expect_eq(samples_in("app.etl"), 1);
}

Test(catalog, uploading_again_mends_a_damaged_copy) {
    const char *id = upload("a.etl", sampled_trace(3));
    save_file(data_file("traces/%s", id), bytes_of("cut"));
    expect_error(id, "load_trace", "{}", ERROR_CODE_IO, "Upload it again");
    save_file(data_file("traces/%s", id), sampled_trace(4));
    upload("a.etl", sampled_trace(3));
    cr_expect_eq(samples_in(id), 3);
}

Test(catalog, bad_uploads_are_refused_and_leave_nothing) {
    struct bytes trace = sampled_trace(3);
    serve((struct store_options){.max_upload = trace.size});
    const char *other_hash = arena_format(test_arena(), "%064d", 0);
    expect_refusal((struct upload_request){"a", 0}, bytes_of(""), ERROR_CODE_BAD_TRACE, "empty");
    expect_refusal((struct upload_request){"a", 4}, bytes_of("text"), ERROR_CODE_BAD_TRACE, "not an ETL");
    expect_refusal((struct upload_request){"a", trace.size, other_hash}, trace, ERROR_CODE_BAD_TRACE, "SHA-256");
    expect_refusal((struct upload_request){"a", trace.size, "abc"}, trace, ERROR_CODE_INVALID_ARGUMENT, "64 hex");
    expect_refusal((struct upload_request){"a", trace.size}, (struct bytes){trace.data, 999},
                   ERROR_CODE_INVALID_ARGUMENT, "Only 999");
    expect_refusal((struct upload_request){"a", trace.size + 1}, bytes_of(""), ERROR_CODE_TOO_LARGE, "--max-upload");
    expect_refusal((struct upload_request){"a", UPLOAD_SIZE_UNKNOWN}, sampled_trace(500), ERROR_CODE_TOO_LARGE,
                   "--max-upload");
    serve((struct store_options){0});
    expect_refusal((struct upload_request){"a", UINT64_C(1) << 60}, bytes_of(""), ERROR_CODE_NO_SPACE, "disk");
    become("reed", ROLE_READER);
    expect_refusal((struct upload_request){"a", trace.size}, trace, ERROR_CODE_FORBIDDEN, "writer");
    expect_answer(NO_TRACE, "list_traces", "{}", "{'traces': []}");
}

Test(catalog, a_private_trace_fails_for_others_as_one_that_is_not_there_in_every_tool) {
    serve((struct store_options){0});
    const char *id = upload_privately("secret.etl", sampled_trace(3));
    ask(id, "annotate_trace", "{'tags': ['hush']}");
    ask(upload("open.etl", sampled_trace(4)), "annotate_trace", "{'baseline': '%s'}", id);
    cr_expect_eq(samples_in(id), 3);
    const char *const names[] = {id, "secret.etl", "tag:hush"};
    ARRAY(const char *) errors = {0};
    for (int is_deleted = 0; is_deleted < 2; is_deleted++) {
        become("bob", ROLE_WRITER);
        size_t seen = 0;
        for (size_t i = 0; i < tool_count() * COUNT_OF(names); i++) {
            const struct tool *tool = tool_at(i / COUNT_OF(names));
            if (!strstr(tool->example, "\"path\"") || strcmp(tool->name, "set_symbol_path") == 0 ||
                strcmp(tool->name, "add_symbol_server") == 0) {
                continue;
            }
            cJSON *args = (cJSON *)strict_json(tool->example);
            cJSON_ReplaceItemInObject(args, "path", cJSON_CreateString(names[i % COUNT_OF(names)]));
            struct error err = {0};
            struct tool_request request = {tool, args, &test_caller};
            cr_expect(!tool_run(test_services(), &request, test_arena(), &(struct tool_answer){0}, &err) &&
                          err.code == ERROR_CODE_NOT_FOUND,
                      "%s: %s", tool->name, err.cause);
            const char *message = arena_string(test_arena(), error_message(&err).chars);
            cr_expect(is_deleted ? strcmp(errors.items[seen++], message) == 0
                                 : ARRAY_PUSH(test_arena(), &errors, message));
        }
        expect_answer(NO_TRACE, "list_traces", "{}", "{'traces': [{'name': 'open.etl', 'baseline': null}]}");
        if (!is_deleted) {
            become("root", ROLE_ADMIN);
            ask(id, "delete_trace", "{}");
        }
    }
    cr_expect_gt(errors.count, 150);
}

Test(catalog, the_same_bytes_from_two_users_stay_each_ones_own) {
    serve((struct store_options){0});
    const char *id = upload_privately("secret name.etl", sampled_trace(3));
    ask(id, "annotate_trace", "{'symptom': 'secret note'}");
    samples_in(id);
    become("bob", ROLE_WRITER);
    upload("bob.etl", sampled_trace(3));
    cr_expect(!strstr(json_text(ask(NO_TRACE, "list_traces", "{}")), "secret"));
    cr_expect(!strstr(json_text(ask(id, "load_trace", "{}")), "secret"));
    become("carol", ROLE_WRITER);
    expect_error(id, "delete_trace", "{}", ERROR_CODE_FORBIDDEN, "uploaded by bob");
    expect_error(id, "annotate_trace", "{'private': true}", ERROR_CODE_FORBIDDEN, "bob");
    become("bob", ROLE_WRITER);
    expect_answer(id, "delete_trace", "{}", "{'deleted': true, 'warnings': []}");
    expect_error(id, "load_trace", "{}", ERROR_CODE_NOT_FOUND, "not found");
    become("alice", ROLE_WRITER);
    cr_expect_eq(samples_in(id), 3);
    ask(id, "annotate_trace", "{'private': false}");
    become("bob", ROLE_READER);
    cr_expect_eq(samples_in(id), 3);
}

Test(catalog, the_teams_notes_outlast_the_first_of_two_copies) {
    serve((struct store_options){0});
    const char *id = upload("first.etl", sampled_trace(3));
    become("bob", ROLE_WRITER);
    upload("second.etl", sampled_trace(3));
    ask(id, "annotate_trace", "{'symptom': 'Slow', 'tags': ['nightly', 'bad'], 'baseline': '%s'}", id);
    become("alice", ROLE_WRITER);
    ask(id, "delete_trace", "{}");
    expect_answer(NO_TRACE, "list_traces", "{}",
                  "{'traces': [{'owner': 'bob', 'symptom': 'Slow', 'tags': ['nightly', 'bad']}]}");
    cr_expect_str_eq(string_at(ask(NO_TRACE, "list_traces", "{}"), "traces.0.baseline"), id);
}

Test(catalog, notes_are_kept_searched_and_cleared) {
    serve((struct store_options){0});
    const char *old = upload("old.etl", sampled_trace(1)), *new = upload("new.etl", sampled_trace(2));
    const char *notes = "'symptom': 'Slow start, 9 s', 'successCriterion': 'b', 'reproductionSteps': 'c\\nd', "
                        "'workloadVersion': 'e', 'powerState': 'f', 'captureProfile': 'g', 'captureMode': 'h', "
                        "'ticket': 'BUG-7%_', 'tags': ['Nightly', 'été'], 'pinned': true";
    ask(new, "annotate_trace", "{%s, 'baseline': 'old.etl'}", notes);
    ask(old, "annotate_trace", "{'tags': ['nightly']}");
    serve((struct store_options){0});
    expect_json(ask(NO_TRACE, "list_traces", "{'search': 'SLOW bug-7'}"),
                arena_format(test_arena(), "{'traces': [{%s, 'baseline': '%s'}]}", notes, old));
    expect_answer(NO_TRACE, "list_traces", "{'search': 'n%'}", "{'traces': []}");
    cr_expect(samples_in("tag:NIGHTLY") == 2 && samples_in("tag:ÉTÉ") == 2);
    expect_answer(new, "annotate_trace", "{'tags': [], 'symptom': '', 'baseline': ''}",
                  "{'tags': [], 'symptom': null, 'baseline': null, 'ticket': 'BUG-7%_', 'pinned': true}");
    cr_expect_eq(samples_in("tag:nightly"), 1);
    expect_answer(NO_TRACE, "list_traces", "{}", "{'traces': [{'name': 'old.etl'}, {'name': 'new.etl'}]}");
    expect_error(old, "annotate_trace", "{'tags': ['a\\nb']}", ERROR_CODE_INVALID_ARGUMENT, "one line");
    expect_error(old, "annotate_trace", arena_format(test_arena(), "{'symptom': '%5000d'}", 1),
                 ERROR_CODE_INVALID_ARGUMENT, "4096 bytes");
    expect_error(old, "annotate_trace", "{'baseline': 'absent.etl'}", ERROR_CODE_NOT_FOUND, "absent.etl");
}

Test(catalog, a_token_is_stored_hashed_and_ends_when_revoked_or_expired) {
    struct store *store = serve((struct store_options){0});
    struct token_secret token, old;
    struct caller caller = {0};
    struct error err = {0};
    cr_expect(!tokens_are_required(store));
    cr_assert(token_add(store, "alice", ROLE_READER, 0, &token, &err) &&
              token_add(store, "old", ROLE_ADMIN, system_unix_us() - 1, &old, &err));
    cr_expect(token_verify(store, token.chars, &caller, &err) && caller.role == ROLE_READER && !caller.reads_any_file);
    cr_expect(!token_verify(store, old.chars, &caller, &err) && strstr(err.cause, "expired"));
    for (size_t i = 0; token.chars[i]; i++) {
        struct token_secret changed = token, cut = token;
        changed.chars[i] ^= 1;
        cut.chars[i] = '\0';
        cr_expect(!token_verify(store, changed.chars, &caller, &(struct error){0}));
        cr_expect(!token_verify(store, cut.chars, &caller, &(struct error){0}));
    }
    cr_expect(!token_add(store, "oidc:alice", ROLE_ADMIN, 0, &old, &(struct error){0}));
    cr_expect(token_revoke(store, "alice", &(unsigned){0}, &(struct error){0}));
    cr_expect(!token_verify(store, token.chars, &caller, &(struct error){0}) && tokens_are_required(store));
    serve((struct store_options){0});
    struct bytes stored = read_file(data_file("catalog.sqlite"));
    cr_expect(holds(stored, "alice") && !holds(stored, strrchr(token.chars, '_') + 1));
}

static bool upload_with_ticket(const char *secret, struct bytes content) {
    struct error err = {0};
    struct upload *sending = upload_begin_with_ticket(
        test_services()->store, secret, &(struct upload_request){"x.etl", content.size}, &(struct caller){0}, &err);
    bool ok = sending && upload_write(sending, content.data, content.size, &err) &&
              upload_finish(sending, &(struct upload_result){0}, &err);
    upload_close(sending);
    return ok;
}

static const char *ticket_in(const cJSON *answer) {
    return arena_format(test_arena(), "%.64s", string_at(answer, "url") + strlen("http://box.test/upload/"));
}

Test(catalog, an_upload_url_works_once_and_ends_with_its_time_or_its_token) {
    struct store *store = serve((struct store_options){0});
    struct token_secret token;
    struct error err = {0};
    cr_assert(token_add(store, "alice", ROLE_WRITER, 0, &token, &err) &&
              token_verify(store, token.chars, &test_caller, &err));
    const cJSON *answer = ask(NO_TRACE, "create_upload_url", "{'name': 'C:/my traces/a.etl', 'private': true}");
    cr_expect(strstr(string_at(answer, "curl"), "-T \"C:/my traces/a.etl\" \"http://box.test/upload/"));
    cr_expect(!upload_with_ticket(ticket_in(answer), bytes_of("no trace")));
    cr_expect(upload_with_ticket(ticket_in(answer), sampled_trace(1)));
    cr_expect(!upload_with_ticket(ticket_in(answer), sampled_trace(2)));
    expect_answer(NO_TRACE, "list_traces", "{}", "{'traces': [{'name': 'a.etl', 'owner': 'alice', 'private': true}]}");

    struct upload_ticket expired;
    cr_assert(upload_ticket_create(store, &test_caller, &(struct upload_request){0}, 0, &expired, &err));
    cr_expect(!upload_with_ticket(expired.secret, sampled_trace(2)));
    answer = ask(NO_TRACE, "create_upload_url", "{'name': '$(date).etl'}");
    cr_expect(strstr(string_at(answer, "curl"), "-T \"FILE\""), "a name never becomes a command");
    cr_assert(token_revoke(store, "alice", &(unsigned){0}, &err));
    cr_expect(!upload_with_ticket(ticket_in(answer), sampled_trace(2)));
}

Test(catalog, a_resumable_upload_outlasts_a_restart_and_expires_when_idle) {
    struct store *store = serve((struct store_options){0});
    struct bytes trace = sampled_trace(100);
    struct upload_request request = {"r.etl", trace.size};
    struct resumable_status status, idle;
    struct error err = {0};
    cr_assert(resumable_create(store, &test_caller, &request, &status, &err) &&
              resumable_create(store, &test_caller, &request, &idle, &err));
    const char *id = arena_string(test_arena(), status.id);
    for (size_t at = 0; at < trace.size; at += 5000) {
        cr_expect(!resumable_continue(store, &test_caller, id, at + 1, &(struct error){0}));
        struct upload *sending = resumable_continue(store, &test_caller, id, at, &err);
        cr_assert(sending && upload_write(sending, trace.data + at, MIN(5000, trace.size - at), &err), "%s", err.cause);
        upload_close(sending);
        expect_answer(NO_TRACE, "list_traces", "{}", "{'traces': []}");
        store = serve((struct store_options){0});
    }
    cr_assert(resumable_get_status(store, &test_caller, id, &status, &err) && status.is_finished);
    cr_expect_str_eq(status.result.trace_id, upload("r.etl", trace));

    struct caller bob = {"bob", .role = ROLE_ADMIN};
    cr_expect(!resumable_get_status(store, &bob, idle.id, &status, &(struct error){0}));
    cr_expect(resumable_get_status(store, &test_caller, idle.id, &status, &err));
    housekeeping_run(store, system_unix_us() + 25 * US_PER_HOUR);
    cr_expect(!resumable_get_status(store, &test_caller, idle.id, &status, &err));
}

Test(catalog, stored_bytes_and_requests_are_limited_for_each_user) {
    struct bytes trace = sampled_trace(3);
    struct store *store = serve((struct store_options){.user_quota = 2 * trace.size, .requests_per_minute = 2});
    const char *first = upload("1", sampled_trace(1));
    upload("2", sampled_trace(2));
    expect_refusal((struct upload_request){"3", trace.size}, trace, ERROR_CODE_TOO_LARGE, "quota");
    ask(first, "delete_trace", "{}");
    struct error err = {0};
    struct upload *racing = upload_begin(store, &test_caller, &(struct upload_request){"3", trace.size}, &err);
    upload("4", sampled_trace(4));
    cr_assert(racing && upload_write(racing, trace.data, trace.size, &err));
    cr_expect(!upload_finish(racing, &(struct upload_result){0}, &err) && err.code == ERROR_CODE_TOO_LARGE);
    upload_close(racing);

    unsigned wait = 0;
    err = (struct error){0};
    for (int i = 0; i < 3; i++) {
        cr_expect_eq(store_admit_request(store, &test_caller, &wait, &err), i < 2);
    }
    cr_expect(err.code == ERROR_CODE_RATE_LIMITED && wait >= 1 && wait <= 30);
    become("bob", ROLE_WRITER);
    cr_expect(store_admit_request(store, &test_caller, &wait, &(struct error){0}));
    upload("3", trace);
}

Test(catalog, the_audit_log_says_who_did_what_and_holds_no_secret) {
    struct store *store = serve((struct store_options){0});
    struct token_secret token;
    cr_assert(token_add(store, "alice", ROLE_WRITER, 0, &token, &(struct error){0}));
    const char *id = upload("a\n{\"forged\": 1}.etl", sampled_trace(1));
    const char *ticket = ticket_in(ask(NO_TRACE, "create_upload_url", "{}"));
    become("bob", ROLE_ADMIN);
    samples_in(id);
    ask(id, "delete_trace", "{}");
    struct bytes log = read_file(data_file("audit/%.7s.jsonl", timestamp_text(system_unix_us()).chars));
    cr_expect(!holds(log, strrchr(token.chars, '_') + 1) && !holds(log, ticket));
    char *array = (char *)arena_format(test_arena(), "[%.*s]", (int)log.size - 1, log.data);
    for (char *end = strchr(array, '\n'); end; end = strchr(end, '\n')) {
        *end = ',';
    }
    const cJSON *lines = strict_json(array);
    cr_expect(find_row(lines, "{'action': 'token_add', 'name': 'alice'}"));
    cr_expect(find_row(lines, "{'action': 'upload', 'user': 'alice', 'trace': '%s'}", id));
    cr_expect(find_row(lines, "{'action': 'read', 'user': 'bob', 'trace': '%s'}", id));
    cr_expect(find_row(lines, "{'action': 'call', 'user': 'bob', 'tool': 'cpu_top_functions', 'trace': '%s'}", id));
    cr_expect(find_row(lines, "{'action': 'delete', 'user': 'bob', 'trace': '%s'}", id));
}

Test(catalog, a_newer_or_damaged_catalog_is_refused_and_left_alone) {
    const char *id = upload("a.etl", sampled_trace(1));
    restart_store((struct store_options){0});
    sqlite3 *db;
    cr_assert(sqlite3_open(data_file("catalog.sqlite"), &db) == SQLITE_OK &&
              sqlite3_exec(db, "PRAGMA user_version = 999", NULL, NULL, NULL) == SQLITE_OK);
    sqlite3_close(db);
    struct store_options options = {.data_dir = scratch_file("data"), .is_server = true};
    struct error err = {0};
    cr_expect(!store_open(&options, &err) && strstr(err.cause, "format 999"), "%s", err.cause);
    save_file(data_file("catalog.sqlite"), sampled_trace(1));
    err = (struct error){0};
    cr_expect(!store_open(&options, &err) && strstr(err.next_step, "backup"), "%s", err.cause);
    cr_expect(tokens_are_required(test_services()->store), "a catalog that cannot be read opens nothing");
    cr_expect(path_exists(data_file("traces/%s", id)));
}
