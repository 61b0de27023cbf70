#include "synth/clr_events.h"
#include "synth/io_events.h"
#include "tools/engine/scenario.h"

// app uses one processor for a second, but for the milliseconds from `gap_from` to `gap_until`.
static struct etl_builder *steady(int gap_from, int gap_until) {
    struct etl_builder *etl = scenario();
    add_samples(etl, APP_THREAD, 0, 1000, gap_from, "work");
    add_samples(etl, APP_THREAD, gap_until * 1000LL, 1000, 1000 - gap_until, "work");
    return etl;
}

Test(timeline, steady_work_has_nothing_unusual) {
    expect_answer(steady(0, 0), "timeline", "{'buckets': 5}",
                  "{'warnings': [], 'startUs': 0, 'bucketWidthUs': 200000, 'unusual': [], 'series': ["
                  "{'source': 'cpu', 'unit': 'samples', 'total': 1000, 'buckets': [200, 200, 200, 200, 200]}]}");
}

Test(timeline, picks_out_a_burst_a_stall_and_a_long_pause) {
    struct etl_builder *etl = steady(700, 800);
    add_samples(etl, OTHER_THREAD, 200000, 250, 400, "burst");
    etl_add_gc(etl, (struct etl_gc){.us = 700000, .tid = APP_THREAD, .pause_us = 100000, .number = 1});
    etl_add_hard_fault(etl, (struct etl_hard_fault){.us = 10, .tid = APP_THREAD, .bytes = 4096, .duration_us = 10});
    expect_answer(etl, "timeline", "{'bucketUs': '50ms'}",
                  "{'bucketCount': 20, 'series': [{'source': 'cpu'}, {'source': 'hard_fault'}, {'source': 'gc'}],"
                  " 'unusual': [{'source': 'gc', 'kind': 'high', 'startUs': 700000, 'endUs': 800000, 'weight': 100000},"
                  " {'source': 'cpu', 'kind': 'high', 'startUs': 200000, 'endUs': 300000, 'weight': 500,"
                  " 'typicalWeight': 100, 'topProcess': {'pid': 80, 'weight': 400}},"
                  " {'source': 'cpu', 'kind': 'low', 'startUs': 700000, 'endUs': 800000, 'weight': 0}]}");
}

Test(timeline, a_process_that_hangs_stands_out_but_not_one_that_ends) {
    struct etl_builder *etl = steady(800, 1000);
    etl_add_process(etl, (struct etl_process){.pid = 12, .name = "brief.exe", .start_us = 1, .end_us = 800000});
    etl_add_thread(etl, (struct etl_thread){.pid = 12, .tid = 16, .start_us = 1, .end_us = 800000});
    add_samples(etl, 16, 2, 1000, 800, "work");
    expect_answer(etl, "timeline", "{'pid': 40, 'buckets': 20}", "{'unusual': [{'kind': 'low', 'startUs': 800000}]}");
    expect_answer(etl, "timeline", "{'pid': 12, 'buckets': 20}", "{'unusual': []}");
    expect_answer(etl, "timeline", "{'buckets': 20}", "{'unusual': []}");
}

Test(timeline, a_process_that_is_busy_half_of_the_time_has_its_busy_stretches_listed) {
    struct etl_builder *etl = scenario();
    add_samples(etl, APP_THREAD, 100000, 1000, 300, "work");
    add_samples(etl, APP_THREAD, 600000, 1500, 166, "work");
    expect_answer(etl, "timeline", "{'pid': 40, 'buckets': 20}",
                  "{'unusual': [{'kind': 'high', 'startUs': 100000, 'endUs': 400000, 'typicalWeight': 0}, '...']}");
}

Test(timeline, an_interval_is_shared_among_its_buckets) {
    struct etl_builder *etl = scenario();
    etl_add_gc(etl, (struct etl_gc){.us = 150, .tid = APP_THREAD, .pause_us = 270, .number = 1});
    const cJSON *answer =
        ask(etl, "timeline", "{'sources': 'gc, NET, gc', 'startUs': 100, 'endUs': 600, 'buckets': 5}");
    expect_json(answer, "{'series': [{'source': 'gc', 'buckets': [50, 100, 100, 20, 0]}, {'source': 'net'}]}");
    cr_expect(has_warning(answer, "NetworkTrace"));
}

Test(timeline, refuses_what_it_cannot_draw) {
    struct etl_builder *etl = scenario();
    expect_error(etl, "timeline", "{'bucketUs': 10}", ERROR_CODE_INVALID_ARGUMENT, "Give 1000 or more");
    expect_error(etl, "timeline", "{'bucketUs': 9999, 'buckets': 2}", ERROR_CODE_INVALID_ARGUMENT, "Both");
    cr_expect(has_warning(ask(etl, "timeline", "{}"), "no_sources"));
}
