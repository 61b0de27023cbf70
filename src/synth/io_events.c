#include "synth/io_events.h"

static const uint64_t KERNEL_POOL = 0xFFFFA00000000000;

uint64_t etl_add_file(struct etl_builder *etl, const char *path) {
    uint32_t hash = 2166136261U; // FNV-1a, since the same scenario must give the same bytes
    for (const char *at = path; *at; at++) {
        hash = (hash ^ (uint8_t)*at) * 16777619U;
    }
    uint64_t key = KERNEL_POOL + ((uint64_t)hash << 4);
    etl_add_file_name(etl, (struct etl_name){.us = ETL_AT_END, .key = key, .path = path});
    return key;
}

void etl_add_file_name(struct etl_builder *etl, struct etl_name name) {
    static const uint16_t hooks[] = {0x0424, 0x0420, 0x0423};
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_pointer(payload, name.key);
    etl_put_wide(payload, name.path);
    etl_add_kernel_record(etl, (struct etl_kernel_record){.us = name.us,
                                                          .header = ETL_HEADER_PERFINFO,
                                                          .hook = hooks[name.naming],
                                                          .version = 2,
                                                          .payload = payload});
}

static uint64_t object_or_default(uint64_t object, uint64_t key) {
    return object ? object : key + 8;
}

static uint64_t irp_or_default(uint64_t irp, uint32_t tid, int64_t us) {
    return irp ? irp : KERNEL_POOL + ((uint64_t)tid << 20) + ((uint64_t)us << 4);
}

// What follows the file object.
static void put_file_op_details(struct etl_payload *payload, const struct etl_file_op *op) {
    if (op->operation == ETL_FILE_OPEN) {
        etl_put_u32(payload, op->tid);
        etl_put_zeros(payload, 12);
        etl_put_wide(payload, op->path);
        return;
    }
    etl_put_pointer(payload, op->file);
    if (op->operation == ETL_FILE_READ || op->operation == ETL_FILE_WRITE) {
        etl_put_u32(payload, op->tid);
        etl_put_u32(payload, op->bytes);
        etl_put_u64(payload, op->is_paging ? 0x2 : 0);
    } else if (op->operation == ETL_FILE_LIST || op->operation == ETL_FILE_WATCH) {
        etl_put_u32(payload, op->tid);
        etl_put_zeros(payload, 12);
        etl_put_wide(payload, "");
    } else if (op->operation < ETL_FILE_READ || op->operation == ETL_FILE_FLUSH) {
        etl_put_u32(payload, op->tid);
    } else {
        etl_put_pointer(payload, 0);
        etl_put_u32(payload, op->tid);
        etl_put_u32(payload, 0);
    }
    if (op->operation >= ETL_FILE_DELETE_PATH) {
        etl_put_wide(payload, op->path);
    }
}

void etl_add_file_op(struct etl_builder *etl, struct etl_file_op op) {
    uint64_t irp = irp_or_default(op.irp, op.tid, op.us);
    struct etl_payload *payload = etl_payload_begin(etl);
    if (op.operation == ETL_FILE_READ || op.operation == ETL_FILE_WRITE) {
        etl_put_u64(payload, op.offset);
    }
    etl_put_pointer(payload, irp);
    etl_put_pointer(payload, object_or_default(op.object, op.file));
    put_file_op_details(payload, &op);
    struct etl_kernel_record record = {ETL_EVENT_OF(op), .hook = 0x0443 + op.operation, .version = 3,
                                       .payload = payload};
    etl_add_kernel_record(etl, record);
    if (op.never_ends) {
        return;
    }
    record.us += op.duration_us;
    record.stack = NULL;
    record.hook = 0x044C;
    record.payload = etl_payload_begin(etl);
    etl_put_pointer(record.payload, irp);
    etl_put_pointer(record.payload, op.bytes);
    etl_put_u32(record.payload, op.status);
    etl_add_kernel_record(etl, record);
}

void etl_add_filter_call(struct etl_builder *etl, struct etl_filter_call call) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u64(payload, etl_ticks_at(etl, call.us));
    etl_put_pointer(payload, etl_address_of(etl, 0, call.us, call.routine));
    etl_put_pointer(payload, object_or_default(call.object, call.file));
    etl_put_pointer(payload, call.file);
    etl_put_pointer(payload, irp_or_default(call.irp, call.tid, call.us));
    etl_put_pointer(payload, 0);
    etl_put_u32(payload, call.is_open ? 0 : 3);
    call.us += call.duration_us;
    etl_add_kernel_record(etl, (struct etl_kernel_record){ETL_EVENT_OF(call), .hook = 0x0462 + call.is_post_operation,
                                                          .version = 3, .payload = payload});
}

void etl_add_disk_op(struct etl_builder *etl, struct etl_disk_op op) {
    uint64_t irp = irp_or_default(op.irp, op.tid, op.us);
    if (!op.lacks_issue) {
        struct etl_payload *issue = etl_payload_begin(etl);
        etl_put_pointer(issue, irp);
        etl_put_u32(issue, op.tid);
        etl_add_kernel_record(etl, (struct etl_kernel_record){ETL_EVENT_OF(op), .version = 3, .payload = issue,
                                                              .hook = op.is_flush ? 0x010F : 0x010C + op.is_write});
    }
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u32(payload, op.disk);
    etl_put_u32(payload, 0x60000); // normal priority
    if (op.is_flush) {
        etl_put_u64(payload, etl_ticks_in(etl, op.duration_us));
        etl_put_pointer(payload, irp);
    } else {
        etl_put_u64(payload, op.bytes);
        etl_put_u64(payload, op.offset);
        etl_put_pointer(payload, op.file);
        etl_put_pointer(payload, irp);
        etl_put_u64(payload, etl_ticks_in(etl, op.duration_us));
    }
    etl_put_u32(payload, op.tid);
    etl_add_kernel_record(
        etl, (struct etl_kernel_record){.us = op.us + op.duration_us,
                                        .ns = op.ns,
                                        .cpu = op.cpu,
                                        .tid = op.completing_tid,
                                        .header = op.completing_tid ? ETL_HEADER_SYSTEM : ETL_HEADER_PERFINFO,
                                        .hook = op.is_flush ? 0x010E : 0x010A + op.is_write,
                                        .version = 3,
                                        .payload = payload});
}

void etl_add_hard_fault(struct etl_builder *etl, struct etl_hard_fault fault) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u64(payload, etl_ticks_at(etl, fault.us));
    etl_put_u64(payload, 0);
    etl_put_pointer(payload, 0x10000);
    etl_put_pointer(payload, fault.file);
    etl_put_u32(payload, fault.tid);
    etl_put_u32(payload, fault.bytes);
    fault.us += fault.duration_us;
    etl_add_kernel_record(etl, (struct etl_kernel_record){ETL_EVENT_OF(fault), .header = ETL_HEADER_PERFINFO,
                                                          .hook = 0x0220, .version = 2, .payload = payload});
}

void etl_add_virtual_op(struct etl_builder *etl, struct etl_virtual_op op) {
    static const uint32_t flags[] = {0x3000, 0x2000, 0x1000, 0x4000, 0x8000};
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_pointer(payload, op.base);
    etl_put_pointer(payload, op.bytes);
    etl_put_u32(payload, op.target_pid ? op.target_pid : etl_pid_of(etl, op.pid, op.tid, op.us));
    etl_put_u32(payload, flags[op.operation]);
    etl_add_kernel_record(etl,
                          (struct etl_kernel_record){ETL_EVENT_OF(op), .version = 2, .payload = payload,
                                                     .hook = op.operation >= ETL_VIRTUAL_DECOMMIT ? 0x0263 : 0x0262});
}

void etl_add_heap_op(struct etl_builder *etl, struct etl_heap_op op) {
    struct etl_payload *payload = etl_payload_begin(etl);
    payload->pointer_size = op.is_32_bit ? 4 : payload->pointer_size;
    etl_put_pointer(payload, op.heap ? op.heap : 0x10000);
    if (op.operation == ETL_HEAP_ALLOCATE) {
        etl_put_pointer(payload, op.bytes);
    }
    if (op.operation != ETL_HEAP_DESTROY) {
        etl_put_pointer(payload, op.address);
        if (op.operation == ETL_HEAP_REALLOCATE) {
            etl_put_pointer(payload, op.old_address ? op.old_address : op.address);
            etl_put_pointer(payload, op.bytes);
            etl_put_pointer(payload, 0);
        }
        etl_put_u32(payload, 1);
    }
    etl_add_kernel_record(etl, (struct etl_kernel_record){ETL_EVENT_OF(op), .hook = 0x1021 + op.operation, .version = 2,
                                                          .payload = payload});
}

void etl_add_net_op(struct etl_builder *etl, struct etl_net_op op) {
    bool is_inbound_datagram = op.is_udp && op.operation == ETL_NET_RECEIVE;
    bool is_opening = op.operation == ETL_NET_CONNECT || op.operation == ETL_NET_ACCEPT;
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u32(payload, op.owner_pid ? op.owner_pid : etl_pid_of(etl, op.pid, op.tid, op.us));
    etl_put_u32(payload, op.bytes);
    etl_put_bytes(payload, is_inbound_datagram ? op.local : op.remote, op.is_ipv6 ? 16 : 4);
    etl_put_bytes(payload, is_inbound_datagram ? op.remote : op.local, op.is_ipv6 ? 16 : 4);
    etl_put_be16(payload, is_inbound_datagram ? op.local_port : op.remote_port);
    etl_put_be16(payload, is_inbound_datagram ? op.remote_port : op.local_port);
    etl_put_zeros(payload, is_opening ? 20 : op.operation == ETL_NET_SEND && !op.is_udp ? 12 : 4);
    etl_put_pointer(payload, 0);
    etl_add_kernel_record(
        etl, (struct etl_kernel_record){ETL_EVENT_OF(op), .header = op.tid ? ETL_HEADER_SYSTEM : ETL_HEADER_PERFINFO,
                                        .hook = (op.is_udp ? 0x080A : 0x060A) + (op.is_ipv6 ? 16 : 0) + op.operation,
                                        .version = 2, .payload = payload});
}

static struct etl_payload *registry_payload(struct etl_builder *etl, uint64_t start_ticks, uint32_t status,
                                            uint64_t key, const char *name) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u64(payload, start_ticks);
    etl_put_u32(payload, status);
    etl_put_u32(payload, 0);
    etl_put_pointer(payload, key);
    etl_put_wide(payload, name);
    return payload;
}

void etl_add_registry_name(struct etl_builder *etl, struct etl_name name) {
    static const uint16_t hooks[] = {0x0919, 0x0916, 0x0917};
    etl_add_kernel_record(etl, (struct etl_kernel_record){.us = name.us,
                                                          .header = ETL_HEADER_PERFINFO,
                                                          .hook = hooks[name.naming],
                                                          .version = 2,
                                                          .payload = registry_payload(etl, 0, 0, name.key, name.path)});
}

void etl_add_registry_op(struct etl_builder *etl, struct etl_registry_op op) {
    struct etl_payload *payload = registry_payload(etl, etl_ticks_at(etl, op.us), op.status, op.key, op.name);
    op.us += op.duration_us;
    etl_add_kernel_record(etl, (struct etl_kernel_record){ETL_EVENT_OF(op), .hook = 0x090B + op.operation, .version = 2,
                                                          .payload = payload});
}

void etl_add_interrupt(struct etl_builder *etl, struct etl_interrupt interrupt) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u64(payload, etl_ticks_at(etl, interrupt.us));
    etl_put_pointer(payload, etl_address_of(etl, 0, interrupt.us, interrupt.routine));
    etl_put_zeros(payload, interrupt.kind == ETL_ISR ? 4 : 0);
    interrupt.us += interrupt.duration_us;
    etl_add_kernel_record(etl, (struct etl_kernel_record){ETL_EVENT_OF(interrupt), .header = ETL_HEADER_PERFINFO,
                                                          .hook = 0x0F44 + interrupt.kind, .version = 2,
                                                          .payload = payload});
}

void etl_add_alpc(struct etl_builder *etl, struct etl_alpc message) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u32(payload, message.message_id);
    etl_add_kernel_record(etl, (struct etl_kernel_record){ETL_EVENT_OF(message), .hook = 0x1A21 + message.is_receive,
                                                          .version = 2, .payload = payload});
}
