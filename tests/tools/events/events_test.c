// Searching, querying and ranking events.
#include <inttypes.h>
#include <stdlib.h>

#include "synth/clr_events.h"
#include "tools/events/event_scenario.h"

static void add_order(struct etl_builder *etl, int64_t us, uint32_t tid, const char *item, int64_t price,
                      const char *stack) {
    etl_add_app_event(etl, (struct etl_app_event){.us = us,
                                                  .tid = tid,
                                                  .name = "OrderPlaced",
                                                  .stack = stack,
                                                  .fields = {{"Item", item}, {"Price", .number = price}}});
}

static struct etl_builder *orders(void) {
    struct etl_builder *etl = event_scenario();
    add_order(etl, 100, MAIN, "lamp", 30, "buy<main");
    add_order(etl, 200, WORKER, "Désk", 200, "buy<serve");
    add_order(etl, 300, MAIN, "lamp", -5, "refund<main");
    add_order(etl, 400, TELLER, "loan", 1000, NULL);
    etl_add_app_event(etl, (struct etl_app_event){.us = 500, .tid = MAIN, .name = "OrderShipped", .activity = 7});
    etl_add_app_event(etl, (struct etl_app_event){.us = 600, .tid = TELLER, .provider = "Bank", .name = "OrderPlaced"});
    etl_add_mark(etl, (struct etl_mark){.us = 700, .tid = MAIN, .text = "cache is warm"});
    etl_add_mark(etl, (struct etl_mark){.us = 800, .tid = MAIN, .text = "done"});
    return etl;
}

Test(find_marker, counts_by_event_and_by_process_and_lists_rows) {
    struct etl_builder *etl = orders();
    expect_answer(etl, "find_marker", "{'nameSubstring': 'ORDER'}",
                  "{'mode': 'count_by_event', 'totalMatched': 6, 'warnings': [], 'rows': null, 'counts': ["
                  "{'key': 'OrderPlaced', 'provider': 'Shop', 'count': 4, 'schema': 'traceLogging'},"
                  "{'key': 'OrderPlaced', 'provider': 'Bank', 'count': 1}, {'key': 'OrderShipped', 'count': 1}]}");
    expect_answer(etl, "find_marker", "{'nameSubstring': 'order', 'mode': 'count_by_process'}",
                  "{'counts': [{'key': 'shop', 'count': 4, 'pid': 100}, {'key': 'bank', 'count': 2}]}");
    expect_answer(etl, "find_marker",
                  "{'nameSubstring': 'placed', 'mode': 'rows', 'top': 1, 'offset': 1, 'fieldMaxChars': 2}",
                  "{'totalMatched': 5, 'rowsOmitted': 3, 'rows': [{'timeUs': 200, 'provider': 'Shop', 'eventName': "
                  "'OrderPlaced', 'processName': 'shop', 'pid': 100, 'threadId': 102, "
                  "'fields': {'Item': 'Dé…', 'Price': '20…'}}]}");
    expect_answer(etl, "find_marker", "{'nameSubstring': 'bank'}", "{'totalMatched': 1}");
    expect_answer(etl, "find_marker", "{'nameSubstring': 'order', 'startUs': 200, 'endUs': 400, 'tid': 101}",
                  "{'totalMatched': 1}");
    expect_answer(etl, "find_marker", "{'nameSubstring': 'Warm', 'mode': 'rows'}",
                  "{'totalMatched': 1, 'rows': [{'timeUs': 700, 'fields': {'Message': 'cache is warm'}}]}");
    etl_builder_destroy(etl);
}

Test(find_marker, tells_the_kinds_of_empty_apart) {
    struct etl_builder *etl = orders();
    cr_expect(has_warning(ask(etl, "find_marker", "{'nameSubstring': 'zebra'}"), "event_class_not_observed"));
    cr_expect(has_warning(ask(etl, "find_marker", "{'nameSubstring': 'order', 'startUs': 650}"), "no_events_in_scope"));
    cr_expect(has_warning(ask(etl, "find_marker", "{'nameSubstring': 'order', 'pid': 9}"), "scope_not_found"));
    cr_expect(
        has_warning(ask(etl, "find_marker", "{'nameSubstring': 'order', 'provider': 'Shoq'}"), "nearest are Shop"));
    expect_error(etl, "find_marker", "{'nameSubstring': ''}", ERROR_CODE_INVALID_ARGUMENT, "nameSubstring");
    etl_builder_destroy(etl);
}

Test(query_events, filters_by_fields_and_by_the_header) {
    static const struct {
        const char *args;
        int count;
    } cases[] = {
        {"'where': 'Price>=30'", 3},
        {"'where': ['price < 0']", 1},
        {"'where': ['Price != 0x1E']", 3},
        {"'where': ['Price > 29.5', 'Item = LAMP']", 1},
        {"'where': ['Item ~ ÉS']", 1},
        {"'where': ['Item !~ l']", 1},
        {"'where': ['Item > 5']", 0},
        {"'where': ['Item >= lb']", 1},
        {"'where': ['tid = 101']", 3},
        {"'where': ['processName = bank']", 1},
        {"'where': ['activityId = {00000007-0000-0000-0000-000000000000}']", 1},
        {"'text': 'OA'", 1},
        {"'event': 'ordershipped, nothing'", 1},
        {"'pid': 100, 'startUs': 200, 'endUs': 500", 2},
    };
    struct etl_builder *etl = orders();
    const char *trace = built_trace_path(etl);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const cJSON *answer = ask(trace, "query_events", "{'provider': 'SHOP', %s}", cases[i].args);
        cr_expect_eq(int_at(answer, "totalMatched"), cases[i].count, "%s", cases[i].args);
    }
    expect_answer(trace, "query_events", "{'provider': 'Shop', 'top': 2, 'offset': 2, 'includeStack': true}",
                  "{'rowsOmitted': 1, 'rows': [{'timeUs': 300, 'fields': {'Item': 'lamp', 'Price': -5}, "
                  "'frames': ['app!refund', 'app!main']}, {'timeUs': 400, 'frames': null}]}");
    expect_error(trace, "query_events", "{'provider': 'Shop', 'where': 'Prize=1'}", ERROR_CODE_INVALID_ARGUMENT,
                 "Item, Price");
    expect_error(trace, "query_events", "{'where': 'Price'}", ERROR_CODE_INVALID_ARGUMENT, "not a condition");
    cr_expect(has_warning(ask(trace, "query_events", "{'event': 'OrderPlace'}"), "OrderPlaced"));
    etl_builder_destroy(etl);
}

Test(query_events, groups_count_events_that_lack_the_key_or_the_number) {
    struct etl_builder *etl = orders();
    const cJSON *answer = ask(etl, "query_events", "{'provider': 'Shop', 'groupBy': 'Item', 'field': 'Price'}");
    expect_json(answer, "{'totalMatched': 5, 'groups': [{'key': 'loan', 'sum': 1000}, {'key': 'Désk'}, "
                        "{'key': 'lamp', 'count': 2, 'sum': 25, 'mean': 12.5, 'min': -5, 'max': 30}, "
                        "{'key': null, 'count': 1, 'valueCount': 0, 'sum': null}]}");
    cr_expect(has_warning(answer, "field_not_numeric"));
    expect_answer(etl, "query_events", "{'event': 'OrderPlaced', 'groupBy': 'provider'}",
                  "{'groups': [{'key': 'Shop', 'count': 4}, {'key': 'Bank', 'count': 1}]}");
    etl_builder_destroy(etl);
}

Test(query_events, sums_beyond_64_bits_are_exact) {
    struct etl_builder *etl = event_scenario();
    for (int i = 1; i <= 3; i++) {
        add_order(etl, i, MAIN, "all", INT64_MAX, NULL);
    }
    const char *text = try_tool(built_trace_path(etl), "query_events", "{'field': 'Price'}", &(struct error){0});
    cr_expect(strstr(text, "\"sum\":27670116110564327421,") && strstr(text, "\"max\":9223372036854775807"), "%s", text);
    etl_builder_destroy(etl);
}

Test(query_events, decodes_thread_pool_events_without_a_manifest) {
    struct etl_builder *etl = event_scenario();
    etl_add_pool_adjustment(etl, (struct etl_pool_adjustment){.us = 10, .tid = MAIN, .workers = 9, .reason = 6});
    expect_answer(etl, "query_events", "{'where': 'Reason = starvation'}",
                  "{'rows': [{'eventName': 'ThreadPoolWorkerThreadAdjustment/Adjustment', "
                  "'fields': {'NewWorkerThreadCount': 9}}]}");
    etl_builder_destroy(etl);
}

static int compare_prices(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

Test(query_events, sums_and_percentiles_equal_those_of_the_random_input) {
    enum { EVENTS = 900, ITEMS = 3 };
    static const char *const items[ITEMS] = {"a", "b", "c"};
    static int64_t prices[ITEMS][EVENTS];
    size_t counts[ITEMS] = {0};
    int64_t sums[ITEMS] = {0};
    uint64_t seed = 5;
    struct etl_builder *etl = event_scenario();
    for (int i = 0; i < EVENTS; i++) {
        size_t item = random_below(&seed, ITEMS);
        int64_t price = (int64_t)random_below(&seed, 2000) - 500;
        add_order(etl, 1 + (int64_t)random_below(&seed, 5000), MAIN, items[item], price, NULL);
        prices[item][counts[item]++] = price;
        sums[item] += price;
    }
    const cJSON *groups = json_at(ask(etl, "query_events", "{'groupBy': 'Item', 'field': 'Price'}"), "groups");
    for (size_t i = 0; i < ITEMS; i++) {
        qsort(prices[i], counts[i], sizeof(int64_t), compare_prices);
        cr_expect(find_row(groups,
                           "{'key': '%s', 'count': %zu, 'sum': %" PRId64 ", 'p50': %" PRId64 ", 'p99': %" PRId64 "}",
                           items[i], counts[i], sums[i], prices[i][counts[i] / 2], prices[i][counts[i] * 99 / 100]));
    }
    etl_builder_destroy(etl);
}

Test(generic_event_stacks, rank_the_functions_that_log_a_providers_events) {
    struct etl_builder *etl = orders();
    const char *trace = built_trace_path(etl);
    const cJSON *top =
        ask(trace, "generic_event_top_stacks", "{'providerName': 'shop', 'eventNameSubstring': 'PLACED', 'pid': 100}");
    expect_json(top, "{'providerName': 'shop', 'eventNameSubstring': 'PLACED', 'totalEventCount': 3, "
                     "'topEventNames': [{'eventName': 'OrderPlaced', 'count': 3}], 'rows': [{'function': "
                     "'app!buy', 'exclusiveCount': 2, 'exclusivePctOfTrace': 50}, '...']}");
    expect_answer(trace, "generic_event_caller_callee", "{'providerName': 'Shop', 'function': 'app!main'}",
                  "{'metricName': 'providerEvents', 'focusInclusiveMetric': 2, "
                  "'callees': [{'function': 'app!buy'}, {'function': 'app!refund'}]}");
    expect_answer(trace, "top_stacks", "{'source': 'generic_event', 'providerName': 'Shop'}", "{'totalEventCount': 5}");
    cr_expect(has_warning(ask(trace, "generic_event_top_stacks", "{'providerName': 'Bank'}"), "stacks_not_recorded"));
    cr_expect(has_warning(ask(trace, "generic_event_top_stacks", "{'providerName': 'Banq'}"), "nearest are Bank"));
    etl_builder_destroy(etl);
}
