#include "analysis/io/rankings.h"

struct ranking {
    const struct source_query *query;
    void (*add)(struct ranking *ranking, const struct source_item *item);
    struct tally tally;
};

static void add_items(void *context, const struct source_item *items, size_t count) {
    struct ranking *ranking = context;
    for (size_t i = 0; i < count; i++) {
        ranking->add(ranking, &items[i]);
    }
}

static struct tally rank(const struct source_query *query, enum tally_order order,
                         void (*add)(struct ranking *ranking, const struct source_item *item),
                         const char *(*name_of)(const struct trace *trace, uint32_t id)) {
    struct ranking ranking = {query, add, {.arena = query->arena}};
    source_scan(query, add_items, &ranking);
    for (size_t i = 0; i < ranking.tally.rows.count; i++) {
        ranking.tally.rows.items[i].name = name_of(query->trace, ranking.tally.rows.items[i].id);
    }
    tally_sort(&ranking.tally, order);
    return ranking.tally;
}

static const char *file_name(const struct trace *trace, uint32_t file) {
    return trace_text(trace, trace->file_paths.items[file].path);
}

static const char *key_name(const struct trace *trace, uint32_t key) {
    return trace_text(trace, trace->registry_keys.items[key].path);
}

static const char *operation_name(UNUSED const struct trace *trace, uint32_t operation) {
    return registry_operation_name(operation);
}

static const char *process_name(const struct trace *trace, uint32_t process) {
    return trace_text(trace, trace->processes.items[process].name);
}

static const char *flow_name(const struct trace *trace, uint32_t flow) {
    return process_name(trace, trace->net_flows.items[flow].process);
}

static void add_fault(struct ranking *ranking, const struct source_item *item) {
    const struct hard_fault *fault = &ranking->query->trace->hard_faults.items[item->row];
    struct tally_row *row = tally_row(&ranking->tally, fault->file, 0);
    tally_add_interval(row, fault->start_ns, fault->ns, (uint64_t)(fault->ns - fault->start_ns));
    row->bytes += fault->bytes;
}

struct tally rank_faulted_files(const struct source_query *query, enum tally_order order) {
    return rank(query, order, add_fault, file_name);
}

static void add_registry_op(struct tally_row *row, const struct registry_op *op) {
    tally_add_interval(row, op->start_ns, op->ns, (uint64_t)(op->ns - op->start_ns));
    row->failures += ntstatus_is_error(op->status);
}

static void add_to_key(struct ranking *ranking, const struct source_item *item) {
    const struct registry_op *op = &ranking->query->trace->registry_ops.items[item->row];
    add_registry_op(tally_row(&ranking->tally, op->key, 0), op);
}

static void add_to_operation(struct ranking *ranking, const struct source_item *item) {
    const struct registry_op *op = &ranking->query->trace->registry_ops.items[item->row];
    add_registry_op(tally_row(&ranking->tally, op->operation, 0), op);
}

struct tally rank_registry_keys(const struct source_query *query) {
    return rank(query, TALLY_BY_COUNT, add_to_key, key_name);
}

struct tally rank_registry_operations(const struct source_query *query) {
    return rank(query, TALLY_BY_COUNT, add_to_operation, operation_name);
}

static void add_interrupt(struct ranking *ranking, const struct source_item *item) {
    const struct interrupt *interrupt = &ranking->query->trace->interrupts.items[item->row];
    // The item's own microseconds, so that the drivers add up to the source's total.
    tally_add_interval(tally_row(&ranking->tally, interrupt->module, item->part), interrupt->start_ns, interrupt->ns,
                       item->weight * 1000);
}

struct tally rank_interrupt_drivers(const struct source_query *query) {
    return rank(query, TALLY_BY_TIME, add_interrupt, trace_module_name);
}

static void add_transfer(struct tally_row *row, const struct net_transfer *transfer) {
    row->count++;
    row->bytes += transfer->bytes;
    row->sent_bytes += transfer->is_send ? transfer->bytes : 0;
}

static void add_to_flow(struct ranking *ranking, const struct source_item *item) {
    const struct net_transfer *transfer = &ranking->query->trace->net_transfers.items[item->row];
    add_transfer(tally_row(&ranking->tally, transfer->flow, 0), transfer);
}

static void add_to_net_process(struct ranking *ranking, const struct source_item *item) {
    add_transfer(tally_row(&ranking->tally, item->process, 0), &ranking->query->trace->net_transfers.items[item->row]);
}

struct tally rank_net_flows(const struct source_query *query) {
    return rank(query, TALLY_BY_BYTES, add_to_flow, flow_name);
}

struct tally rank_net_processes(const struct source_query *query) {
    return rank(query, TALLY_BY_BYTES, add_to_net_process, process_name);
}

static void add_bystander_bytes(void *context, const struct source_item *items, size_t count) {
    uint64_t *bytes = context;
    for (size_t i = 0; i < count; i++) {
        *bytes += !items[i].thread && items[i].stack != STACK_NONE ? items[i].weight : 0;
    }
}

uint64_t sum_bystander_bytes(const struct source_query *query) {
    uint64_t bytes = 0;
    source_scan(query, add_bystander_bytes, &bytes);
    return bytes;
}

static void add_message(struct ranking *ranking, const struct source_item *item) {
    const struct scope *scope = &ranking->query->scope;
    const struct alpc_message *messages = ranking->query->trace->alpc_messages.items;
    const struct alpc_message *message = &messages[item->row];
    const struct alpc_message unrecorded = {.ns = message->ns};
    const struct alpc_message *peer = message->peer == NO_ROW ? &unrecorded : &messages[message->peer];
    const bool *stacks = ranking->query->stacks;
    bool counts_at_send = message->peer != NO_ROW && scope_has(scope, peer->process, peer->thread) &&
                          scope_has_time(scope, peer->ns) && (!stacks || stacks[peer->stack]);
    if (message->is_send || !counts_at_send) {
        const struct alpc_message *send = message->is_send ? message : peer;
        const struct alpc_message *receive = message->is_send ? peer : message;
        tally_add_interval(tally_row(&ranking->tally, send->process, receive->process), send->ns, receive->ns,
                           (uint64_t)(receive->ns - send->ns));
    }
}

struct tally rank_alpc_routes(const struct source_query *query) {
    return rank(query, TALLY_BY_COUNT, add_message, process_name);
}

static void add_to_process(struct ranking *ranking, const struct source_item *item) {
    struct tally_row *row = tally_row(&ranking->tally, item->process, 0);
    row->count++;
    row->bytes = add_saturating(row->bytes, item->weight);
}

struct tally rank_processes(const struct source_query *query) {
    return rank(query, TALLY_BY_BYTES, add_to_process, process_name);
}

struct heap_free_totals sum_heap_frees(const struct trace *trace, const struct scope *scope, const bool *stacks) {
    struct heap_free_totals totals = {0};
    struct row_range rows = SCOPE_ROWS(scope, &trace->heap_frees, ns);
    for (size_t i = rows.first; i < rows.end; i++) {
        const struct heap_free *end = &trace->heap_frees.items[i];
        if (!scope_has(scope, end->process, end->thread)) {
            continue;
        }
        if (end->block == NO_ROW) {
            totals.unmatched_count++;
        } else if (!stacks || stacks[trace->heap_blocks.items[end->block].stack]) {
            totals.count++;
            totals.bytes = add_saturating(totals.bytes, trace->heap_blocks.items[end->block].bytes);
        }
    }
    return totals;
}
