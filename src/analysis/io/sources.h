// The stack sources of the I/O tables. An item's `row` is its row in the table.
#pragma once

#include "analysis/source.h"

enum { PART_READ, PART_WRITE };            // of file_io and disk_io
enum { PART_ALLOCATED, PART_FREED };       // of virtual_alloc
enum { PART_NEW_BLOCK, PART_REALLOCATED }; // of heap_alloc
enum { PART_TCP, PART_UDP };               // of net
enum { PART_DPC, PART_ISR };               // of interrupt
enum { PART_SEND, PART_RECEIVE };          // of alpc

// The filter of file_io, disk_io, hard_fault and registry.
struct path_filter {
    const bool *paths; // by row of `file_paths` or `registry_keys`, or NULL for all
    bool skips_paging; // file_io alone
};

extern const struct source file_io_source, disk_io_source, hard_fault_source, virtual_alloc_source, heap_alloc_source,
    net_source, registry_source, interrupt_source, alpc_source;

// NULL lets everything pass. NO_ROW, the file of a disk flush, passes only where no paths were chosen.
static inline bool path_filter_has(const struct path_filter *filter, uint32_t row) {
    return !filter || !filter->paths || (row != NO_ROW && filter->paths[row]);
}

static inline bool path_filter_has_file_op(const struct path_filter *filter, const struct file_op *op) {
    return path_filter_has(filter, op->file) && !(filter && filter->skips_paging && op->is_paging);
}

// The rows of a table of intervals that were logged at their end, none longer than `reach_ns`, that may overlap the
// window.
#define SCOPE_ROWS_REACHING_BACK(scope, table, reach_ns)              \
    ((struct row_range){FIRST_AT_LEAST(table, ns, (scope)->start_ns), \
                        FIRST_AT_LEAST(table, ns, (scope)->end_ns + (reach_ns))})

static inline struct file_reach trace_file_reach(const struct trace *trace) {
    return trace->file_reach.count ? trace->file_reach.items[0] : (struct file_reach){0};
}
