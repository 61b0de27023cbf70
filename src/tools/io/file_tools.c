// What programs asked of files.
#include <inttypes.h>

#include "analysis/io/file_activity.h"
#include "tools/io/io_tools.h"

#define FILE_FILTER_ARGS                                                                       \
    FILE_CONTAINS_ARG, {                                                                       \
        "includePaging", ARG_BOOL, "Count paging I/O", .fallback = "true", .is_unlisted = true \
    }

static void check_paging(struct call *call, uint64_t paging_bytes, uint64_t bytes) {
    if (paging_bytes && paging_bytes < bytes) {
        call_warn(call, "paging_io_included",
                  "%" PRIu64 " bytes are paging I/O, by which the cache may move bytes that a program's own read or "
                  "write also reports. Pass includePaging: false for programs' requests alone.",
                  paging_bytes);
    }
}

static bool write_file_extras(struct call *call, const struct source_query *query, const struct source_totals *totals) {
    struct path_filter filter = query->filter ? *(const struct path_filter *)query->filter : (struct path_filter){0};
    filter.skips_paging = true;
    struct source_query without_paging = *query;
    without_paging.filter = &filter;
    uint64_t paging_bytes = totals->weight - source_sum(&without_paging).weight;
    json_uint(call->out, "pagingBytes", paging_bytes);
    check_paging(call, paging_bytes, totals->weight);
    check_other_provider(call, HAS_FILE_IO);
    return write_top_processes(call, query, totals);
}

const struct stack_source file_io_stacks = {
    .source = &file_io_source,
    .noun = "file reads and writes",
    .needs = "FileIO and FileIOInit events",
    .weight_suffix = "Bytes",
    .count_suffix = "OpCount",
    .metric_name = "ioBytes",
    .total_weight = "totalBytes",
    .total_count = "totalOpCount",
    .part_weights = {"readBytes", "writeBytes"},
    .args = ARGS(FILE_FILTER_ARGS),
    .prepare = prepare_file_filter,
    .write_extras = write_file_extras,
};

// A time that was not recorded is left out, since 0 would read as "fast".
static void write_usage(struct call *call, const struct file_activity *activity, const struct file_usage *usage) {
    json_uint(call->out, "readBytes", usage->read_bytes);
    json_uint(call->out, "readCount", usage->read_count);
    json_uint(call->out, "writeBytes", usage->write_bytes);
    json_uint(call->out, "writeCount", usage->write_count);
    json_uint(call->out, "pagingBytes", usage->paging_bytes);
    json_uint(call->out, "openCount", usage->open_count);
    json_uint(call->out, "otherCount", usage->other_count);
    if (activity->finished_count) {
        json_uint(call->out, "failedCount", usage->failed_count);
        write_total_us(call, "ioTimeUs", usage->io_ns);
        write_us(call, "maxLatencyUs", usage->longest_ns);
    }
    if (call->trace->filter_calls.count) {
        write_total_us(call, "filterTimeUs", usage->filter_ns);
    }
}

static void write_operations(struct call *call, const struct file_activity *activity) {
    json_begin_array(call->out, "operations");
    for (unsigned i = 0; i < FILE_OP_COUNT; i++) {
        const struct file_usage *usage = &activity->operations[i];
        if (!file_usage_count(usage) && !usage->io_ns) {
            continue;
        }
        json_begin_object(call->out, NULL);
        json_string(call->out, "operation", file_operation_name(i));
        json_uint(call->out, "count", file_usage_count(usage));
        if (activity->finished_count) {
            json_uint(call->out, "failedCount", usage->failed_count);
            write_total_us(call, "ioTimeUs", usage->io_ns);
        }
        json_end_object(call->out);
    }
    json_end_array(call->out);
}

static void write_filter_drivers(struct call *call, const struct tally *filters) {
    struct page page = page_beside(call, "filterDrivers", filters->rows.count, 2 * SIDE_ROWS);
    for (size_t i; page_next(&page, &i);) {
        const struct tally_row *row = &filters->rows.items[i];
        json_begin_object(call->out, NULL);
        json_string(call->out, "driver", row->name);
        write_total_us(call, "timeUs", row->ns);
        json_uint(call->out, "callCount", row->count);
        write_us(call, "maxUs", row->longest_ns);
        write_us(call, "maxTimeUs", row->longest_at_ns);
        json_end_object(call->out);
    }
}

static void check_file_activity(struct call *call, const struct file_activity *activity) {
    const struct trace *trace = call->trace;
    struct family_counts counts = trace_family_counts(trace, HAS_FILE_IO);
    if (counts.count || !(trace->file_ops.count + trace->filter_calls.count)) {
        call_check_family(call, HAS_FILE_IO, activity->files.count);
    } else {
        counts.count = trace->file_ops.count + trace->filter_calls.count; // none of them a read or a write
        call_check_events(call, "file operations", counts, activity->files.count, "");
    }
    check_other_provider(call, HAS_FILE_IO);
    if (activity->unfinished_count) {
        call_warn(call, "operations_without_end",
                  "%" PRIu64 " operations have no recorded end, so their time and status are left out. %s",
                  activity->unfinished_count,
                  activity->finished_count ? "They were still pending when recording stopped, or their ends were lost."
                                           : "Record the FileIO keyword as well as FileIOInit.");
    }
    uint64_t unnamed_bytes = 0;
    for (size_t i = 0; i < activity->files.count; i++) {
        const struct file_usage *usage = &activity->files.items[i];
        unnamed_bytes += trace->file_paths.items[usage->file].is_named ? 0 : usage->read_bytes + usage->write_bytes;
    }
    uint64_t bytes = activity->total.read_bytes + activity->total.write_bytes;
    check_file_names(call, unnamed_bytes, bytes);
    check_paging(call, activity->total.paging_bytes, bytes);
    check_supporting_records(call, "other file operations, their ends and filter calls",
                             HOOKS(0x0440, 0x0441, 0x0442, 0x0445, 0x0446, 0x0447, 0x0448, 0x0449, 0x044A, 0x044B,
                                   0x044C, 0x044D, 0x044F, 0x0450, 0x0462, 0x0463));
}

static bool answer_top_files(struct call *call) {
    struct source_query query;
    if (!call_source_query(call, &file_io_stacks, &query)) {
        return false;
    }
    struct file_activity activity = file_activity_of(&query, arg_choice(call, "orderBy"));
    check_file_activity(call, &activity);
    json_uint(call->out, "totalBytes", activity.total.read_bytes + activity.total.write_bytes);
    json_uint(call->out, "fileCount", activity.files.count);
    json_begin_object(call->out, "totals");
    write_usage(call, &activity, &activity.total);
    json_end_object(call->out);
    write_operations(call, &activity);
    if (call->trace->filter_calls.count) {
        write_filter_drivers(call, &activity.filters);
    }
    struct page page = page_rows(call, "rows", activity.files.count);
    for (size_t i; page_next(&page, &i);) {
        json_begin_object(call->out, NULL);
        write_file(call, call->trace, activity.files.items[i].file);
        write_usage(call, &activity, &activity.files.items[i]);
        json_end_object(call->out);
    }
    return true;
}

const struct tool file_tools[] = {
    {
        .name = "file_io_top_files",
        .title = "Busiest files",
        .description =
            "Ranks files by bytes, time in I/O or operations, cache hits included. Also gives time by filter "
            "driver, where an antivirus's cost shows.",
        .details = "`rows[]{file, readBytes, readCount, writeBytes, writeCount, pagingBytes, openCount, otherCount, "
                   "failedCount?, ioTimeUs?, maxLatencyUs?, filterTimeUs?}`, the same fields summed in `totals`, "
                   "`totalBytes`, `fileCount`, `operations[]{operation, count, failedCount?, ioTimeUs?}` and "
                   "`filterDrivers?[]{driver, timeUs, callCount, maxUs, maxTimeUs}`. Times and failures are absent "
                   "where no operation's end was recorded, and filter fields where no minifilter event was. "
                   "See [I/O](io.md#files).",
        .arg_groups = ARGS_TRACE | ARGS_SCOPE | ARGS_PAGING,
        .top = 50,
        .args =
            ARGS({"orderBy", ARG_CHOICE, "Ranking", .choices = CHOICES("bytes", "time", "count"), .fallback = "bytes"},
                 FILE_FILTER_ARGS),
        .handler = answer_top_files,
        .example = "{\"path\": \"app.etl\", \"orderBy\": \"time\", \"top\": 10}",
        .needs = "FileIO and FileIOInit events; minifilter events for filter drivers",
        .checked = CHECKED_ON_GENERATED,
        .is_core = true,
    },
    {
        TOP_STACKS_TOOL("file_io_top_stacks", &file_io_stacks, 30),
        .title = "Code that reads and writes files",
        .description = "Ranks functions by the bytes of their file reads and writes, cache hits included.",
        .details =
            "Adds `readBytes`, `writeBytes`, `pagingBytes` and `topProcesses[]{pid, processName, bytes, count}`.",
        .example = "{\"path\": \"app.etl\", \"fileContains\": \".log\"}",
        .checked = CHECKED_ON_GENERATED,
    },
    {
        CALLER_CALLEE_TOOL("file_io_caller_callee", &file_io_stacks),
        .title = "Callers and callees by file I/O",
        .description = "One function's callers and callees, by file bytes.",
        .example = "{\"path\": \"app.etl\", \"function\": \"ntdll!?\"}",
        .checked = CHECKED_ON_GENERATED,
    },
    {0},
};
