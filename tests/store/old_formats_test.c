// Each folder in fixtures/ is a data folder as one released format wrote it, around generated traces. Every later
// version must open them all, so none is ever rewritten: a new format adds its own.
#include <criterion/criterion.h>

#include "store/catalog.h"
#include "store/tokens.h"
#include "support/test_store.h"
#include "tools/handoff.h"

static void copy_folder(const char *from, const char *to) {
    struct folder_listing listing;
    cr_assert(folder_list(test_arena(), from, &listing, &(struct error){0}), "%s", from);
    for (size_t i = 0; i < listing.count; i++) {
        const char *source = arena_format(test_arena(), "%s/%s", from, listing.items[i].name);
        const char *target = arena_format(test_arena(), "%s/%s", to, listing.items[i].name);
        if (listing.items[i].is_folder) {
            copy_folder(source, target);
        } else {
            save_file(target, read_file(source));
        }
    }
}

Test(old_formats, every_format_has_a_fixture) {
    size_t formats = 0;
    while (catalog_migrations[formats]) {
        formats++;
    }
    cr_expect_eq(count_files(project_file("tests/store/fixtures")), formats);
}

Test(old_formats, format_1_opens_with_its_traces_tokens_notes_and_handoff) {
    static const char token[] = "etwl_191c1c0bcb24_64fca1a4316e5e54315865d52f13b7cf027eacb5f75ff464";
    static const char revoked[] = "etwl_1ce2b4c5b19c_cd70b7b068772e99ef205cae731111b034aa5ddd44d4edd5";
    static const char handoff[] = "640d1cb364dc018871f4d09028fa4754";
    copy_folder(project_file("tests/store/fixtures/format-1"), scratch_file("data"));
    struct store *store = restart_store((struct store_options){.is_server = true});

    struct error err = {0};
    cr_expect(!token_verify(store, revoked, &test_caller, &err) && strstr(err.cause, "revoked"));
    cr_assert(token_verify(store, token, &test_caller, &(struct error){0}) && test_caller.role == ROLE_WRITER);
    cr_expect(samples_in("tag:nightly") == 3 && samples_in("9f22c3af258f31c8c7921cb6ddcb38a9") == 5);
    expect_answer(NO_TRACE, "list_traces", "{'search': 'three'}",
                  "{'traces': [{'traceId': '34d9bfc5d277a9e6c5cbd1b7e7fb1dcc', 'owner': 'alice', 'pinned': true,"
                  " 'symptom': 'Slow start', 'baseline': '9f22c3af258f31c8c7921cb6ddcb38a9'}]}");
    expect_json(ask(NO_TRACE, "verify_handoff", "{'handoffId': '%s'}", handoff), "{'reproduced': true}");
    cr_expect(strstr(handoff_render(store, &test_caller, handoff, true, test_arena(), &(struct error){0}), "app!work"));

    become("bob", ROLE_WRITER);
    upload("new.etl", sampled_trace(7));
    expect_answer(NO_TRACE, "list_traces", "{}", "{'traces': [{'name': 'new.etl'}, {'name': 'three.etl'}]}");
}
