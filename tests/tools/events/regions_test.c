// Pairing events into regions, and where the slow ones' time went.
#include <inttypes.h>
#include <stdlib.h>

#include "base/whole_file.h"
#include "synth/clr_events.h"
#include "tools/events/event_scenario.h"

static void add_request(struct etl_builder *etl, int64_t start_us, uint32_t start_tid, int64_t stop_us,
                        uint32_t stop_tid, uint64_t activity, int64_t id) {
    struct etl_app_event event = {
        .name = "Request", .activity = activity, .fields = {{id ? "RequestId" : NULL, .number = id}}};
    if (start_us) {
        event.us = start_us;
        event.tid = start_tid;
        event.opcode = ETL_OPCODE_START;
        etl_add_app_event(etl, event);
    }
    if (stop_us) {
        event.us = stop_us;
        event.tid = stop_tid;
        event.opcode = ETL_OPCODE_STOP;
        etl_add_app_event(etl, event);
    }
}

// Each thread has a processor of its own. It is woken at `ready_us`, and then waits for `reason`.
static void add_run(struct etl_builder *etl, uint32_t tid, int64_t ready_us, int64_t run_us, int64_t end_us,
                    uint8_t reason) {
    unsigned cpu = tid % 4;
    etl_add_ready(etl, (struct etl_ready){.us = ready_us, .cpu = cpu, .woken_tid = tid, .in_dpc = true});
    etl_add_switch(etl, (struct etl_switch){.us = run_us, .cpu = cpu, .tid = tid, .state = ETL_STATE_READY});
    etl_add_switch(etl, (struct etl_switch){.us = end_us, .cpu = cpu, .old_tid = tid, .reason = reason});
}

Test(find_regions, finds_one_slow_request_in_a_thousand_and_why) {
    enum { REQUESTS = 1000, SLOW = 617, PERIOD = 100000 };
    struct etl_builder *etl = event_scenario();
    for (int64_t i = 0; i < REQUESTS; i++) {
        int64_t us = 1000 + i * PERIOD;
        int64_t blocked = i == SLOW ? 50000 : 100;
        int64_t ready = i == SLOW ? 3000 : 20;
        int64_t resumed = us + 200 + blocked + ready;
        add_run(etl, WORKER, us - 20, us - 10, us + 200, ETL_WAIT_USER_REQUEST);
        add_run(etl, WORKER, resumed - ready, resumed, resumed + 310, ETL_WAIT_QUEUE);
        add_request(etl, us, WORKER, resumed + 300, WORKER, (uint64_t)i + 1, i + 1);
    }
    etl_add_gc(etl, (struct etl_gc){.us = 2000 + SLOW * PERIOD, .tid = MAIN, .pause_us = 40000, .number = 1});
    etl_add_gc(etl, (struct etl_gc){.us = 2000 + SLOW * PERIOD, .tid = TELLER, .pause_us = 45000, .number = 1});
    const char *trace = built_trace_path(etl);
    const cJSON *answer = ask(trace, "find_regions", "{'provider': 'shop'}");
    expect_json(
        answer,
        "{'warnings': [], 'regions': [{'name': 'Request', 'provider': 'Shop', 'pairedBy': 'activity', "
        "'count': 1000, 'p50Us': 620, 'p99Us': 620, 'maxUs': 53500, 'totalUs': 672880, "
        "'median': {'runningUs': 500, 'readyUs': 20, 'blockedUs': 100, 'gcUs': 0}}], 'slowestOmitted': 990, "
        "'slowest': [{'durationUs': 53500, 'fields': {'RequestId': 618}, 'gcUs': 40000, "
        "'overMedian': {'durationUs': 52880, 'runningUs': 0, 'readyUs': 2980, 'blockedUs': 49900, 'gcUs': 40000},"
        "'scope': {'pid': 100, 'tid': 102, 'startUs': 61701000, 'endUs': 61754500}}, '...']}");
    const cJSON *waits = ask(trace, "wait_top_stacks", "%s", json_text(json_at(answer, "slowest.0.scope")));
    cr_expect_eq(int_at(waits, "totalBlockedUs"), 53000);
    expect_answer(trace, "find_regions", "{'top': 1}", "{'slowest': [{'name': 'Request', 'durationUs': 53500}]}");
    expect_answer(trace, "find_regions", "{'name': 'req', 'startUs': 61750000, 'endUs': 61760000}",
                  "{'regions': [{'count': 1, 'maxUs': 53500}]}");
    etl_builder_destroy(etl);
}

// Requests overlap and change threads, so only the right key gives their lengths.
Test(find_regions, pairs_random_overlapping_requests_by_activity_or_by_field) {
    for (int has_activity = 0; has_activity < 2; has_activity++) {
        uint64_t seed = 3;
        int64_t total = 0;
        int64_t longest = 0;
        struct etl_builder *etl = event_scenario();
        for (int64_t i = 1; i <= 300; i++) {
            int64_t length = 1 + (int64_t)random_below(&seed, 500);
            uint32_t first = MAIN + (uint32_t)random_below(&seed, 3);
            uint32_t last = MAIN + (uint32_t)random_below(&seed, 3);
            add_request(etl, 50 * i, first, 50 * i + length, last, has_activity ? (uint64_t)i : 0, i);
            // Another process numbers its requests the same way.
            add_request(etl, 50 * i + 1, TELLER, 50 * i + 11, TELLER, has_activity ? 1000 + (uint64_t)i : 0, i);
            total += length;
            longest = MAX(longest, length);
        }
        const cJSON *answer = ask(etl, "find_regions", "{'pid': 100}");
        cr_expect(find_row(json_at(answer, "regions"),
                           "{'pairedBy': '%s', 'count': 300, 'totalUs': %" PRId64 ", 'maxUs': %" PRId64
                           ", 'overlappingCount': null}",
                           has_activity ? "activity" : "field", total, longest),
                  "%s", json_text(json_at(answer, "regions")));
        cr_expect(has_warning(answer, "async_not_followed"));
        etl_builder_destroy(etl);
    }
}

Test(find_regions, pairs_by_thread_and_reports_what_is_left_over) {
    struct etl_builder *etl = event_scenario();
    add_request(etl, 0, 0, 50, MAIN, 0, 0);
    add_request(etl, 100, MAIN, 900, MAIN, 0, 0);
    add_request(etl, 200, MAIN, 300, MAIN, 0, 0);
    add_request(etl, 250, WORKER, 650, WORKER, 0, 0);
    add_request(etl, 700, WORKER, 0, 0, 0, 0);
    const cJSON *answer = ask(etl, "find_regions", "{}");
    expect_json(answer,
                "{'regions': [{'pairedBy': 'thread', 'count': 3, 'unfinishedCount': 1, 'unmatchedStopCount': 1, "
                "'overlappingCount': 1}], 'slowest': [{'durationUs': 800}, {'durationUs': 400}, "
                "{'durationUs': 100}], 'unfinished': [{'startUs': 700, 'tid': 102}]}");
    cr_expect(has_warning(answer, "unpaired_events") && has_warning(answer, "ambiguous_pairing"));
    expect_answer(etl, "find_regions", "{'pairBy': 'activity'}", "{'regions': [{'count': 0, 'unfinishedCount': 4}]}");
    etl_builder_destroy(etl);
}

Test(find_regions, a_lost_stop_spoils_no_later_instance) {
    struct etl_builder *etl = event_scenario();
    add_request(etl, 10, MAIN, 0, 0, 0, 0);
    for (int64_t us = 100; us < 1000; us += 100) {
        add_request(etl, us, MAIN, us + 30, MAIN, 0, 0);
    }
    expect_answer(etl, "find_regions", "{}",
                  "{'regions': [{'pairedBy': 'thread', 'count': 9, 'maxUs': 30, 'unfinishedCount': 1, "
                  "'overlappingCount': null}]}");
    etl_builder_destroy(etl);
}

Test(find_regions, pairs_chosen_events_by_a_field_across_processes) {
    struct etl_builder *etl = event_scenario();
    static const char *const keys[] = {"a", "b"};
    for (int i = 0; i < 2; i++) {
        etl_add_app_event(
            etl, (struct etl_app_event){.us = 100 + i, .tid = MAIN, .name = "Sent", .fields = {{"Key", keys[i]}}});
        etl_add_app_event(etl, (struct etl_app_event){.us = 200 + 50 * i,
                                                      .tid = TELLER,
                                                      .provider = "Bank",
                                                      .name = i ? "Refused" : "Paid",
                                                      .fields = {{"Ticket", keys[i]}}});
    }
    expect_answer(
        etl, "find_regions",
        "{'startEvent': 'sent', 'stopEvent': 'Paid,Refused', 'field': 'Key', 'stopField': 'Ticket'}",
        "{'regions': [{'pairedBy': 'field', 'count': 2}], 'slowest': [{'durationUs': 149, 'fields': {'Key': 'b'}, "
        "'scope': {'pid': null}}, {'durationUs': 100}]}");
    expect_error(etl, "find_regions", "{'startEvent': 'Sent', 'stopEvent': 'Paid', 'field': 'Key'}",
                 ERROR_CODE_INVALID_ARGUMENT, "Ticket");
    expect_error(etl, "find_regions", "{'startEvent': 'Sent'}", ERROR_CODE_INVALID_ARGUMENT, "stopEvent");
    cr_expect(has_warning(ask(etl, "find_regions", "{'startEvent': 'Sent', 'stopEvent': 'Payd'}"), "nearest are Paid"));
    expect_answer(etl, "find_regions", "{'startEvent': 'Sent', 'stopEvent': 'Sent'}",
                  "{'regions': [{'count': 1, 'maxUs': 1, 'unfinishedCount': null}]}");
    etl_builder_destroy(etl);
}

Test(find_regions, pairs_by_names_and_between_two_marks) {
    static const char *const names[] = {"LoadBegin", "LoadEnd", "save_start", "save_stop", "Restart", "Backend"};
    struct etl_builder *etl = event_scenario();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        etl_add_app_event(etl, (struct etl_app_event){.us = 10 * (int64_t)(i * i + 1), .tid = MAIN, .name = names[i]});
    }
    etl_add_mark(etl, (struct etl_mark){.us = 1000, .tid = MAIN, .text = "Open report"});
    etl_add_mark(etl, (struct etl_mark){.us = 1500, .tid = MAIN, .text = "something else"});
    etl_add_mark(etl, (struct etl_mark){.us = 4000, .tid = TELLER, .text = "Open report done"});
    expect_answer(etl, "find_regions", "{}",
                  "{'regions': [{'name': 'save', 'maxUs': 50}, {'name': 'Load', 'maxUs': 10}]}");
    expect_answer(etl, "find_regions", "{'startMark': 'open report', 'stopMark': 'open report done'}",
                  "{'regions': [{'pairedBy': 'order', 'count': 1}], 'unfinished': [], "
                  "'slowest': [{'startUs': 1000, 'durationUs': 3000}]}");
    etl_builder_destroy(etl);
}

static void add_step(struct etl_builder *etl, int64_t us, uint32_t tid, enum etl_task_step step, uint32_t task,
                     uint64_t activity) {
    etl_add_task_event(etl,
                       (struct etl_task_event){.us = us, .tid = tid, .step = step, .task = task, .activity = activity});
}

// The request runs on MAIN until it awaits at 200. MAIN then serves another. It resumes on WORKER at 1000, and there
// starts an inner activity whose task runs on OTHER_WORKER from 1200 to 1300.
static struct etl_builder *async_scenario(bool has_task_events) {
    enum { REQUEST = 1, OTHER = 2, INNER = 3 };
    struct etl_builder *etl = event_scenario();
    add_run(etl, MAIN, 10, 20, 900, ETL_WAIT_QUEUE);
    add_run(etl, WORKER, 980, 990, 1150, ETL_WAIT_USER_REQUEST);
    add_run(etl, WORKER, 1300, 1350, 1600, ETL_WAIT_QUEUE);
    add_run(etl, OTHER_WORKER, 1180, 1190, 1400, ETL_WAIT_QUEUE);
    add_request(etl, 100, MAIN, 1500, WORKER, REQUEST, 0);
    etl_add_app_event(etl, (struct etl_app_event){.us = 1050,
                                                  .tid = WORKER,
                                                  .name = "Query",
                                                  .opcode = ETL_OPCODE_START,
                                                  .activity = INNER,
                                                  .parent_activity = REQUEST});
    if (has_task_events) {
        add_step(etl, 200, MAIN, ETL_TASK_WAIT_BEGIN, 7, REQUEST);
        add_step(etl, 800, MAIN, ETL_TASK_WAIT_BEGIN, 8, OTHER);
        add_step(etl, 1000, WORKER, ETL_TASK_WAIT_END, 7, 0);
        add_step(etl, 1100, WORKER, ETL_TASK_SCHEDULED, 9, INNER);
        etl_add_task_event(etl, (struct etl_task_event){.us = 1140,
                                                        .tid = WORKER,
                                                        .step = ETL_TASK_WAIT_BEGIN,
                                                        .task = 9,
                                                        .activity = INNER,
                                                        .is_synchronous = true});
        add_step(etl, 1200, OTHER_WORKER, ETL_TASK_STARTED, 9, 0);
        add_step(etl, 1300, OTHER_WORKER, ETL_TASK_COMPLETED, 9, 0);
        add_step(etl, 1360, WORKER, ETL_TASK_WAIT_END, 9, INNER);
        add_step(etl, 1361, WORKER, ETL_TASK_CONTINUATION_COMPLETE, 9, INNER);
        add_step(etl, 1550, WORKER, ETL_TASK_CONTINUATION_COMPLETE, 7, 0);
    }
    return etl;
}

Test(find_regions, follows_async_work_across_threads_or_warns) {
    struct etl_builder *followed = async_scenario(true);
    expect_answer(
        followed, "find_regions", "{'name': 'Request'}",
        "{'warnings': [], 'slowest': [{'durationUs': 1400, 'threadCount': 3, 'runningUs': 500, 'readyUs': 50, "
        "'blockedUs': 150, 'awaitingUs': 800, 'scope': {'pid': 100, 'tid': null}}]}");
    expect_answer(followed, "query_events", "{'event': 'TaskWait', 'top': 1}",
                  "{'rows': [{'provider': 'System.Threading.Tasks.TplEventSource', "
                  "'fields': {'TaskID': 7, 'Behavior': 'Asynchronous'}}]}");
    struct etl_builder *lost = async_scenario(false);
    const cJSON *answer = ask(lost, "find_regions", "{'name': 'Request'}");
    expect_json(answer, "{'slowest': [{'durationUs': 1400, 'isStartThreadOnly': true, 'awaitingUs': null}]}");
    cr_expect(has_warning(answer, "async_not_followed"));
    etl_builder_destroy(followed);
    etl_builder_destroy(lost);
}

Test(find_regions, waits_and_busy_stretches_stand_in_for_ui_delays) {
    enum { WAITS_FOR_MESSAGES = 13 };
    struct etl_builder *etl = event_scenario();
    add_run(etl, MAIN, 100, 100, 1000, WAITS_FOR_MESSAGES);
    add_run(etl, MAIN, 900000, 900000, 950000, ETL_WAIT_PAGE_IN);
    add_run(etl, MAIN, 950500, 950500, 1000000, ETL_WAIT_LPC_REPLY);
    add_run(etl, MAIN, 1300000, 1300000, 1301000, WAITS_FOR_MESSAGES);
    add_run(etl, WORKER, 100, 100, 1000, ETL_WAIT_USER_REQUEST);
    add_run(etl, WORKER, 1400000, 1400000, 1401000, ETL_WAIT_QUEUE);
    const cJSON *answer = ask(etl, "find_regions", "{}");
    expect_json(answer,
                "{'regions': [{'kind': 'wait', 'count': 1}, {'kind': 'busy', 'count': 1}], 'slowest': ["
                "{'startUs': 1000000, 'blockedUs': 300000, 'tid': 101}, {'startUs': 900000, 'durationUs': 100000}]}");
    cr_expect(has_warning(answer, "stand in"));
    expect_answer(etl, "find_regions", "{'tid': 102}", "{'slowest': [{'durationUs': 1399000}]}");
    expect_answer(etl, "find_regions", "{'startUs': 990000, 'endUs': 991000}", "{'slowest': [{'durationUs': 100000}]}");

    etl_add_ui_delay(etl, (struct etl_ui_delay){.us = 1300500, .tid = MAIN, .delay_ms = 400});
    expect_answer(etl, "find_regions", "{'kind': 'ui', 'endUs': 1000000}",
                  "{'regions': [{'kind': 'uiDelay'}], 'slowest': [{'startUs': 900500, 'blockedUs': 300500}]}");
    etl_builder_destroy(etl);
}

Test(find_regions, samples_show_busy_stretches_without_switches) {
    struct etl_builder *etl = event_scenario();
    for (int64_t ms = 1; ms <= 60; ms++) {
        etl_add_sample(etl, (struct etl_sample){.us = 1000 * (ms <= 51 ? ms : 10 * ms), .tid = MAIN, .stack = "spin"});
    }
    expect_answer(etl, "find_regions", "{}", "{'slowest': [{'name': 'Busy stretch', 'durationUs': 50000}]}");
    etl_builder_destroy(etl);
}

// The lengths are the events' own DelayTimeMs and TimeSinceOldestInputMs. PowerPoint was waiting, not computing.
Test(find_regions, finds_the_ui_delays_of_a_slow_powerpoint) {
    const cJSON *answer = ask(real_trace("win7-powerpoint"), "find_regions", "{}");
    expect_json(answer,
                "{'regions': [{'name': 'MessageCheckDelay', 'count': 2}, {'name': 'InputProcessDelay', 'count': 2}], "
                "'slowest': [{'processName': 'POWERPNT', 'tid': 5984, 'durationUs': 1294000}, "
                "{'durationUs': 1154000}, {'durationUs': 1108000}, {'durationUs': 967000}]}");
    cr_expect_gt(int_at(answer, "slowest.0.blockedUs"), 1250000);
}

struct http_event {
    uint64_t request, ticks;
    bool is_last;
};

static int compare_http_events(const void *a, const void *b) {
    const struct http_event *first = a;
    const struct http_event *second = b;
    return first->request == second->request ? COMPARE(first->ticks, second->ticks)
                                             : COMPARE(first->request, second->request);
}

// Reads the file's 8 KB buffers without etwlens, and keys by the RequestId that leads each payload.
static size_t read_http_events(struct http_event *events, size_t room) {
    enum { BUFFER = 8192, HEADER = 80, RECEIVED = 1, SEND_COMPLETE = 10, FAST_SEND = 12 };
    struct bytes file;
    cr_assert(whole_file_read(test_arena(), real_trace("http-server"), SIZE_MAX, &file, &(struct error){0}));
    size_t count = 0;
    for (const uint8_t *buffer = file.data + BUFFER; buffer < file.data + file.size; buffer += BUFFER) {
        for (const uint8_t *at = buffer + 72; at < buffer + load_le32(buffer + 48); at += (load_le16(at) + 7) & ~7) {
            unsigned id = load_le16(at + 40);
            const uint8_t *payload = at + HEADER + (load_le16(at + 4) & 1 ? 24 : 0); // after a related activity id
            if ((id == RECEIVED || id == SEND_COMPLETE || id == FAST_SEND) && count < room) {
                events[count++] = (struct http_event){load_le64(payload), load_le64(at + 16), id != RECEIVED};
            }
        }
    }
    qsort(events, count, sizeof *events, compare_http_events);
    return count;
}

Test(find_regions, times_the_requests_of_a_real_web_server) {
    enum { REQUESTS = 291, TICKS_PER_SECOND = 1818300 };
    static struct http_event events[2 * REQUESTS + 1];
    cr_assert_eq(read_http_events(events, COUNT_OF(events)), 2 * REQUESTS);
    const cJSON *answer = ask(real_trace("http-server"), "find_regions", "{'top': 1000}");
    expect_json(answer, "{'regions': [{'name': 'HttpRequest', 'count': 291, 'unfinishedCount': null}]}");
    for (const struct http_event *start = events; start < events + 2 * REQUESTS; start += 2) {
        cr_assert(start[0].request == start[1].request && !start[0].is_last && start[1].is_last);
        // HTTP.sys makes the request's activity id from its RequestId.
        const cJSON *row =
            find_row(json_at(answer, "slowest"), "{'relatedActivityId': '%08x-%04x-%04x-b63f-84710c7967bb'}",
                     (unsigned)(start->request & UINT32_MAX), (unsigned)(start->request >> 32 & 0xFFFF),
                     (unsigned)(start->request >> 48));
        int64_t us = (int64_t)((start[1].ticks - start[0].ticks) * 1000000 / TICKS_PER_SECOND);
        cr_assert(row);
        cr_expect(llabs(int_at(row, "durationUs") - us) <= 1, "%" PRId64 " us: %s", us, json_text(row));
    }
    expect_answer(real_trace("http-server"), "find_regions", "{'startEvent': '2', 'stopEvent': '12'}",
                  "{'regions': [{'pairedBy': 'activity', 'count': 289, 'unfinishedCount': 2}]}");
}
