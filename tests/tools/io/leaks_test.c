#include <inttypes.h>

#include "tools/io/io_scenario.h"

enum { PAGE = 4096 };

static void heap(struct etl_builder *etl, struct etl_heap_op op) {
    op.tid = op.tid ? op.tid : APP_THREAD;
    etl_add_heap_op(etl, op);
}

static void pages(struct etl_builder *etl, int64_t us, enum etl_virtual_operation operation, uint64_t first,
                  uint64_t count, const char *stack) {
    etl_add_virtual_op(etl, (struct etl_virtual_op){.us = us,
                                                    .tid = APP_THREAD,
                                                    .operation = operation,
                                                    .base = first * PAGE,
                                                    .bytes = count * PAGE,
                                                    .stack = stack});
}

// A server fills a cache and then handles 1,000 requests, each of which takes and returns a large buffer and a small
// session. The last requests are still under way at the end. In the leaky one, every tenth session is forgotten.
static struct etl_builder *server(bool leaks) {
    struct etl_builder *etl = io_scenario_with((struct etl_options){0});
    heap(etl, (struct etl_heap_op){.us = 1, .address = 0x100, .bytes = 1000, .stack = "fill_cache<main"});
    for (int64_t i = 0; i < 1000; i++) {
        int64_t us = 100 + 100 * i;
        uint64_t buffer = 0x100000 * (1 + i % 4);
        uint64_t session = 0x1000000 + 0x100 * i;
        heap(etl, (struct etl_heap_op){.us = us, .address = buffer, .bytes = 2000, .stack = "read_body<handle<main"});
        heap(etl,
             (struct etl_heap_op){.us = us + 1, .address = session, .bytes = 64, .stack = "open_session<handle<main"});
        if (i < 998) {
            heap(etl, (struct etl_heap_op){
                          .us = us + 250, .tid = APP_WORKER, .operation = ETL_HEAP_FREE, .address = buffer});
        }
        if (i < 998 && !(leaks && i % 10 == 0)) {
            heap(etl, (struct etl_heap_op){.us = us + 251, .operation = ETL_HEAP_FREE, .address = session});
        }
    }
    return etl;
}

Test(find_leaks, a_small_leak_stands_out_from_heavy_churn) {
    struct etl_builder *etl = server(true);
    expect_answer(etl, "heap_alloc_top_stacks", "{'top': 1}", "{'rows': [{'function': 'app!read_body'}]}");
    const cJSON *answer = ask(etl, "find_leaks", "{'whenBuckets': 4}");
    expect_json(
        answer,
        "{'source': 'heap_alloc', 'outstandingBytes': 11528, 'outstandingCount': 105, 'growingBytes': 6528, "
        "'allocatedBytes': 2065000, 'byProcess': [{'pid': 40, 'growingBytes': 6528, 'hasExited': false}], 'stacks': ["
        "{'frames': ['app!open_session', 'app!handle', 'app!main'], 'trend': 'growing', 'outstandingBytes': 6528, "
        "'outstandingCount': 102, 'allocatedCount': 1000, 'oldestUs': 101}, "
        "{'frames': ['app!read_body', '...'], 'trend': 'in_use', 'outstandingBytes': 4000}, "
        "{'frames': ['app!fill_cache', '...'], 'trend': 'held', 'outstandingBytes': 1000}]}");
    cr_expect_eq(int_at(answer, "growth.outstandingBytes.3"), 11528);
    cr_expect_lt(int_at(answer, "growth.outstandingBytes.0"), int_at(answer, "growth.outstandingBytes.2"));
    etl_builder_destroy(etl);
}

Test(find_leaks, the_healthy_twin_has_nothing_growing) {
    struct etl_builder *etl = server(false);
    expect_answer(etl, "find_leaks", "{}",
                  "{'outstandingBytes': 5128, 'growingBytes': 0, 'stacks': [{'trend': 'in_use'}, {'trend': 'held'}, "
                  "{'trend': 'in_use'}]}");
    expect_answer(etl, "find_leaks", "{'startUs': 20000, 'endUs': 50000}",
                  "{'outstandingBytes': 4128, 'freedLaterBytes': 4128, 'growingBytes': 0}");
    etl_builder_destroy(etl);
}

// Both sites free their first block at the very end. One forgets the rest; the other keeps the latest 50.
Test(find_leaks, one_late_free_does_not_hide_a_leak) {
    struct etl_builder *etl = io_scenario();
    for (int64_t i = 0; i < 400; i++) {
        heap(etl, (struct etl_heap_op){.us = 10 + 10 * i, .address = 0x10000 + 16 * i, .bytes = 8, .stack = "forget"});
        heap(etl, (struct etl_heap_op){.us = 11 + 10 * i, .address = 0x20000 + 16 * i, .bytes = 8, .stack = "pool"});
        if (i > 50) {
            heap(etl, (struct etl_heap_op){
                          .us = 12 + 10 * i, .operation = ETL_HEAP_FREE, .address = 0x20000 + 16 * (i - 50)});
        }
    }
    heap(etl, (struct etl_heap_op){.us = 5000, .operation = ETL_HEAP_FREE, .address = 0x10000});
    heap(etl, (struct etl_heap_op){.us = 5001, .operation = ETL_HEAP_FREE, .address = 0x20000});
    expect_answer(etl, "find_leaks", "{}",
                  "{'growingBytes': 3192, 'stacks': [{'frames': ['app!forget'], 'trend': 'growing'}, "
                  "{'frames': ['app!pool'], 'trend': 'in_use', 'outstandingCount': 50}]}");
    etl_builder_destroy(etl);
}

Test(find_leaks, reallocations_count_once_however_they_are_logged) {
    struct etl_builder *etl = io_scenario();
    heap(etl, (struct etl_heap_op){.us = 10, .address = 0x100, .bytes = 5, .stack = "first"});
    heap(etl, (struct etl_heap_op){
                  .us = 20, .operation = ETL_HEAP_REALLOCATE, .address = 0x100, .bytes = 1000, .stack = "in_place"});
    // As Windows logs a move, with another thread taking the old address in between.
    heap(etl, (struct etl_heap_op){.us = 30, .address = 0x200, .bytes = 7, .stack = "first"});
    heap(etl, (struct etl_heap_op){.us = 40, .address = 0x300, .bytes = 200, .stack = "moved"});
    heap(etl, (struct etl_heap_op){.us = 41, .operation = ETL_HEAP_FREE, .address = 0x200});
    heap(etl, (struct etl_heap_op){.us = 42, .tid = APP_WORKER, .address = 0x200, .bytes = 30, .stack = "neighbour"});
    heap(etl, (struct etl_heap_op){.us = 43,
                                   .operation = ETL_HEAP_REALLOCATE,
                                   .old_address = 0x200,
                                   .address = 0x300,
                                   .bytes = 200,
                                   .stack = "moved"});
    // A move with no records of its own.
    heap(etl, (struct etl_heap_op){.us = 50, .address = 0x400, .bytes = 2, .stack = "first"});
    heap(etl, (struct etl_heap_op){.us = 60,
                                   .operation = ETL_HEAP_REALLOCATE,
                                   .old_address = 0x400,
                                   .address = 0x500,
                                   .bytes = 4,
                                   .stack = "alone"});

    expect_answer(etl, "find_leaks", "{}",
                  "{'outstandingBytes': 1234, 'stacks': [{'frames': ['app!in_place']}, {'frames': ['app!moved']}, "
                  "{'frames': ['app!neighbour']}, {'frames': ['app!alone']}]}");
    expect_answer(etl, "heap_alloc_top_stacks", "{}",
                  "{'allocBytes': 244, 'reallocBytes': 1204, 'freedBytes': 14, 'freedCount': 3}");
    etl_builder_destroy(etl);
}

Test(find_leaks, a_free_or_a_destroy_touches_only_its_own_heap_and_process) {
    struct etl_builder *etl = io_scenario();
    heap(etl, (struct etl_heap_op){.us = 10, .heap = 1, .address = 0x100, .bytes = 1});
    heap(etl, (struct etl_heap_op){.us = 11, .heap = 2, .address = 0x200, .bytes = 20});
    heap(etl, (struct etl_heap_op){
                  .us = 12, .tid = OTHER_THREAD, .heap = 1, .address = 0x100, .bytes = 300, .is_32_bit = true});
    heap(etl, (struct etl_heap_op){.us = 20, .heap = 1, .operation = ETL_HEAP_DESTROY});
    heap(
        etl,
        (struct etl_heap_op){
            .us = 21, .tid = OTHER_THREAD, .heap = 2, .operation = ETL_HEAP_FREE, .address = 0x200, .is_32_bit = true});
    heap(etl, (struct etl_heap_op){.us = 30, .heap = 1, .address = 0x100, .bytes = 4000});

    const cJSON *answer = ask(etl, "find_leaks", "{}");
    expect_json(answer, "{'outstandingBytes': 4320, 'freedBytes': 1, 'unmatchedFreeCount': 1, 'byProcess': [{'pid': "
                        "40, 'outstandingBytes': 4020}, {'pid': 80}]}");
    cr_expect(has_warning(answer, "stacks_not_recorded"));
    etl_builder_destroy(etl);
}

Test(find_leaks, virtual_memory_counts_committed_pages_once) {
    struct etl_builder *etl = io_scenario();
    pages(etl, 10, ETL_VIRTUAL_RESERVE, 100, 100, "reserve");
    pages(etl, 20, ETL_VIRTUAL_COMMIT, 100, 10, "first");
    pages(etl, 30, ETL_VIRTUAL_COMMIT, 105, 8, "overlap");
    pages(etl, 40, ETL_VIRTUAL_DECOMMIT, 102, 3, "trim");
    pages(etl, 50, ETL_VIRTUAL_ALLOCATE, 300, 50, "scratch");
    pages(etl, 60, ETL_VIRTUAL_RELEASE, 300, 0, "release");

    expect_answer(
        etl, "find_leaks", "{}",
        "{'source': 'virtual_alloc', 'outstandingBytes': 40960, 'outstandingCount': 2, 'allocatedCount': 3, 'stacks': ["
        "{'frames': ['app!first'], 'outstandingBytes': 28672, 'outstandingCount': 1}, {'frames': ['app!overlap'], "
        "'outstandingBytes': 12288}]}");
    expect_answer(etl, "virtual_alloc_top_stacks", "{}",
                  "{'totalBytes': 700416, 'totalOpCount': 5, 'allocatedCount': 4, 'freedBytes': 12288, "
                  "'netObservedOperationBytes': 675840}");
    etl_builder_destroy(etl);
}

Test(find_leaks, what_a_parent_allocates_ahead_of_a_start_belongs_to_the_child) {
    struct etl_builder *etl = io_scenario_with((struct etl_options){.duration_us = 10000, .events_lost = 3});
    etl_add_process(etl, (struct etl_process){.pid = 120, .name = "earlier.exe", .end_us = 100});
    etl_add_process(etl, (struct etl_process){.pid = 120, .name = "child.exe", .start_us = 600, .end_us = 900});
    etl_add_virtual_op(
        etl, (struct etl_virtual_op){.us = 500, .tid = APP_THREAD, .target_pid = 120, .base = PAGE, .bytes = PAGE});

    const cJSON *answer = ask(etl, "find_leaks", "{}");
    expect_json(answer, "{'byProcess': [{'processName': 'child', 'outstandingBytes': 4096, 'hasExited': true}]}");
    cr_expect(has_warning(answer, "held_at_exit"));
    cr_expect(has_warning(answer, "frees_may_be_missing"));
    cr_expect(has_warning(ask(etl, "find_leaks", "{'source': 'heap_alloc'}"), "event_class_not_observed"));
    etl_builder_destroy(etl);
}

// ---- Against a model that keeps one cell for each page or heap address, and pairs nothing

enum { CELLS = 48, SITES = 3, STEPS = 400, BUCKETS = 10 };

struct cell {
    int64_t bytes, us;
    unsigned site;
};

struct model {
    struct cell cells[2][CELLS]; // for each of two processes
    int64_t start_us, end_us;
    int64_t growth[BUCKETS];
    int64_t held[2][SITES];
};

static const char *const site_names[SITES] = {"a", "b", "c"};
static const uint32_t model_threads[2] = {APP_THREAD, OTHER_THREAD};

static void step_virtual(struct etl_builder *etl, struct model *model, uint64_t *seed, int64_t us) {
    unsigned process = random_below(seed, 2);
    unsigned site = random_below(seed, SITES);
    uint64_t first = random_below(seed, CELLS);
    uint64_t count = 1 + random_below(seed, MIN(CELLS - first, 12));
    enum etl_virtual_operation operation = random_below(seed, ETL_VIRTUAL_RELEASE + 1);
    etl_add_virtual_op(etl, (struct etl_virtual_op){.us = us,
                                                    .tid = model_threads[process],
                                                    .operation = operation,
                                                    .base = (first + 1) * PAGE,
                                                    .bytes = count * PAGE,
                                                    .stack = site_names[site]});
    for (struct cell *cell = &model->cells[process][first]; count--; cell++) {
        if (operation >= ETL_VIRTUAL_DECOMMIT) {
            cell->bytes = 0;
        } else if (operation != ETL_VIRTUAL_RESERVE && !cell->bytes) {
            *cell = (struct cell){PAGE, us, site};
        }
    }
}

// Even and odd cells are in two heaps.
static void step_heap(struct etl_builder *etl, struct model *model, uint64_t *seed, int64_t us) {
    unsigned process = random_below(seed, 2);
    struct cell *cells = model->cells[process];
    uint64_t at = random_below(seed, CELLS);
    uint64_t target = (at + 2 * random_below(seed, 3)) % CELLS;
    uint64_t dice = random_below(seed, 40);
    struct cell block = {1 + (int64_t)random_below(seed, 500), us, random_below(seed, SITES)};
    struct etl_heap_op op = {.us = us,
                             .tid = model_threads[process],
                             .heap = 1 + at % 2,
                             .address = 16 * (at + 1),
                             .bytes = block.bytes,
                             .stack = site_names[block.site]};
    if (dice == 0) {
        op.operation = ETL_HEAP_DESTROY;
        for (uint64_t i = at % 2; i < CELLS; i += 2) {
            cells[i].bytes = 0;
        }
    } else if (dice < 12) {
        op.operation = ETL_HEAP_FREE;
        cells[at].bytes = 0;
    } else if (dice < 24 && cells[at].bytes && (target == at || !cells[target].bytes)) {
        op.operation = ETL_HEAP_REALLOCATE;
        op.old_address = op.address;
        op.address = 16 * (target + 1);
        cells[at].bytes = 0;
        cells[target] = block;
    } else {
        cells[at] = block;
    }
    etl_add_heap_op(etl, op);
}

// What the window's allocations hold just now.
static int64_t take_stock(struct model *model) {
    int64_t total = 0;
    memset(model->held, 0, sizeof model->held);
    for (size_t i = 0; i < 2 * CELLS; i++) {
        const struct cell *cell = &model->cells[i / CELLS][i % CELLS];
        int64_t bytes = cell->us >= model->start_us ? cell->bytes : 0;
        model->held[i / CELLS][cell->site] += bytes;
        total += bytes;
    }
    return total;
}

static void check_against_model(uint64_t seed, bool is_heap) {
    struct etl_builder *etl = io_scenario_with((struct etl_options){.duration_us = STEPS});
    int64_t width_us = 1 + (int64_t)random_below(&seed, 25);
    struct model model = {.start_us = 1 + (int64_t)random_below(&seed, 100)};
    model.end_us = model.start_us + BUCKETS * width_us;
    for (int64_t us = 1; us < STEPS; us++) {
        (is_heap ? step_heap : step_virtual)(etl, &model, &seed, us);
        if (us >= model.start_us && us < model.end_us) {
            model.growth[(us - model.start_us) / width_us] = take_stock(&model);
        }
    }
    const cJSON *answer = ask(etl, "find_leaks", "{'startUs': %" PRId64 ", 'endUs': %" PRId64 ", 'whenBuckets': %d}",
                              model.start_us, model.end_us, BUCKETS);
    cr_expect_eq(int_at(answer, "outstandingBytes"), model.growth[BUCKETS - 1]);
    for (int i = 0; i < BUCKETS; i++) {
        cr_expect_eq(cJSON_GetArrayItem(json_at(answer, "growth.outstandingBytes"), i)->valueint, model.growth[i]);
    }
    for (size_t i = 0; i < 2 * SITES; i++) {
        const cJSON *row = find_row(json_at(answer, "stacks"), "{'pid': %d, 'frames': ['app!%s']}",
                                    i / SITES ? OTHER : APP, site_names[i % SITES]);
        cr_expect_eq(row ? int_at(row, "outstandingBytes") : 0, model.held[i / SITES][i % SITES]);
    }
    model.start_us = 0;
    cr_expect_eq(int_at(ask(etl, "find_leaks", "{}"), "outstandingBytes"), take_stock(&model));
    etl_builder_destroy(etl);
}

Test(find_leaks, agrees_with_a_model_of_the_heap) {
    for (uint64_t seed = 1; seed <= 15; seed++) {
        check_against_model(seed, true);
    }
}

Test(find_leaks, agrees_with_a_model_of_the_address_space) {
    for (uint64_t seed = 1; seed <= 15; seed++) {
        check_against_model(seed, false);
    }
}
