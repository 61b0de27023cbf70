// The I/O tools against answers that owe nothing to etwlens: TraceEvent's for real traces, and the generator's own.
#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>

#include "support/answers.h"

// Sums a field over the rows for one file. TraceEvent puts all unnamed files in one row, named "".
static int64_t sum_for_file(const cJSON *rows, const char *file, const char *field) {
    int64_t sum = 0;
    const cJSON *row;
    cJSON_ArrayForEach(row, rows) {
        const char *name = string_at(row, "file");
        sum += (*file ? strcmp(name, file) : strncmp(name, "<unmapped:", 10)) == 0 ? int_at(row, field) : 0;
    }
    return sum;
}

static void check_disk(const char *name, const cJSON *expected) {
    const cJSON *stacks = ask(real_trace(name), "disk_io_top_stacks", "{'top': 1}");
    EXPECT_SAME(name, int_at(stacks, "readBytes"), int_or_zero(expected, "readBytes"));
    EXPECT_SAME(name, int_at(stacks, "writeBytes"), int_or_zero(expected, "writeBytes"));
    const cJSON *answer = ask(real_trace(name), "disk_io_analysis", "{'top': 1000, 'bucketUs': 1000000}");
    EXPECT_SAME(name, int_at(answer, "summary.metrics.totalBytes"), int_at(stacks, "totalBytes"));
    EXPECT_SAME(name, int_at(answer, "summary.metrics.readCount"), int_or_zero(expected, "reads"));
    EXPECT_SAME(name, int_at(answer, "summary.metrics.writeCount"), int_or_zero(expected, "writes"));
    EXPECT_SAME(name, sum_of(json_at(answer, "timeline"), "readBytes"), int_or_zero(expected, "readBytes"));
    const cJSON *rows = json_at(answer, "topFiles");
    const cJSON *row;
    cJSON_ArrayForEach(row, cJSON_GetObjectItem(expected, "byFile")) {
        const char *file = string_at(row, "file");
        EXPECT_SAME(file, sum_for_file(rows, file, "metrics.readBytes"), int_at(row, "readBytes"));
        EXPECT_SAME(file, sum_for_file(rows, file, "metrics.writeBytes"), int_at(row, "writeBytes"));
        EXPECT_SAME(file, sum_for_file(rows, file, "metrics.totalCount"), int_at(row, "count"));
    }
}

static void check_hard_faults(const char *name, const cJSON *expected) {
    const cJSON *answer = ask(real_trace(name), "hard_fault_by_file", "{'top': 1000}");
    EXPECT_SAME(name, int_at(answer, "totalPageInBytes"), int_or_zero(expected, "bytes"));
    EXPECT_SAME(name, int_at(answer, "totalFaultCount"), int_or_zero(expected, "count"));
    cr_expect_float_eq(real_at(answer, "totalLatencyUs"), expected ? 1000 * real_at(expected, "totalMs") : 0, 1.5, "%s",
                       name);
    const cJSON *row;
    cJSON_ArrayForEach(row, cJSON_GetObjectItem(expected, "byFile")) {
        const char *file = string_at(row, "file");
        EXPECT_SAME(file, sum_for_file(json_at(answer, "rows"), file, "pageInBytes"), int_at(row, "bytes"));
        EXPECT_SAME(file, sum_for_file(json_at(answer, "rows"), file, "pageInCount"), int_at(row, "count"));
    }
    cJSON_ArrayForEach(row, cJSON_GetObjectItem(expected, "byProcess")) {
        answer = ask(real_trace(name), "hard_fault_top_stacks", "{'pid': %" PRId64 ", 'top': 1}", int_at(row, "pid"));
        EXPECT_SAME(name, int_at(answer, "totalPageInBytes"), int_at(row, "bytes"));
        EXPECT_SAME(name, int_at(answer, "totalFaultCount"), int_at(row, "count"));
    }
}

// Each interval is a whole number of microseconds, off by less than one either way, so the error of a sum grows as the
// square root of their number.
static void expect_time(const char *name, int64_t actual_us, const cJSON *expected) {
    double tolerance = 1 + 2 * sqrt((double)int_or_zero(expected, "count"));
    cr_expect_float_eq((double)actual_us, expected ? 1000 * real_at(expected, "totalMs") : 0, tolerance, "%s: %" PRId64,
                       name, actual_us);
}

static void check_drivers(const char *name, const char *kind, const cJSON *drivers, const cJSON *expected) {
    const cJSON *row;
    cJSON_ArrayForEach(row, cJSON_GetObjectItem(expected, "byDriver")) {
        const char *driver = string_at(row, "driver");
        const cJSON *found = find_row(drivers, "{'driver': '%s', 'kind': '%s'}", driver, kind);
        cr_assert(found, "%s: no %s of %s", name, kind, driver);
        EXPECT_SAME(driver, int_at(found, "count"), int_at(row, "count"));
        expect_time(driver, int_at(found, "totalUs"), row);
        cr_expect_float_eq(real_at(found, "maxUs"), 1000 * real_at(row, "maxMs"), 1.1, "%s", driver);
    }
}

static void check_interrupts(const char *name, const cJSON *dpc, const cJSON *isr) {
    const cJSON *answer = ask(real_trace(name), "interrupt_top_stacks", "{'top': 100}");
    EXPECT_SAME(name, int_at(answer, "dpcCount"), int_or_zero(dpc, "count"));
    EXPECT_SAME(name, int_at(answer, "isrCount"), int_or_zero(isr, "count"));
    expect_time(name, int_at(answer, "dpcUs"), dpc);
    expect_time(name, int_at(answer, "isrUs"), isr);
    check_drivers(name, "DPC", json_at(answer, "topDrivers"), dpc);
    check_drivers(name, "ISR", json_at(answer, "topDrivers"), isr);
}

static void check_network(const char *name, const cJSON *expected) {
    const cJSON *answer = ask(real_trace(name), "net_top_stacks", "{'top': 1}");
    EXPECT_SAME(name, int_at(answer, "tcpBytes"),
                int_or_zero(expected, "tcpSend.bytes") + int_or_zero(expected, "tcpRecv.bytes"));
    EXPECT_SAME(name, int_at(answer, "udpBytes"),
                int_or_zero(expected, "udpSend.bytes") + int_or_zero(expected, "udpRecv.bytes"));
    EXPECT_SAME(name, int_at(answer, "totalOpCount"),
                int_or_zero(expected, "tcpSend.count") + int_or_zero(expected, "tcpRecv.count") +
                    int_or_zero(expected, "udpSend.count") + int_or_zero(expected, "udpRecv.count"));
    const cJSON *connections =
        json_at(ask(real_trace(name), "net_connections", "{'includeExisting': true, 'top': 1000}"), "connections");
    EXPECT_SAME(name, sum_of(connections, "sentBytes"), int_or_zero(expected, "tcpSend.bytes"));
    EXPECT_SAME(name, sum_of(connections, "receivedBytes"), int_or_zero(expected, "tcpRecv.bytes"));
    const cJSON *row;
    cJSON_ArrayForEach(row, cJSON_GetObjectItem(expected, "byProcess")) {
        answer = ask(real_trace(name), "net_top_stacks", "{'pid': %" PRId64 ", 'top': 1}", int_at(row, "pid"));
        EXPECT_SAME(name, int_at(answer, "sentBytes"), int_at(row, "sendBytes"));
        EXPECT_SAME(name, int_at(answer, "receivedBytes"), int_at(row, "recvBytes"));
    }
}

// The heaviest function's edges must carry the weight that the ranking gives it.
static void check_edges(const char *name, const char *source, const char *weight) {
    const cJSON *ranking = ask(real_trace(name), arena_format(test_arena(), "%s_top_stacks", source), "{'top': 1}");
    const cJSON *row = json_at(ranking, "rows.0");
    if (row) {
        const cJSON *edges = ask(real_trace(name), arena_format(test_arena(), "%s_caller_callee", source),
                                 "{'function': '%s', 'top': 1000}", string_at(row, "function"));
        EXPECT_SAME(name, sum_of(json_at(edges, "callers"), "inclusiveMetric"), int_at(row, weight));
        EXPECT_SAME(name, sum_of(json_at(edges, "callees"), "inclusiveMetric"), int_at(row, weight));
    }
}

// These are here because loading the traces is what takes the time.
static void check_what_would_mislead(void) {
    const char *powerpoint = real_trace("win7-powerpoint");
    cr_expect(has_warning(ask(powerpoint, "interrupt_top_stacks", "{}"), "sampling_interrupts"));
    cr_expect(has_warning(ask(powerpoint, "disk_io_analysis", "{}"), "tracing_io"));
    const char *dotnet = real_trace("net452-x64");
    cr_expect_not(has_warning(ask(dotnet, "disk_io_analysis", "{}"), "tracing_io"));
    cr_expect(has_warning(ask(dotnet, "file_io_top_files", "{}"), "other_file_provider"));
    const cJSON *connections = ask(dotnet, "net_connections", "{}");
    cr_expect(has_warning(connections, "existing_connections"));
    cr_expect_not(has_warning(connections, "no_events_in_scope"));
    cr_expect(has_warning(ask(real_trace("kernel-network"), "net_connections", "{}"), "other_network_provider"));
}

Test(io_totals, equal_trace_event_on_every_real_trace) {
    for (const char *const *name = real_traces; *name; name++) {
        const cJSON *expected = expected_answers(*name);
        check_disk(*name, json_at(expected, "disk"));
        check_hard_faults(*name, json_at(expected, "hardFaults"));
        check_interrupts(*name, json_at(expected, "dpc"), json_at(expected, "isr"));
        check_network(*name, json_at(expected, "network"));
        check_edges(*name, "disk_io", "inclusiveBytes");
        check_edges(*name, "hard_fault", "inclusivePageInBytes");
        check_edges(*name, "interrupt", "inclusiveUs");
    }
    check_what_would_mislead();
}

Test(io_totals, equal_what_the_generator_prints) {
    static const char *const pairs[][3] = {
        {"file_io_top_stacks", "totalBytes", "file_bytes"},
        {"file_io_top_files", "totalBytes", "file_bytes"},
        {"disk_io_top_stacks", "totalBytes", "disk_bytes"},
        {"disk_io_analysis", "summary.metrics.totalBytes", "disk_bytes"},
        {"hard_fault_top_stacks", "totalPageInBytes", "fault_bytes"},
        {"hard_fault_by_file", "totalPageInBytes", "fault_bytes"},
        {"virtual_alloc_top_stacks", "allocatedBytes", "virtual_alloc_bytes"},
        {"virtual_alloc_top_stacks", "freedBytes", "virtual_free_bytes"},
        {"heap_alloc_top_stacks", "totalBytes", "heap_bytes"},
        {"find_leaks", "allocatedBytes", "heap_bytes"},
        {"registry_top_stacks", "totalOps", "registry_ops"},
        {"registry_top_stacks", "topKeys.0.count", "registry_ops"},
        {"alpc_top_stacks", "totalEvents", "alpc_events"},
        {"net_top_stacks", "totalBytes", "net_bytes"},
        {"interrupt_top_stacks", "totalCount", "dpcs"},
        {"inspect_trace", "metadata.providerEvents.totalEventCount", "records"},
    };
    const cJSON *totals;
    const char *trace = busy_trace(12, &totals);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const cJSON *answer = ask(trace, pairs[i][0], "{}");
        cr_expect_gt(int_at(totals, pairs[i][2]), 0);
        EXPECT_SAME(pairs[i][0], int_at(answer, pairs[i][1]), int_at(totals, pairs[i][2]));
        cr_expect_lt(strlen(json_text(answer)), 24 * 1024, "%s", pairs[i][0]);
    }
    const cJSON *leaks = ask(trace, "find_leaks", "{'source': 'virtual_alloc'}");
    EXPECT_SAME("find_leaks", int_at(leaks, "outstandingBytes"),
                int_at(totals, "virtual_alloc_bytes") - int_at(totals, "virtual_free_bytes"));
}
