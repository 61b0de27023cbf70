// Many users at once upload, load, cancel, unload, annotate and delete the same few traces.
#include <criterion/criterion.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/platform/system.h"
#include "store/housekeeper.h"
#include "store/loaded_trace.h"
#include "support/test_store.h"

enum { TRACES = 4, USERS = 6, STEPS = 120 };

static struct bytes contents[TRACES];
static const char *ids[TRACES];
static atomic_uint answers;

struct user {
    pthread_t thread;
    struct caller caller;
    uint64_t seed;
    struct error unexpected;
};

static bool always(UNUSED void *context) {
    return true;
}

static void send_trace(struct store *store, struct user *user, struct bytes content, struct error *err) {
    struct upload *sending = upload_begin(store, &user->caller, &(struct upload_request){"t", content.size}, err);
    (void)(sending && upload_write(sending, content.data, content.size, err) &&
           upload_finish(sending, &(struct upload_result){0}, err));
    upload_close(sending);
}

static void load(struct store *store, struct user *user, size_t trace, struct error *err) {
    bool cancels = !random_below(&user->seed, 4);
    struct load_wait wait = {cancels ? &(struct progress){.is_cancelled = always} : NULL};
    struct loaded_trace *loaded = store_load_trace(store, &user->caller, ids[trace], &wait, err);
    if (loaded && loaded->trace->samples.count != trace + 1) {
        error_set(err, ERROR_CODE_INTERNAL, "The wrong trace was loaded.");
    }
    answers += loaded != NULL;
    err->code = cancels && err->code == ERROR_CODE_CANCELLED ? ERROR_CODE_NONE : err->code;
    loaded_trace_release(loaded);
}

static void *act(void *context) {
    struct user *user = context;
    struct store *store = test_services()->store;
    for (int step = 0; step < STEPS && !user->unexpected.code; step++) {
        size_t trace = random_below(&user->seed, TRACES);
        uint64_t action = random_below(&user->seed, 12);
        struct arena arena = {0};
        struct error err = {0};
        if (action < 2) {
            send_trace(store, user, contents[trace], &err);
        } else if (action == 2) {
            (void)!store_delete_trace(store, &user->caller, ids[trace], &(bool){0}, &err);
        } else if (action == 3) {
            (void)!store_unload_trace(store, &user->caller, ids[trace], &(bool){0}, &err);
        } else if (action == 4) {
            (void)!store_list_traces(store, &user->caller, NULL, &arena, &(struct trace_listing){0}, &err);
        } else if (action == 5) {
            housekeeping_run(store, system_unix_us());
        } else {
            load(store, user, trace, &err);
        }
        if (err.code != ERROR_CODE_NONE && (err.code != ERROR_CODE_NOT_FOUND || action < 2)) {
            user->unexpected = err;
        }
        arena_deinit(&arena);
    }
    return NULL;
}

Test(churn, no_answer_is_wrong_and_nothing_is_left) {
    restart_store((struct store_options){.is_server = true, .cache_size = 2});
    for (unsigned i = 0; i < TRACES; i++) {
        contents[i] = i % 2 ? pack("zip", NULL, {"a.etl", sampled_trace(i + 1)}) : sampled_trace(i + 1);
        ids[i] = upload("t", contents[i]);
    }
    struct user users[USERS];
    for (unsigned i = 0; i < USERS; i++) {
        users[i] = (struct user){.caller = {.name = {(char)('a' + i)}, .role = ROLE_ADMIN}, .seed = i};
        cr_assert(pthread_create(&users[i].thread, NULL, act, &users[i]) == 0);
    }
    for (unsigned i = 0; i < USERS; i++) {
        pthread_join(users[i].thread, NULL);
        cr_expect(!users[i].unexpected.code, "%s", users[i].unexpected.cause);
    }
    cr_expect_gt(answers, STEPS / 2);
    for (unsigned i = 0; i < TRACES; i++) {
        cr_expect_eq(samples_in(upload("t", contents[i])), i + 1);
        ask(ids[i], "delete_trace", "{}");
    }
    restart_store((struct store_options){.is_server = true});
    cr_expect_eq(
        count_files(data_file("traces")) + count_files(data_file("derived")) + count_files(data_file("incoming")), 0);
}
