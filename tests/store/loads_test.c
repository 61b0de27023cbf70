// The cache, the queue of loads, the index and the memory limit.
#include <criterion/criterion.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/platform/system.h"
#include "base/worker_pool.h"
#include "store/loaded_trace.h"
#include "support/test_store.h"

TestSuite(loads, .timeout = 240);

#define WAIT_UNTIL(condition) \
    while (!(condition)) {    \
        system_sleep_ms(1);   \
    }

static struct store_metrics metrics(void) {
    return store_get_metrics(test_services()->store);
}

static const char *only_index(void) {
    struct folder_listing folders;
    cr_assert(folder_list(test_arena(), data_file("derived"), &folders, &(struct error){0}) && folders.count == 1);
    return data_file("derived/%s/index", folders.items[0].name);
}

// A load that finds an unusable index logs so before it reads the trace, which lets a test hold it there.
static atomic_int held_loads, abandoned_loads;
static atomic_bool is_gate_open;

static void hold_at_gate(UNUSED enum log_level level, const char *line) {
    abandoned_loads += strstr(line, "trace not loaded") != NULL;
    if (strstr(line, "will be rebuilt")) {
        held_loads++;
        WAIT_UNTIL(is_gate_open)
    }
}

static void close_gate(void) {
    log_set_level(LOG_LEVEL_INFO);
    log_set_sink(hold_at_gate);
}

static const char *slow_upload(unsigned samples) {
    const char *id = upload("slow.etl", sampled_trace(samples));
    save_file(data_file("derived/%s/index", id), bytes_of("unusable"));
    return id;
}

struct asker {
    const char *name;
    pthread_t thread;
    atomic_bool has_cancelled, has_joined, is_done;
    size_t samples;
    struct error err;
};

static bool has_cancelled(void *context) {
    struct asker *asker = context;
    asker->has_joined = true;
    return asker->has_cancelled;
}

static void load_for(void *context) {
    struct asker *asker = context;
    struct progress progress = {.is_cancelled = has_cancelled, .context = asker};
    struct loaded_trace *loaded = store_load_trace(test_services()->store, &test_caller, asker->name,
                                                   &(struct load_wait){&progress}, &asker->err);
    asker->samples = loaded ? loaded->trace->samples.count : 0;
    loaded_trace_release(loaded);
    asker->is_done = true;
}

static void *run_asker(void *asker) {
    load_for(asker);
    return NULL;
}

static void start_asking(struct asker *asker, const char *name) {
    *asker = (struct asker){name};
    cr_assert(pthread_create(&asker->thread, NULL, run_asker, asker) == 0);
    WAIT_UNTIL(asker->has_joined)
}

static enum error_code outcome_of(struct asker *asker) {
    pthread_join(asker->thread, NULL);
    return asker->err.code;
}

Test(loads, the_least_recently_used_trace_leaves_the_cache) {
    restart_store((struct store_options){.cache_size = 2, .skips_index_writing = true});
    const char *a = upload("a", sampled_trace(1)), *b = upload("b", sampled_trace(2)),
               *c = upload("c", sampled_trace(3));
    struct loaded_trace *held = store_load_trace(test_services()->store, &test_caller, b, NULL, &(struct error){0});
    samples_in(a);
    samples_in(c);
    samples_in(a);
    cr_expect_eq(metrics().loads, 3);
    cr_expect_eq(held->trace->samples.count, 2, "whoever holds a trace keeps it");
    loaded_trace_release(held);
    samples_in(b);
    expect_answer(NO_TRACE, "list_traces", "{}",
                  "{'traces': [{'name': 'b', 'loaded': true}, {'name': 'a', 'loaded': true}, {'loaded': false}]}");
    ask(a, "unload_trace", "{}");
    cr_expect_eq(metrics().loaded_traces, 1);
}

Test(loads, a_file_that_changed_is_loaded_anew_and_its_old_index_goes) {
    const char *path = scratch_file("a.etl");
    for (unsigned samples = 1; samples <= 4; samples++) {
        if (samples % 2) {
            restart_store((struct store_options){0});
        }
        system_sleep_ms(15); // the size stays the same, and file times are coarse
        cr_expect_eq(samples_in(save_file(path, sampled_trace(samples))), samples);
        cr_expect_eq(metrics().loaded_traces, 1);
    }
    restart_store((struct store_options){0});
    cr_expect(path_exists(only_index()));
    cr_expect_eq(samples_in(path), 4);
}

Test(loads, callers_share_a_load_which_outlasts_one_who_cancels) {
    close_gate();
    const char *id = slow_upload(7);
    struct asker askers[3];
    for (size_t i = 0; i < COUNT_OF(askers); i++) {
        start_asking(&askers[i], id);
    }
    askers[0].has_cancelled = true;
    cr_expect_eq(outcome_of(&askers[0]), ERROR_CODE_CANCELLED);
    is_gate_open = true;
    cr_expect(!outcome_of(&askers[1]) && !outcome_of(&askers[2]) && askers[1].samples == 7 && askers[2].samples == 7);
    cr_expect_eq(held_loads, 1);
}

Test(loads, a_load_stops_when_all_have_cancelled) {
    close_gate();
    const char *id = slow_upload(7);
    struct asker first, second;
    start_asking(&first, id);
    start_asking(&second, id);
    WAIT_UNTIL(held_loads)
    first.has_cancelled = second.has_cancelled = true;
    cr_expect(outcome_of(&first) == ERROR_CODE_CANCELLED && outcome_of(&second) == ERROR_CODE_CANCELLED);
    is_gate_open = true;
    WAIT_UNTIL(!metrics().running_loads)
    cr_expect(abandoned_loads == 1 && !metrics().loads);
    cr_expect_eq(samples_in(id), 7);
}

Test(loads, a_wait_that_times_out_leaves_the_load_running) {
    close_gate();
    const char *id = slow_upload(7);
    struct error err = {0};
    struct load_wait wait = {.deadline_ns = system_monotonic_ns() + 5000000};
    cr_expect(!store_load_trace(test_services()->store, &test_caller, id, &wait, &err));
    cr_expect_eq(err.code, ERROR_CODE_TIMED_OUT);
    is_gate_open = true;
    cr_expect_eq(samples_in(id), 7);
    cr_expect_eq(held_loads, 1);
}

Test(loads, waiting_for_loads_takes_no_worker) {
    close_gate();
    struct asker loaded = {upload("ready.etl", sampled_trace(1))};
    samples_in(loaded.name);
    struct asker waiting[5] = {0};
    struct worker_pool *pool = worker_pool_create(1, 0, &(struct error){0});
    for (unsigned i = 0; i < COUNT_OF(waiting); i++) {
        waiting[i].name = slow_upload(i + 2);
        cr_assert(worker_pool_submit(pool, "alice", load_for, &waiting[i], &(struct error){0}));
    }
    cr_assert(worker_pool_submit(pool, "alice", load_for, &loaded, &(struct error){0}));
    WAIT_UNTIL(loaded.is_done)
    cr_expect(loaded.samples == 1 && metrics().loads == 1);
    is_gate_open = true;
    worker_pool_destroy(pool);
    for (unsigned i = 0; i < COUNT_OF(waiting); i++) {
        cr_expect_eq(waiting[i].samples, i + 2);
    }
}

Test(loads, a_trace_deleted_while_it_loads_leaves_nothing) {
    close_gate();
    restart_store((struct store_options){0});
    struct asker asker;
    start_asking(&asker, slow_upload(7));
    WAIT_UNTIL(held_loads)
    ask(asker.name, "delete_trace", "{}");
    is_gate_open = true;
    cr_expect_eq(outcome_of(&asker), ERROR_CODE_NOT_FOUND);
    restart_store((struct store_options){0});
    cr_expect_eq(count_files(data_file("derived")) + count_files(data_file("traces")), 0);
}

Test(loads, a_file_that_shrinks_while_it_is_read_is_an_error) {
    close_gate();
    const char *path = save_file(scratch_file("a.etl"), sampled_trace(500));
    restart_store((struct store_options){0});
    samples_in(path);
    restart_store((struct store_options){0});
    save_file(only_index(), bytes_of("unusable"));
    struct asker asker;
    start_asking(&asker, path);
    WAIT_UNTIL(held_loads)
    cr_assert(truncate(path, 20000) == 0);
    is_gate_open = true;
    cr_expect(outcome_of(&asker) == ERROR_CODE_CONFLICT && strstr(asker.err.cause, "shrank"), "%s", asker.err.cause);
    expect_answer(path, "load_trace", "{}", "{'complete': false}");
}

Test(loads, an_index_that_is_cut_damaged_or_stale_is_rebuilt) {
    restart_store((struct store_options){0});
    const char *id = upload("a.etl", sampled_trace(300)), *other = upload("b.etl", sampled_trace(301));
    samples_in(id);
    samples_in(other);
    restart_store((struct store_options){0});
    const char *path = data_file("derived/%s/index", id);
    struct bytes sound = read_file(path);
    uint64_t seed = 5;
    unsigned rebuilt = 0;
    for (unsigned i = 0; i < 24; i++) {
        uint8_t *copy = arena_copy(test_arena(), sound.data, sound.size);
        size_t at = i < 3 ? i * 8 : random_below(&seed, sound.size);
        copy[at] ^= 1;
        struct bytes harmed = {copy, i % 3 ? sound.size : at};
        save_file(path, i == 3 ? read_file(data_file("derived/%s/index", other)) : harmed);
        expect_answer(id, "query_sql", "{'sql': 'SELECT count(*), sum(timeUs), max(function) FROM samples'}",
                      "{'rows': [[300, 45150000, 'app!work']]}");
        rebuilt += !metrics().index_loads; // a bit between two tables does no harm
        restart_store((struct store_options){0});
        samples_in(id);
        cr_expect_eq(metrics().index_loads, 1);
        restart_store((struct store_options){0});
    }
    cr_expect_geq(rebuilt, 21);
}

Test(loads, a_data_folder_that_cannot_be_written_only_costs_the_index) {
    const char *blocked = save_file(scratch_file("file"), bytes_of("not a folder"));
    restart_store((struct store_options){.data_dir = blocked});
    cr_expect_eq(samples_in(save_file(scratch_file("a.etl"), sampled_trace(2))), 2);
    restart_store((struct store_options){0});
}

static double megabytes_needed(const struct error *err) {
    const char *size = strstr(err->cause, "needs about ");
    cr_assert(err->code == ERROR_CODE_OUT_OF_MEMORY && size && strstr(size, " MB of"), "%s", err->cause);
    return strtod(size + strlen("needs about "), NULL);
}

Test(loads, the_memory_limit_refuses_with_a_size_that_is_enough_and_makes_loads_take_turns) {
    const char *paths[5] = {busy_trace(6, NULL)};
    for (size_t i = 1; i < COUNT_OF(paths); i++) {
        paths[i] = scratch_file(arena_format(test_arena(), "%zu.etl", i));
        cr_assert(link(paths[0], paths[i]) == 0);
    }
    const char *small = save_file(scratch_file("small.etl"), sampled_trace(2));
    test_services();
    memory_set_limit(memory_in_use() + (3 << 20));
    struct error err = {0};
    cr_assert(!try_tool(paths[0], "load_trace", "{}", &err));
    cr_expect(strstr(err.next_step, "--memory-limit"));
    cr_expect_eq(samples_in(small), 2);

    memory_set_limit((size_t)(megabytes_needed(&err) * (1 << 20)));
    ask(paths[0], "load_trace", "{}");

    // The least that one load can do with.
    for (size_t limit = 8 << 20; err.code; limit += limit / 4) {
        ask(paths[0], "unload_trace", "{}");
        memory_set_limit(limit);
        err = (struct error){0};
        try_tool(paths[0], "load_trace", "{}", &err);
        cr_assert(!err.code || err.code == ERROR_CODE_OUT_OF_MEMORY, "%s", err.cause);
    }
    memory_set_limit(memory_limit() + (1 << 20));
    struct asker askers[COUNT_OF(paths)];
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        askers[i] = (struct asker){paths[i]};
        cr_assert(pthread_create(&askers[i].thread, NULL, run_asker, &askers[i]) == 0);
    }
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        cr_expect(!outcome_of(&askers[i]) && askers[i].samples, "%s", askers[i].err.cause);
    }
    cr_expect_lt(metrics().loaded_traces, COUNT_OF(paths), "idle traces made room");
}
