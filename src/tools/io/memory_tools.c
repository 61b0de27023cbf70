// Hard faults, virtual memory and the heap.
#include "tools/io/io_tools.h"

const struct stack_source hard_fault_stacks = {
    .source = &hard_fault_source,
    .noun = "hard faults",
    .needs = "HardFaults events",
    .weight_suffix = "PageInBytes",
    .count_suffix = "FaultCount",
    .metric_name = "pageInBytes",
    .total_weight = "totalPageInBytes",
    .total_count = "totalFaultCount",
    .args = ARGS(FILE_CONTAINS_ARG),
    .prepare = prepare_file_filter,
    .write_extras = write_top_processes,
};

static bool write_virtual_extras(struct call *call, const struct source_query *query,
                                 const struct source_totals *totals) {
    uint64_t allocated = MIN(totals->part_weights[PART_ALLOCATED], INT64_MAX);
    uint64_t freed = MIN(totals->part_weights[PART_FREED], INT64_MAX);
    json_int(call->out, "netObservedOperationBytes", (int64_t)allocated - (int64_t)freed);
    return write_top_processes(call, query, totals);
}

const struct stack_source virtual_alloc_stacks = {
    .source = &virtual_alloc_source,
    .noun = "virtual allocations and frees",
    .needs = "VirtualAllocation events",
    .weight_suffix = "Bytes",
    .count_suffix = "OpCount",
    .metric_name = "vallocBytes",
    .total_weight = "totalBytes",
    .total_count = "totalOpCount",
    .part_weights = {"allocatedBytes", "freedBytes"},
    .part_counts = {"allocatedCount", "freedCount"},
    .write_extras = write_virtual_extras,
};

static bool write_heap_extras(struct call *call, const struct source_query *query, const struct source_totals *totals) {
    struct heap_free_totals frees = sum_heap_frees(query->trace, &query->scope, query->stacks);
    json_uint(call->out, "freedBytes", frees.bytes);
    json_uint(call->out, "freedCount", frees.count);
    json_uint(call->out, "unmatchedFreeCount", frees.unmatched_count);
    check_heap_frees(call);
    return write_top_processes(call, query, totals);
}

void check_heap_frees(struct call *call) {
    check_supporting_records(call, "heap frees", HOOKS(0x1023, 0x1024));
}

const struct stack_source heap_alloc_stacks = {
    .source = &heap_alloc_source,
    .noun = "heap allocations",
    .needs = "heap events, turned on for the process",
    .weight_suffix = "Bytes",
    .count_suffix = "EventCount",
    .metric_name = "heapBytes",
    .total_weight = "totalBytes",
    .total_count = "totalEventCount",
    .part_weights = {"allocBytes", "reallocBytes"},
    .write_extras = write_heap_extras,
};

static bool answer_faults_by_file(struct call *call) {
    static const enum tally_order orders[] = {TALLY_BY_BYTES, TALLY_BY_COUNT, TALLY_BY_LONGEST, TALLY_BY_TIME};
    struct source_query query;
    if (!call_source_query(call, &hard_fault_stacks, &query)) {
        return false;
    }
    struct tally files = rank_faulted_files(&query, orders[arg_choice(call, "orderBy")]);
    struct tally_row total = {0};
    uint64_t unnamed_bytes = 0;
    for (size_t i = 0; i < files.rows.count; i++) {
        const struct tally_row *row = &files.rows.items[i];
        total.bytes += row->bytes;
        total.count += row->count;
        total.ns = add_saturating(total.ns, row->ns);
        unnamed_bytes += call->trace->file_paths.items[row->id].is_named ? 0 : row->bytes;
    }
    call_check_family(call, HAS_HARD_FAULTS, total.count);
    check_file_names(call, unnamed_bytes, total.bytes);
    json_uint(call->out, "totalPageInBytes", total.bytes);
    json_uint(call->out, "totalFaultCount", total.count);
    write_total_us(call, "totalLatencyUs", total.ns);
    struct page page = page_rows(call, "rows", files.rows.count);
    for (size_t i; page_next(&page, &i);) {
        const struct tally_row *row = &files.rows.items[i];
        json_begin_object(call->out, NULL);
        json_string(call->out, "file", row->name);
        json_uint(call->out, "pageInBytes", row->bytes);
        json_uint(call->out, "pageInCount", row->count);
        write_total_us(call, "totalLatencyUs", row->ns);
        write_us(call, "maxLatencyUs", row->longest_ns);
        write_us(call, "maxLatencyTimeUs", row->longest_at_ns + row->longest_ns);
        json_end_object(call->out);
    }
    return true;
}

const struct tool memory_tools[] = {
    {
        .name = "hard_fault_by_file",
        .title = "Files paged in",
        .description = "Ranks files by hard faults: pages that a thread had to wait for from disk.",
        .details = "`rows[]{file, pageInBytes, pageInCount, totalLatencyUs, maxLatencyUs, maxLatencyTimeUs}`, "
                   "`totalPageInBytes`, `totalFaultCount` and `totalLatencyUs`. `maxLatencyTimeUs` is when the slowest "
                   "fault ended. See [Memory](memory.md#hard-faults).",
        .arg_groups = ARGS_TRACE | ARGS_SCOPE | ARGS_PAGING,
        .top = 50,
        .args = ARGS({"orderBy", ARG_CHOICE, "Ranking", .choices = CHOICES("bytes", "count", "max_latency", "time"),
                      .fallback = "bytes"},
                     FILE_CONTAINS_ARG),
        .handler = answer_faults_by_file,
        .example = "{\"path\": \"app.etl\", \"orderBy\": \"max_latency\"}",
        .needs = "HardFaults events",
        .checked = CHECKED_ON_REAL,
    },
    {
        TOP_STACKS_TOOL("hard_fault_top_stacks", &hard_fault_stacks, 30),
        .title = "Code that takes hard faults",
        .description = "Ranks functions by the bytes that their hard faults read from disk. The leaf is always the "
                       "kernel, so use sortBy inclusive.",
        .details = "Adds `topProcesses[]{pid, processName, bytes, count}`.",
        .example = "{\"path\": \"app.etl\"}",
        .checked = CHECKED_ON_REAL,
    },
    {
        CALLER_CALLEE_TOOL("hard_fault_caller_callee", &hard_fault_stacks),
        .title = "Callers and callees by hard faults",
        .description = "One function's callers and callees, by bytes paged in.",
        .example = "{\"path\": \"app.etl\", \"function\": \"ntoskrnl!?\"}",
        .checked = CHECKED_ON_REAL,
    },
    {
        TOP_STACKS_TOOL("virtual_alloc_top_stacks", &virtual_alloc_stacks, 30),
        .title = "Virtual memory traffic",
        .description =
            "Ranks functions by VirtualAlloc plus VirtualFree bytes. That is traffic; for growth use find_leaks.",
        .details = "Adds `allocatedBytes`, `allocatedCount`, `freedBytes`, `freedCount`, their difference "
                   "`netObservedOperationBytes`, and `topProcesses[]{pid, processName, bytes, count}`. Reservations "
                   "and repeated commits count in full.",
        .example = "{\"path\": \"app.etl\"}",
        .checked = CHECKED_ON_GENERATED,
    },
    {
        CALLER_CALLEE_TOOL("virtual_alloc_caller_callee", &virtual_alloc_stacks),
        .title = "Callers and callees by virtual memory",
        .description = "One function's callers and callees, by virtual bytes allocated and freed.",
        .example = "{\"path\": \"app.etl\", \"function\": \"ntdll!?\"}",
        .checked = CHECKED_ON_GENERATED,
    },
    {
        TOP_STACKS_TOOL("heap_alloc_top_stacks", &heap_alloc_stacks, 50),
        .title = "Native heap allocations",
        .description = "Ranks functions by native heap bytes allocated, freed or not. For what stays use find_leaks.",
        .details = "Adds `allocBytes`, `reallocBytes`, `freedBytes` and `freedCount` (blocks that ended in the scope), "
                   "`unmatchedFreeCount` (frees of blocks older than the trace) and `topProcesses[]{pid, processName, "
                   "bytes, count}`.",
        .example = "{\"path\": \"app.etl\"}",
        .checked = CHECKED_ON_GENERATED,
    },
    {
        CALLER_CALLEE_TOOL("heap_alloc_caller_callee", &heap_alloc_stacks),
        .title = "Callers and callees by heap bytes",
        .description = "One function's callers and callees, by native heap bytes allocated.",
        .example = "{\"path\": \"app.etl\", \"function\": \"ntdll!?\"}",
        .checked = CHECKED_ON_GENERATED,
    },
    {0},
};
