#include <criterion/criterion.h>

#include "base/platform/system.h"
#include "store/export.h"
#include "store/housekeeper.h"
#include "support/test_store.h"

static void pass_days(int days) {
    housekeeping_run(test_services()->store, system_unix_us() + days * US_PER_DAY);
}

static const char *names_left(void) {
    struct text names = {.arena = test_arena()};
    const cJSON *traces = json_at(ask(NO_TRACE, "list_traces", "{}"), "traces");
    for (char name[2] = "a"; name[0] <= 'z'; name[0]++) {
        text_add(&names, row_named(traces, "name", name) ? name : "");
    }
    return text_chars(&names);
}

static void upload_the_spared(void) {
    ask(upload("p", sampled_trace(1)), "annotate_trace", "{'pinned': true}");
    ask("p", "annotate_trace", "{'baseline': '%s'}", upload("b", sampled_trace(2)));
    ask(upload("h", sampled_trace(3)), "create_handoff", "{'observation': 'x', 'calls': [{'tool': 'list_processes'}]}");
}

Test(retention, by_age_spares_pinned_baseline_and_cited_traces) {
    restart_store((struct store_options){.is_server = true, .retention_days = 7});
    upload_the_spared();
    upload("x", sampled_trace(4));
    pass_days(6);
    cr_expect_str_eq(names_left(), "bhpx");
    pass_days(8);
    cr_expect_str_eq(names_left(), "bhp");
    ask("p", "annotate_trace", "{'pinned': false}");
    pass_days(8);
    cr_expect_str_eq(names_left(), "h");
    cr_expect_eq(count_files(data_file("traces")), 1);
}

Test(retention, by_size_takes_the_least_recently_used) {
    uint64_t size = sampled_trace(1).size;
    restart_store((struct store_options){.is_server = true, .retention_size = 5 * size});
    upload_the_spared();
    upload("x", sampled_trace(4));
    upload("y", sampled_trace(5));
    samples_in("x");
    upload("z", sampled_trace(6));
    cr_expect_str_eq(names_left(), "bhpxz");

    struct error err = {0};
    struct bytes large = sampled_trace(2000);
    cr_expect(!try_upload(test_services()->store, (struct upload_request){"l", large.size}, large, &err));
    cr_expect(strstr(err.next_step, "--retention-size"));
}

Test(retention, indexes_count_and_go_before_any_upload) {
    struct bytes trace = sampled_trace(500);
    const char *id = upload("a", trace);
    upload("b", sampled_trace(501));
    const char *index = data_file("derived/%s/index", id);
    for (int has_room = 1; has_room >= 0; has_room--) {
        restart_store(
            (struct store_options){.is_server = true, .retention_size = (has_room ? 9 : 2) * trace.size + 5000});
        samples_in(id);
        restart_store((struct store_options){0});
        cr_expect_eq(path_exists(index), has_room);
        cr_expect_str_eq(names_left(), "ab");
    }
}

Test(retention, with_no_limits_only_idle_indexes_go) {
    restart_store((struct store_options){.is_server = true});
    samples_in(upload("a", sampled_trace(1)));
    restart_store((struct store_options){.is_server = true});
    pass_days(29);
    cr_expect_eq(count_files(data_file("derived")), 1);
    pass_days(3000);
    cr_expect_eq(count_files(data_file("derived")), 0);
    cr_expect_str_eq(names_left(), "a");
}

static const char *export_from(const char *trace) {
    struct store *store = test_services()->store;
    struct error err = {0};
    struct export_info info = {0};
    struct loaded_trace *loaded = store_load_trace(store, &test_caller, trace, NULL, &err);
    struct export *export = export_begin(store, &test_caller, loaded, "../x.csv", "text/csv", test_arena(), &err);
    cr_assert(export && export_write(export, "a,b", 3, &err) && export_finish(export, &info, &err), "%s", err.cause);
    export_close(export);
    loaded_trace_release(loaded);
    return info.id;
}

static bool can_download(const char *id, const char *user) {
    struct file *file = export_open(test_services()->store, &(struct caller){.role = ROLE_READER, .name = {user[0]}},
                                    id, test_arena(), &(struct export_info){0}, &(struct error){0});
    file_close(file);
    return file != NULL;
}

Test(retention, all_that_was_derived_goes_with_a_trace) {
    restart_store((struct store_options){.is_server = true});
    become("a", ROLE_WRITER);
    const char *id = upload("a.zip", pack("zip", NULL, {"a.etl", sampled_trace(1)}, {"a.pdb", bytes_of("symbols")}));
    const char *export = export_from(id);
    cr_expect(can_download(export, "a") && !can_download(export, "b"));
    pass_days(2);
    cr_expect(!can_download(export, "a"));
    export = export_from(id);
    restart_store((struct store_options){.is_server = true});
    cr_assert(path_exists(data_file("derived/%s/index", id)) && samples_in(id));
    ask(id, "delete_trace", "{}");
    cr_expect(!can_download(export, "a") && !store_get_metrics(test_services()->store).loaded_traces);
    cr_expect_eq(
        count_files(data_file("derived")) + count_files(data_file("exports")) + count_files(data_file("traces")), 0);
}
