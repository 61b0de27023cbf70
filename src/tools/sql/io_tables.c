// Files, disks, memory, the network, the registry, interrupts and ALPC.
#include "tools/sql/sql_table.h"

static struct sql_value file_path(const struct sql_row *row, uint32_t file) {
    return file == NO_ROW ? SQL_NO_VALUE : sql_trace_text(row, row->trace->file_paths.items[file].path);
}

GETTER(get_file_operation, file_op, op, sql_string(file_operation_name(op->operation)))
GETTER(get_file, file_op, op, file_path(row, op->file))
GETTER(get_file_bytes, file_op, op, sql_integer(file_op_moves_bytes(op) ? op->bytes : 0))
GETTER(get_file_offset, file_op, op, sql_integer_if(file_op_moves_bytes(op), (int64_t)op->offset))
GETTER(get_file_duration, file_op, op, op->has_end ? sql_span(op->ns, op->end_ns) : SQL_NO_VALUE)
GETTER(get_file_status, file_op, op, op->has_end ? sql_hex(row, op->status) : SQL_NO_VALUE)

GETTER(get_filter_duration, filter_call, filter, sql_span(filter->start_ns, filter->ns))
GETTER(get_filter_driver, filter_call, filter, sql_module_name(row, filter->module))
GETTER(get_filter_file, filter_call, filter, file_path(row, filter->file))

GETTER(get_disk_operation, disk_op, op, sql_string(disk_operation_name(op->operation)))
GETTER(get_disk_file, disk_op, op, file_path(row, op->file))
GETTER(get_disk_duration, disk_op, op, sql_span(op->start_ns, op->ns))
GETTER(get_queue_time, disk_op, op, sql_span(op->start_ns, op->service_ns))
GETTER(get_service_time, disk_op, op, sql_span(op->service_ns, op->ns))

GETTER(get_fault_file, hard_fault, fault, file_path(row, fault->file))
GETTER(get_fault_duration, hard_fault, fault, sql_span(fault->start_ns, fault->ns))

GETTER(get_freed_time, heap_block, block, sql_integer_if(block->freed_ns < TIME_LIMIT_NS, ns_to_us(block->freed_ns)))

#define FLOW (&row->trace->net_flows.items[transfer->flow])

GETTER(get_protocol, net_transfer, transfer, sql_string(FLOW->is_udp ? "UDP" : "TCP"))
GETTER(get_local_address, net_transfer, transfer,
       sql_format(row, "%s", net_address_text(FLOW->local_address, FLOW->is_ipv6).chars))
GETTER(get_remote_address, net_transfer, transfer,
       sql_format(row, "%s", net_address_text(FLOW->remote_address, FLOW->is_ipv6).chars))
GETTER(get_local_port, net_transfer, transfer, sql_integer(FLOW->local_port))
GETTER(get_remote_port, net_transfer, transfer, sql_integer(FLOW->remote_port))

GETTER(get_registry_operation, registry_op, op, sql_string(registry_operation_name(op->operation)))
GETTER(get_registry_key, registry_op, op,
       op->key == NO_ROW ? SQL_NO_VALUE : sql_trace_text(row, row->trace->registry_keys.items[op->key].path))
GETTER(get_registry_duration, registry_op, op, sql_span(op->start_ns, op->ns))
GETTER(get_is_counted, registry_op, op, sql_integer(registry_op_is_counted(op)))

GETTER(get_interrupt_kind, interrupt, routine, sql_string(interrupt_kind_name(routine->kind)))
GETTER(get_interrupt_driver, interrupt, routine, sql_module_name(row, routine->module))
GETTER(get_interrupt_duration, interrupt, routine, sql_span(MAX(routine->start_ns, 0), routine->ns))

#define PEER_THREAD (message->peer == NO_ROW ? 0 : row->trace->alpc_messages.items[message->peer].thread)

GETTER(get_peer_pid, alpc_message, message, sql_pid_of_thread(row->trace, PEER_THREAD))
GETTER(get_peer_tid, alpc_message, message, sql_tid_of(row->trace, PEER_THREAD))

const struct sql_table sql_io_tables[] = {
    {
        "file_io",
        "File operations, at their start. bytes is what a Read or Write asked for, cached or not",
        COLUMNS(TIME_COLUMN(file_op), COMPUTED("durationUs", 0, get_file_duration), THREAD_COLUMNS,
                COMPUTED("operation", COLUMN_IS_NAME, get_file_operation), COMPUTED("file", COLUMN_IS_NAME, get_file),
                COMPUTED("bytes", 0, get_file_bytes), COMPUTED("fileOffset", 0, get_file_offset),
                COMPUTED("status", COLUMN_IS_NAME, get_file_status), NUMBER_COLUMN("isPaging", file_op, is_paging),
                STACK_COLUMN),
        HAS_FILE_IO,
        TIMED_ITEMS(file_ops, file_op),
        OWNER_AND_STACK(file_op),
    },
    {
        "filter_calls",
        "Calls of file-system minifilters, at their end",
        COLUMNS(TIME_COLUMN(filter_call), COMPUTED("durationUs", 0, get_filter_duration), THREAD_COLUMNS,
                COMPUTED("driver", COLUMN_IS_NAME, get_filter_driver),
                COMPUTED("file", COLUMN_IS_NAME, get_filter_file),
                NUMBER_COLUMN("majorFunction", filter_call, major_function),
                NUMBER_COLUMN("isPostOperation", filter_call, is_post_operation), STACK_COLUMN),
        CAPABILITY_COUNT,
        TIMED_ITEMS(filter_calls, filter_call),
        OWNER_AND_STACK(filter_call),
    },
    {
        "disk_io",
        "Disk reads, writes and flushes, at their completion",
        COLUMNS(TIME_COLUMN(disk_op), COMPUTED("durationUs", 0, get_disk_duration),
                COMPUTED("queueTimeUs", 0, get_queue_time), COMPUTED("serviceTimeUs", 0, get_service_time),
                THREAD_COLUMNS, COMPUTED("operation", COLUMN_IS_NAME, get_disk_operation),
                COMPUTED("file", COLUMN_IS_NAME, get_disk_file), NUMBER_COLUMN("bytes", disk_op, bytes),
                NUMBER_COLUMN("diskNumber", disk_op, disk), NUMBER_COLUMN("diskOffset", disk_op, offset),
                NUMBER_COLUMN("priority", disk_op, priority), STACK_COLUMN),
        HAS_DISK_IO,
        TIMED_ITEMS(disk_ops, disk_op),
        OWNER_AND_STACK(disk_op),
    },
    {
        "hard_faults",
        "Page faults that read from a disk, at their end",
        COLUMNS(TIME_COLUMN(hard_fault), COMPUTED("durationUs", 0, get_fault_duration), THREAD_COLUMNS,
                COMPUTED("file", COLUMN_IS_NAME, get_fault_file), NUMBER_COLUMN("bytes", hard_fault, bytes),
                NUMBER_COLUMN("fileOffset", hard_fault, offset), HEX_COLUMN("address", hard_fault, address),
                STACK_COLUMN),
        HAS_HARD_FAULTS,
        TIMED_ITEMS(hard_faults, hard_fault),
        OWNER_AND_STACK(hard_fault),
    },
    {
        "virtual_allocs",
        "VirtualAlloc and VirtualFree; pid owns the memory, and flags holds the MEM_ values",
        COLUMNS(TIME_COLUMN(virtual_op), THREAD_COLUMNS, NUMBER_COLUMN("isFree", virtual_op, is_free),
                HEX_COLUMN("address", virtual_op, base), NUMBER_COLUMN("bytes", virtual_op, bytes),
                NUMBER_COLUMN("flags", virtual_op, flags), STACK_COLUMN),
        HAS_VIRTUAL_ALLOC,
        TIMED_ITEMS(virtual_ops, virtual_op),
        OWNER_AND_STACK(virtual_op),
    },
    {
        "heap_allocs",
        "Heap allocations and reallocations. A leak has holdsMemory and no freedUs",
        COLUMNS(TIME_COLUMN(heap_block), COMPUTED("freedUs", 0, get_freed_time), THREAD_COLUMNS,
                HEX_COLUMN("address", heap_block, address), NUMBER_COLUMN("bytes", heap_block, bytes),
                NUMBER_COLUMN("isReallocation", heap_block, is_reallocation),
                NUMBER_COLUMN("holdsMemory", heap_block, holds_memory), STACK_COLUMN),
        HAS_NT_HEAP,
        TIMED_ITEMS(heap_blocks, heap_block),
        OWNER_AND_STACK(heap_block),
    },
    {
        "net_io",
        "TCP and UDP sends and receives",
        COLUMNS(TIME_COLUMN(net_transfer), THREAD_COLUMNS, COMPUTED("protocol", COLUMN_IS_NAME, get_protocol),
                NUMBER_COLUMN("isSend", net_transfer, is_send), NUMBER_COLUMN("bytes", net_transfer, bytes),
                COMPUTED("localAddress", COLUMN_IS_NAME, get_local_address), COMPUTED("localPort", 0, get_local_port),
                COMPUTED("remoteAddress", COLUMN_IS_NAME, get_remote_address),
                COMPUTED("remotePort", 0, get_remote_port), STACK_COLUMN),
        HAS_NET_IO,
        TIMED_ITEMS(net_transfers, net_transfer),
        OWNER_AND_STACK(net_transfer),
    },
    {
        "registry",
        "Registry operations, at their end. The tools count those with isCounted: not closes, flushes or security",
        COLUMNS(TIME_COLUMN(registry_op), COMPUTED("durationUs", 0, get_registry_duration), THREAD_COLUMNS,
                COMPUTED("operation", COLUMN_IS_NAME, get_registry_operation),
                COMPUTED("keyName", COLUMN_IS_NAME, get_registry_key), TEXT_COLUMN("valueName", registry_op, value),
                HEX_COLUMN("status", registry_op, status), COMPUTED("isCounted", 0, get_is_counted), STACK_COLUMN),
        HAS_REGISTRY,
        TIMED_ITEMS(registry_ops, registry_op),
        OWNER_AND_STACK(registry_op),
    },
    {
        "interrupts",
        "DPCs and interrupt service routines, at their end. They belong to no process",
        COLUMNS(TIME_COLUMN(interrupt), COMPUTED("durationUs", 0, get_interrupt_duration),
                NUMBER_COLUMN("cpu", interrupt, cpu), COMPUTED("kind", COLUMN_IS_NAME, get_interrupt_kind),
                COMPUTED("driver", COLUMN_IS_NAME, get_interrupt_driver), STACK_COLUMN),
        HAS_INTERRUPT,
        TIMED_ITEMS(interrupts, interrupt),
        .stack_at = FIELD_AT(interrupt, stack),
    },
    {
        "alpc",
        "ALPC sends and receives; the peer is the message's other end",
        COLUMNS(TIME_COLUMN(alpc_message), THREAD_COLUMNS, NUMBER_COLUMN("isSend", alpc_message, is_send),
                NUMBER_COLUMN("messageId", alpc_message, message_id), COMPUTED("peerPid", 0, get_peer_pid),
                COMPUTED("peerTid", 0, get_peer_tid), STACK_COLUMN),
        HAS_ALPC,
        TIMED_ITEMS(alpc_messages, alpc_message),
        OWNER_AND_STACK(alpc_message),
    },
    {0},
};
