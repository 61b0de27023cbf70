// Fails each write, sync, rename and removal in turn, and kills the process at each. Afterwards whatever was
// acknowledged holds, whatever is listed is whole, and nothing is left over.
#include <criterion/criterion.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"
#include "disk_faults/failing_disk.h"
#include "store/loaded_trace.h"
#include "store/state.h"
#include "support/test_store.h"
#include "trace/index.h"

static struct bytes kept, subject;

static struct store *open_store(bool is_server) {
    struct error err = {0};
    struct store_options options = {
        .data_dir = scratch_file("data"), .workers = 1, .is_server = is_server, .skips_index_writing = true};
    struct store *store = store_open(&options, &err);
    cr_assert(store, "%s", err.cause);
    return store;
}

static bool send(struct store *store, const char *name, struct bytes content, struct error *err) {
    return try_upload(store, (struct upload_request){name, content.size}, content, err) != NULL;
}

static bool do_upload(struct store *store, struct error *err) {
    return send(store, "subject", subject, err);
}

static bool do_resumable_upload(struct store *store, struct error *err) {
    struct resumable_status status;
    struct upload *sending =
        resumable_create(store, &test_caller, &(struct upload_request){"subject", subject.size}, &status, err)
            ? resumable_continue(store, &test_caller, status.id, 0, err)
            : NULL;
    bool ok = sending && upload_write(sending, subject.data, subject.size, err) &&
              upload_finish(sending, &status.result, err);
    upload_close(sending);
    return ok;
}

static bool do_delete(struct store *store, struct error *err) {
    return store_delete_trace(store, &test_caller, "subject", &(bool){0}, err);
}

// Returns whether the subject is listed.
static bool check_whole(struct store *store) {
    struct trace_listing listing;
    struct error err = {0};
    cr_assert(store_list_traces(store, &test_caller, NULL, test_arena(), &listing, &err), "%s", err.cause);
    size_t subjects = 0;
    for (size_t i = 0; i < listing.count; i++) {
        bool is_subject = strcmp(listing.items[i].name, "subject") == 0;
        struct bytes expected = is_subject ? subject : kept;
        struct bytes stored = read_file(data_file("traces/%s", listing.items[i].reference));
        cr_assert(stored.size == expected.size && memcmp(stored.data, expected.data, stored.size) == 0);
        subjects += is_subject;
    }
    cr_assert_eq(listing.count, subjects + 1, "the other trace stays");
    return subjects;
}

typedef bool operation(struct store *store, struct error *err);

enum outcome { UNDISTURBED, ACKNOWLEDGED, REFUSED };

static enum outcome run_with_fault(operation *run, unsigned at, enum disk_fault fault) {
    struct store *store = open_store(false);
    struct error err = {0};
    disk_fail_at(at, fault);
    bool ok = run(store, &err);
    bool has_come = disk_fail_at(0, fault);
    if (fault != FAULT_KILLED) {
        cr_assert(ok || (has_come && err.code && err.next_step[0]), "call %u: %s", at, err.cause);
        check_whole(store);
    }
    store_close(store);
    return !has_come && ok ? UNDISTURBED : ok ? ACKNOWLEDGED : REFUSED;
}

static enum outcome run_until_killed(operation *run, unsigned at) {
    pid_t child = fork();
    if (child == 0) {
        _exit(run_with_fault(run, at, FAULT_KILLED));
    }
    int status;
    cr_assert(waitpid(child, &status, 0) == child);
    cr_assert(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL), "status %d at call %u", status, at);
    return status == 0 ? UNDISTURBED : REFUSED;
}

static void prepare(void) {
    log_set_level(LOG_LEVEL_OFF);
    kept = sampled_trace(1);
    subject = sampled_trace(2);
    struct store *store = open_store(false);
    cr_assert(send(store, "kept", kept, &(struct error){0}));
    store_close(store);
}

static void fail_each_call(operation *run, enum disk_fault fault) {
    bool is_delete = run == do_delete;
    unsigned refused = 0;
    struct store *store = open_store(true);
    for (unsigned at = 1;; at++) {
        struct error err = {0};
        if (check_whole(store) != is_delete) {
            cr_assert((is_delete ? do_upload : do_delete)(store, &err), "%s", err.cause);
        }
        struct trace_entry entry;
        if (is_delete && store_find_trace(store, &test_caller, "subject", test_arena(), &entry, &err)) {
            save_file(data_file("derived/%s/index", entry.reference), kept);
        }
        store_close(store);
        enum outcome outcome = fault == FAULT_KILLED ? run_until_killed(run, at) : run_with_fault(run, at, fault);
        store = open_store(true);
        bool is_listed = check_whole(store);
        cr_assert(outcome == REFUSED || is_listed != is_delete, "call %u: what was acknowledged does not hold", at);
        cr_assert_eq(count_files(data_file("traces")), 1U + is_listed, "call %u", at);
        cr_assert(is_listed || !count_files(data_file("derived")), "call %u", at);
        cr_assert(run == do_resumable_upload || !count_files(data_file("incoming")), "call %u", at);
        refused += outcome == REFUSED;
        if (outcome == UNDISTURBED) {
            break;
        }
    }
    store_close(store);
    cr_expect_geq(refused, 10);
}

TestSuite(store_faults, .init = prepare);

Test(store_faults, upload) {
    for (enum disk_fault fault = FAULT_ONCE; fault <= FAULT_KILLED; fault++) {
        fail_each_call(do_upload, fault);
    }
}

Test(store_faults, resumable_upload) {
    fail_each_call(do_resumable_upload, FAULT_ONCE);
}

Test(store_faults, delete) {
    for (enum disk_fault fault = FAULT_ONCE; fault <= FAULT_KILLED; fault++) {
        fail_each_call(do_delete, fault);
    }
}

// What a power cut keeps is decided by this order.
Test(store_faults, the_bytes_and_their_name_are_synced_before_the_row_that_lists_them) {
    struct store *store = open_store(false);
    disk_fail_at(0, FAULT_ONCE);
    cr_assert(do_upload(store, &(struct error){0}));
    const char *calls = disk_calls(), *renamed = strstr(calls, "rs");
    cr_expect(strstr(calls, "ws") && renamed && strstr(calls, "ws") < renamed && !strchr(renamed, 'w'), "%s", calls);
    cr_expect(renamed && strstr(renamed, "WS") && !strchr(strrchr(calls, 'S'), 'W'), "%s", calls);
    store_close(store);
}

static bool do_first_upload(struct store *store, struct error *err) {
    return send(store, "kept", kept, err);
}

Test(store_faults, a_kill_while_the_catalog_is_made_leaves_a_folder_that_opens) {
    enum outcome outcome = REFUSED;
    for (unsigned at = 1; outcome != UNDISTURBED; at += 3) {
        path_remove(scratch_file("data"), &(struct error){0});
        outcome = run_until_killed(do_first_upload, at);
        struct store *store = open_store(true);
        cr_assert(do_first_upload(store, &(struct error){0}), "call %u", at);
        check_whole(store);
        store_close(store);
    }
}

static struct trace *indexed;

static bool do_index(UNUSED struct store *store, struct error *err) {
    return trace_index_write(indexed, scratch_file("index"), "key", NULL, err);
}

Test(store_faults, an_index_appears_whole_or_not_at_all) {
    struct error err = {0};
    indexed = trace_load_path(save_file(scratch_file("a.etl"), subject), 1, &err);
    cr_assert(indexed && do_index(NULL, &err));
    struct bytes whole = read_file(scratch_file("index"));
    enum outcome outcome = REFUSED;
    for (unsigned at = 1; outcome != UNDISTURBED; at++) {
        path_remove(scratch_file("index"), &err);
        outcome = at % 2 ? run_until_killed(do_index, at) : run_with_fault(do_index, at, FAULT_FULL);
        if (outcome != REFUSED || path_exists(scratch_file("index"))) {
            struct bytes written = read_file(scratch_file("index"));
            cr_assert(written.size == whole.size && memcmp(written.data, whole.data, whole.size) == 0, "call %u", at);
        }
    }
    trace_destroy(indexed);
}

Test(store_faults, a_full_disk_refuses_before_the_bytes_come_and_still_answers) {
    struct store *store = open_store(true);
    struct error err = {0};
    cr_assert(send(store, "a.zip", pack("zip", NULL, {"a.etl", subject}), &err));
    disk_report_free(DISK_RESERVE + subject.size / 2);
    cr_expect(!upload_begin(store, &test_caller, &(struct upload_request){"subject", subject.size}, &err));
    cr_expect_eq(err.code, ERROR_CODE_NO_SPACE);
    err = (struct error){0};
    cr_expect(!store_load_trace(store, &test_caller, "a.zip", NULL, &err) && err.code == ERROR_CODE_NO_SPACE);
    struct loaded_trace *loaded = store_load_trace(store, &test_caller, "kept", NULL, &(struct error){0});
    cr_expect(loaded && loaded->trace->samples.count == 1);
    loaded_trace_release(loaded);
    cr_expect(store_delete_trace(store, &test_caller, "a.zip", &(bool){0}, &(struct error){0}));
    store_close(store);
}

Test(store_faults, any_allocation_of_an_upload_a_load_or_a_delete_may_fail) {
    subject = pack("zip", NULL, {"a.etl", subject}, {"a.pdb", bytes_of("symbols")});
    struct store *store = open_store(true);
    for (uint64_t at = 1, left = 0; !left; at++) {
        struct error err = {0};
        struct upload_result result;
        memory_fail_at(at);
        struct upload *sending =
            upload_begin(store, &test_caller, &(struct upload_request){"subject", subject.size}, &err);
        bool ok =
            sending && upload_write(sending, subject.data, subject.size, &err) && upload_finish(sending, &result, &err);
        upload_close(sending);
        struct loaded_trace *loaded = ok ? store_load_trace(store, &test_caller, "subject", NULL, &err) : NULL;
        size_t samples = loaded ? loaded->trace->samples.count : 0;
        loaded_trace_release(loaded);
        ok = loaded && do_delete(store, &err);
        left = memory_fail_at(0);
        cr_assert(ok ? samples == 2 : err.code == ERROR_CODE_OUT_OF_MEMORY, "allocation %u: %s", (unsigned)at,
                  err.cause);
        cr_assert(!check_whole(store) || (!ok && do_delete(store, &(struct error){0})));
    }
    store_close(store);
}
