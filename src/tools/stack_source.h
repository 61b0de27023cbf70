// A source as the tools present it: the names of its fields, its own arguments and its extra results.
// List each in a file of tools/groups/, and it works in top_stacks, call_tree, timeline, compare_traces and the rest.
#pragma once

#include "analysis/source.h"
#include "tools/tool.h"

struct stack_source {
    const struct source *source;
    const char *noun;          // for messages, in the plural: "file reads and writes"
    const char *needs;         // "FileIO and FileIOInit events"
    const char *weight_suffix; // "Bytes" gives exclusiveBytes and inclusiveBytes
    const char *count_suffix;  // "OpCount", or NULL
    const char *metric_name;   // "ioBytes"
    const char *total_weight;  // "totalBytes"
    const char *total_count;   // "totalOpCount", or NULL
    // Totals by source_item.part, where named: {"tcpBytes", "udpBytes"}.
    const char *part_weights[SOURCE_PARTS];
    const char *part_counts[SOURCE_PARTS];
    bool ignores_process; // the process that was running is a bystander, so a process scope is refused

    const struct arg *args;
    // Optional. Turns `args` into the query's filter, for the query's trace. On failure it sets `call->err`.
    bool (*prepare)(struct call *call, struct source_query *query);
    const char *example_args; // JSON with the required ones among `args`, for tests; or NULL

    // Optional. Adds fields and warnings to a top-stacks answer, usually from a source_scan of its own.
    bool (*write_extras)(struct call *call, const struct source_query *query, const struct source_totals *totals);
};

bool answer_top_stacks(struct call *call);
bool answer_caller_callee(struct call *call);

// The common part of a source's two rows:
// {TOP_STACKS_TOOL("net_top_stacks", &net_stacks, 30), .title = ..., .description = ..., .example = ..., .checked =
// ...}
#define STACK_TOOL_ARGS (ARGS_TRACE | ARGS_SCOPE | ARGS_PAGING | ARGS_SYMBOLS | ARGS_STACKS)
#define TOP_STACKS_TOOL(tool_name, stack_source, default_top)                                                          \
    .name = (tool_name), .source = (stack_source), .top = (default_top), .arg_groups = STACK_TOOL_ARGS | ARGS_RANKING, \
    .handler = answer_top_stacks, .view = "functions"
#define CALLER_CALLEE_TOOL(tool_name, stack_source)                                          \
    .name = (tool_name), .source = (stack_source), .top = 20, .arg_groups = STACK_TOOL_ARGS, \
    .handler = answer_caller_callee, .view = "callers"
