// What a source's events touched, which is known even where they have no stacks.
// Each takes a query of its own source, and gives sorted rows in the query's arena.
#pragma once

#include "analysis/io/sources.h"
#include "analysis/tally.h"

// `id` is the file.
struct tally rank_faulted_files(const struct source_query *query, enum tally_order order);

// By count. `id` is the key.
struct tally rank_registry_keys(const struct source_query *query);

// By count. `id` is the operation.
struct tally rank_registry_operations(const struct source_query *query);

// By time. `id` is the module, and `second_id` PART_DPC or PART_ISR. The longest call is whole, not clipped.
struct tally rank_interrupt_drivers(const struct source_query *query);

// By bytes. `id` is the flow, or the process.
struct tally rank_net_flows(const struct source_query *query);
struct tally rank_net_processes(const struct source_query *query);

// By count of messages with either end in scope. `id` is the sending process and `second_id` the receiving one, 0 where
// that end was not recorded. The time is from send to receive.
struct tally rank_alpc_routes(const struct source_query *query);

// By bytes, for any source weighed in them. `id` is the process.
struct tally rank_processes(const struct source_query *query);

struct heap_free_totals {
    uint64_t bytes, count;
    uint64_t unmatched_count; // of blocks whose allocation is not in the trace, and whose size is unknown
};

// `stacks` is NULL, or chooses blocks by the stack that allocated them.
struct heap_free_totals sum_heap_frees(const struct trace *trace, const struct scope *scope, const bool *stacks);

// Of the net source: the bytes whose stack is not that of a thread of their own process.
uint64_t sum_bystander_bytes(const struct source_query *query);
