#include "analysis/io/sources.h"

// The tables' rows spell these fields alike.
#define ITEM_OF(event, at, item_weight, item_part)     \
    ((struct source_item){.ns = (event)->ns,           \
                          .weight = (item_weight),     \
                          .thread = (event)->thread,   \
                          .process = (event)->process, \
                          .stack = (event)->stack,     \
                          .row = (uint32_t)(at),       \
                          .part = (item_part)})

static void scan_file_io(const struct source_query *query, struct source_sink *sink) {
    struct row_range rows = SCOPE_ROWS(&query->scope, &query->trace->file_ops, ns);
    for (size_t i = rows.first; i < rows.end; i++) {
        const struct file_op *op = &query->trace->file_ops.items[i];
        if (file_op_moves_bytes(op) && path_filter_has_file_op(query->filter, op)) {
            source_yield(sink, ITEM_OF(op, i, op->bytes, op->operation == FILE_OP_READ ? PART_READ : PART_WRITE));
        }
    }
}

static void scan_disk_io(const struct source_query *query, struct source_sink *sink) {
    struct row_range rows = SCOPE_ROWS(&query->scope, &query->trace->disk_ops, ns);
    for (size_t i = rows.first; i < rows.end; i++) {
        const struct disk_op *op = &query->trace->disk_ops.items[i];
        if (op->operation != DISK_OP_FLUSH && path_filter_has(query->filter, op->file)) {
            source_yield(sink, ITEM_OF(op, i, op->bytes, op->operation == DISK_OP_READ ? PART_READ : PART_WRITE));
        }
    }
}

static void scan_hard_faults(const struct source_query *query, struct source_sink *sink) {
    struct row_range rows = SCOPE_ROWS(&query->scope, &query->trace->hard_faults, ns);
    for (size_t i = rows.first; i < rows.end; i++) {
        const struct hard_fault *fault = &query->trace->hard_faults.items[i];
        if (path_filter_has(query->filter, fault->file)) {
            source_yield(sink, ITEM_OF(fault, i, fault->bytes, 0));
        }
    }
}

static void scan_virtual_alloc(const struct source_query *query, struct source_sink *sink) {
    struct row_range rows = SCOPE_ROWS(&query->scope, &query->trace->virtual_ops, ns);
    for (size_t i = rows.first; i < rows.end; i++) {
        const struct virtual_op *op = &query->trace->virtual_ops.items[i];
        if (op->bytes) {
            source_yield(sink, ITEM_OF(op, i, op->bytes, op->is_free ? PART_FREED : PART_ALLOCATED));
        }
    }
}

static void scan_heap_alloc(const struct source_query *query, struct source_sink *sink) {
    struct row_range rows = SCOPE_ROWS(&query->scope, &query->trace->heap_blocks, ns);
    for (size_t i = rows.first; i < rows.end; i++) {
        const struct heap_block *block = &query->trace->heap_blocks.items[i];
        if (block->bytes) {
            source_yield(sink,
                         ITEM_OF(block, i, block->bytes, block->is_reallocation ? PART_REALLOCATED : PART_NEW_BLOCK));
        }
    }
}

static void scan_net(const struct source_query *query, struct source_sink *sink) {
    struct row_range rows = SCOPE_ROWS(&query->scope, &query->trace->net_transfers, ns);
    for (size_t i = rows.first; i < rows.end; i++) {
        const struct net_transfer *transfer = &query->trace->net_transfers.items[i];
        source_yield(sink, ITEM_OF(transfer, i, transfer->bytes,
                                   query->trace->net_flows.items[transfer->flow].is_udp ? PART_UDP : PART_TCP));
    }
}

static void scan_registry(const struct source_query *query, struct source_sink *sink) {
    struct row_range rows = SCOPE_ROWS(&query->scope, &query->trace->registry_ops, ns);
    for (size_t i = rows.first; i < rows.end; i++) {
        const struct registry_op *op = &query->trace->registry_ops.items[i];
        if (registry_op_is_counted(op) && path_filter_has(query->filter, op->key)) {
            source_yield(sink, ITEM_OF(op, i, 1, 0));
        }
    }
}

static void scan_alpc(const struct source_query *query, struct source_sink *sink) {
    struct row_range rows = SCOPE_ROWS(&query->scope, &query->trace->alpc_messages, ns);
    for (size_t i = rows.first; i < rows.end; i++) {
        const struct alpc_message *message = &query->trace->alpc_messages.items[i];
        source_yield(sink, ITEM_OF(message, i, 1, message->is_send ? PART_SEND : PART_RECEIVE));
    }
}

// The interrupted thread is a bystander, so the items have none.
static void scan_interrupts(const struct source_query *query, struct source_sink *sink) {
    const struct trace *trace = query->trace;
    int64_t reach_ns = trace->interrupt_reach.count ? trace->interrupt_reach.items[0] : 0;
    struct row_range rows = SCOPE_ROWS_REACHING_BACK(&query->scope, &trace->interrupts, reach_ns);
    for (size_t i = rows.first; i < rows.end; i++) {
        const struct interrupt *interrupt = &trace->interrupts.items[i];
        source_yield(sink, (struct source_item){.ns = MAX(interrupt->start_ns, 0),
                                                .end_ns = interrupt->ns,
                                                .stack = interrupt->stack,
                                                .row = (uint32_t)i,
                                                .part = interrupt->kind == INTERRUPT_ISR ? PART_ISR : PART_DPC});
    }
}

const struct source file_io_source = {"file_io", "bytes", HAS_FILE_IO, .scan = scan_file_io};
const struct source disk_io_source = {"disk_io", "bytes", HAS_DISK_IO, .scan = scan_disk_io};
const struct source hard_fault_source = {"hard_fault", "bytes", HAS_HARD_FAULTS, .scan = scan_hard_faults};
const struct source virtual_alloc_source = {"virtual_alloc", "bytes", HAS_VIRTUAL_ALLOC, .scan = scan_virtual_alloc};
const struct source heap_alloc_source = {"heap_alloc", "bytes", HAS_NT_HEAP, .scan = scan_heap_alloc};
const struct source net_source = {"net", "bytes", HAS_NET_IO, .scan = scan_net};
const struct source registry_source = {"registry", "events", HAS_REGISTRY, .scan = scan_registry};
const struct source alpc_source = {"alpc", "events", HAS_ALPC, .scan = scan_alpc};
const struct source interrupt_source = {"interrupt", "us", HAS_INTERRUPT, .is_clipped = true, .scan = scan_interrupts};
