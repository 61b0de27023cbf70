// A load gives the same tables or an error, whatever the threads, the memory or the bytes.
#include <criterion/criterion.h>

#include "base/memory.h"
#include "support/known_traces.h"
#include "synth/clr_events.h"
#include "synth/io_events.h"
#include "trace/loading.h"

static void expect_same_rows(const char *table, const void *a, size_t a_count, const void *b, size_t b_count,
                             size_t size) {
    cr_assert(a_count == b_count && (!a_count || memcmp(a, b, a_count * size) == 0), "%s differs", table);
}

static void expect_same_tables(const struct trace *a, const struct trace *b) {
    cr_assert(a && b);
    cr_assert_arr_eq(&a->facts, &b->facts, sizeof a->facts);
    cr_assert_arr_eq(&a->health, &b->health, sizeof a->health);
#define EXPECT_SAME_TABLE(type, name) \
    expect_same_rows(#name, a->name.items, a->name.count, b->name.items, b->name.count, sizeof(type));
    TRACE_TABLES(EXPECT_SAME_TABLE)
#undef EXPECT_SAME_TABLE
}

Test(load_faults, the_tables_do_not_depend_on_the_number_of_threads) {
    const char *const paths[] = {busy_trace(12, NULL), real_trace("win11-cswitch")};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct error err = {0};
        struct trace *one = trace_load_path(paths[i], 1, &err);
        struct trace *eight = trace_load_path(paths[i], 8, &err);
        expect_same_tables(one, eight);
        trace_destroy(one);
        trace_destroy(eight);
    }
}

static struct file_bytes varied_file(bool is_compressed) {
    struct etl_builder *etl = app_scenario((struct etl_options){.buffer_size = 4096, .is_compressed = is_compressed});
    add_random_samples(etl, 3, 60, NULL);
    etl_add_switch(etl, (struct etl_switch){.us = 100, .tid = 44, .stack = "wait<main"});
    etl_add_ready(etl, (struct etl_ready){.us = 150, .tid = 44, .woken_tid = 48});
    etl_add_switch(etl, (struct etl_switch){.us = 200, .tid = 48, .old_tid = 44});
    etl_add_file_op(
        etl, (struct etl_file_op){
                 .us = 210, .tid = 48, .operation = ETL_FILE_READ, .bytes = 9, .file = etl_add_file(etl, "C:\\data")});
    etl_add_gc(etl, (struct etl_gc){.us = 300, .tid = 48, .pause_us = 50, .number = 1});
    etl_add_exception(etl, (struct etl_exception){.us = 400, .tid = 48, .type = "E"});
    return finish_file(etl);
}

Test(load_faults, each_allocation_may_fail) {
    struct file_bytes file = varied_file(false);
    const char *path = save_bytes("varied.etl", file.data, file.size);
    const struct trace *whole = load_saved(path);
    size_t in_use = memory_in_use();
    uint64_t failures = 0;
    for (uint64_t countdown = 1, left = 0; !left; countdown++) {
        struct error err = {0};
        memory_fail_at(countdown);
        struct trace *trace = trace_load_path(path, 1, &err);
        left = memory_fail_at(0);
        if (trace) {
            expect_same_tables(trace, whole);
        } else {
            cr_assert_eq(err.code, ERROR_CODE_OUT_OF_MEMORY, "%s", err.cause);
            failures++;
        }
        trace_destroy(trace);
        cr_assert_eq(memory_in_use(), in_use);
    }
    cr_expect_gt(failures, 100);
}

Test(load_faults, changed_bytes_give_a_trace_or_a_clear_error) {
    uint64_t seed = 11;
    for (unsigned is_compressed = 0; is_compressed < 2; is_compressed++) {
        struct file_bytes file = varied_file(is_compressed);
        for (int round = 0; round < 150; round++) {
            uint8_t *copy = arena_copy(test_arena(), file.data, file.size);
            for (int change = 0; change < 20; change++) {
                size_t at = random_below(&seed, file.size);
                copy[at] = (uint8_t)random_below(&seed, 256);
            }
            struct error err = {0};
            struct trace *trace = trace_load_path(save_bytes("changed.etl", copy, file.size), 1, &err);
            cr_assert(trace || (err.code == ERROR_CODE_BAD_TRACE && *err.next_step), "%s", err.cause);
            trace_destroy(trace);
        }
    }
}

static bool cancels_at_zero(void *countdown) {
    return --*(int *)countdown < 0;
}

Test(load_faults, a_load_can_be_cancelled_at_each_step) {
    struct file_bytes bytes = varied_file(false);
    const char *path = save_bytes("varied.etl", bytes.data, bytes.size);
    struct trace *trace = NULL;
    int steps = 0;
    for (; !trace; steps++) {
        int countdown = steps;
        struct error err = {0};
        struct trace_file file = {file_open(path, FILE_MODE_READ, &err), "varied.etl"};
        struct progress progress = {.is_cancelled = cancels_at_zero, .context = &countdown};
        trace = trace_load(&(struct load_request){&file, 1, 1, &progress}, &err);
        cr_assert(trace || err.code == ERROR_CODE_CANCELLED, "%s", err.cause);
    }
    cr_expect_gt(steps, 4);
    trace_destroy(trace);
}
