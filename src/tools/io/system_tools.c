// The registry, interrupts and ALPC.
#include "tools/io/io_tools.h"

static void write_registry_rows(struct call *call, const char *key, const char *field, const struct tally *tally) {
    struct page page = page_beside(call, key, tally->rows.count, 2 * SIDE_ROWS);
    for (size_t i; page_next(&page, &i);) {
        const struct tally_row *row = &tally->rows.items[i];
        json_begin_object(call->out, NULL);
        json_string(call->out, field, row->name);
        json_uint(call->out, "count", row->count);
        json_uint(call->out, "failedCount", row->failures);
        write_total_us(call, "timeUs", row->ns);
        write_us(call, "maxUs", row->longest_ns);
        json_end_object(call->out);
    }
}

static bool write_registry_extras(struct call *call, const struct source_query *query,
                                  UNUSED const struct source_totals *totals) {
    struct tally keys = rank_registry_keys(query);
    struct tally operations = rank_registry_operations(query);
    write_registry_rows(call, "topKeys", "key", &keys);
    write_registry_rows(call, "operations", "operation", &operations);
    check_supporting_records(call, "registry key names", HOOKS(0x0916, 0x0917, 0x0918, 0x0919));
    check_other_provider(call, HAS_REGISTRY);
    return true;
}

const struct stack_source registry_stacks = {
    .source = &registry_source,
    .noun = "registry operations",
    .needs = "Registry events",
    .weight_suffix = "Ops",
    .metric_name = "regOps",
    .total_weight = "totalOps",
    .args = ARGS({"keyContains", ARG_STRING, "Part of the key's path"}),
    .prepare = prepare_key_filter,
    .write_extras = write_registry_extras,
};

// The timer that takes CPU samples can dwarf every real driver.
static void check_sampling_interrupts(struct call *call, const struct tally *drivers, uint64_t total_us) {
    for (size_t i = 0; i < drivers->rows.count && trace_has(call->trace, HAS_CPU_SAMPLES); i++) {
        const struct tally_row *row = &drivers->rows.items[i];
        if (row->second_id == PART_ISR && strcmp(row->name, "hal") == 0 && row->ns / 1000 > total_us / 10) {
            call_warn(call, "sampling_interrupts",
                      "%.3g%% of this time is in hal's interrupts, which include the timer that takes this trace's "
                      "CPU samples. That is a cost of tracing; record without samples to see the rest.",
                      pct_of(row->ns / 1000, total_us));
        }
    }
}

static bool write_interrupt_extras(struct call *call, const struct source_query *query,
                                   const struct source_totals *totals) {
    struct tally drivers = rank_interrupt_drivers(query);
    check_sampling_interrupts(call, &drivers, totals->weight);
    struct page page = page_beside(call, "topDrivers", drivers.rows.count, 3 * SIDE_ROWS);
    for (size_t i; page_next(&page, &i);) {
        const struct tally_row *row = &drivers.rows.items[i];
        json_begin_object(call->out, NULL);
        json_string(call->out, "driver", row->name);
        json_string(call->out, "kind", row->second_id == PART_ISR ? "ISR" : "DPC");
        write_total_us(call, "totalUs", row->ns);
        json_uint(call->out, "count", row->count);
        write_us(call, "maxUs", row->longest_ns);
        write_us(call, "maxTimeUs", row->longest_at_ns);
        json_end_object(call->out);
    }
    return true;
}

const struct stack_source interrupt_stacks = {
    .source = &interrupt_source,
    .noun = "DPCs and interrupts",
    .needs = "DPC and Interrupt events",
    .weight_suffix = "Us",
    .count_suffix = "Count",
    .metric_name = "interruptUs",
    .total_weight = "totalUs",
    .total_count = "totalCount",
    .part_weights = {"dpcUs", "isrUs"},
    .part_counts = {"dpcCount", "isrCount"},
    .ignores_process = true,
    .write_extras = write_interrupt_extras,
};

static void write_alpc_end(struct call *call, const char *key, uint32_t process) {
    if (process) {
        json_begin_object(call->out, key);
        write_process(call, process);
        json_end_object(call->out);
    }
}

static bool write_alpc_extras(struct call *call, const struct source_query *query,
                              UNUSED const struct source_totals *totals) {
    struct tally routes = rank_alpc_routes(query);
    struct page page = page_beside(call, "topRoutes", routes.rows.count, SIDE_ROWS);
    for (size_t i; page_next(&page, &i);) {
        const struct tally_row *row = &routes.rows.items[i];
        json_begin_object(call->out, NULL);
        write_alpc_end(call, "sender", row->id);
        write_alpc_end(call, "receiver", row->second_id);
        json_uint(call->out, "messageCount", row->count);
        if (row->id && row->second_id) {
            write_us(call, "maxDeliveryUs", row->longest_ns);
        }
        json_end_object(call->out);
    }
    return true;
}

const struct stack_source alpc_stacks = {
    .source = &alpc_source,
    .noun = "ALPC sends and receives",
    .needs = "ALPC events",
    .weight_suffix = "Events",
    .metric_name = "alpcEvents",
    .total_weight = "totalEvents",
    .part_counts = {"sendCount", "receiveCount"},
    .write_extras = write_alpc_extras,
};

const struct tool system_tools[] = {
    {
        TOP_STACKS_TOOL("registry_top_stacks", &registry_stacks, 30),
        .title = "Registry use",
        .description = "Ranks functions by registry operations. Gives the top keys even without stacks.",
        .details =
            "Adds `topKeys[]{key, count, failedCount, timeUs, maxUs}` and `operations[]{operation, ...}` with the "
            "same numbers. See [I/O](io.md#registry).",
        .example = "{\"path\": \"app.etl\", \"keyContains\": \"Software\"}",
        .checked = CHECKED_ON_GENERATED,
    },
    {
        CALLER_CALLEE_TOOL("registry_caller_callee", &registry_stacks),
        .title = "Callers and callees by registry use",
        .description = "One function's callers and callees, by registry operations.",
        .example = "{\"path\": \"app.etl\", \"function\": \"ntdll!?\"}",
        .checked = CHECKED_ON_GENERATED,
    },
    {
        TOP_STACKS_TOOL("interrupt_top_stacks", &interrupt_stacks, 30),
        .title = "DPCs and interrupts",
        .description =
            "Ranks routines by time in DPCs and interrupts, for the whole machine. Gives the top drivers and "
            "their longest call even without stacks.",
        .details =
            "Adds `dpcUs`, `isrUs`, `dpcCount`, `isrCount` and `topDrivers[]{driver, kind, totalUs, count, maxUs, "
            "maxTimeUs}`, where `kind` is `DPC` or `ISR` and `maxTimeUs` is when the longest call began. "
            "See [I/O](io.md#dpcs-and-interrupts).",
        .example = "{\"path\": \"app.etl\"}",
        .checked = CHECKED_ON_REAL,
    },
    {
        CALLER_CALLEE_TOOL("interrupt_caller_callee", &interrupt_stacks),
        .title = "Callers and callees by interrupt time",
        .description = "One function's callers and callees, by time in DPCs and interrupts.",
        .example = "{\"path\": \"app.etl\", \"function\": \"ndis.sys!?\"}",
        .checked = CHECKED_ON_REAL,
    },
    {
        TOP_STACKS_TOOL("alpc_top_stacks", &alpc_stacks, 30),
        .title = "Messages between processes",
        .description =
            "Ranks functions by ALPC (local RPC and COM) sends and receives, and shows which processes talk.",
        .details = "Adds `sendCount`, `receiveCount` and `topRoutes[]{sender?{pid, processName}, receiver?{pid, "
                   "processName}, messageCount, maxDeliveryUs?}`. See [I/O](io.md#alpc).",
        .example = "{\"path\": \"app.etl\"}",
        .checked = CHECKED_ON_GENERATED,
    },
    {
        CALLER_CALLEE_TOOL("alpc_caller_callee", &alpc_stacks),
        .title = "Callers and callees by ALPC messages",
        .description = "One function's callers and callees, by ALPC sends and receives.",
        .example = "{\"path\": \"app.etl\", \"function\": \"rpcrt4!?\"}",
        .checked = CHECKED_ON_GENERATED,
    },
    {0},
};
