// File, disk, memory, network, registry, interrupt and ALPC activity.
//
// `ns` is always the record's own time, and sorts its table. Windows logs some kinds when they end, so those also have
// a `start_ns`, which may lie before the trace's start. `thread`, `process` and `stack` are whoever caused the work.
#pragma once

#include "trace/table.h"

// A file or a registry key that something touched. Paths that differ only in letter case share a row.
struct object_path {
    text_id path; // "<unmapped:0xFFFF8A01>" if nothing names it
    bool is_named;
    uint8_t reserved[3];
};

enum file_operation {
    FILE_OP_READ,
    FILE_OP_WRITE,
    FILE_OP_OPEN,
    FILE_OP_CLEANUP,
    FILE_OP_CLOSE,
    FILE_OP_FLUSH,
    FILE_OP_SET_INFO,
    FILE_OP_QUERY_INFO,
    FILE_OP_DELETE,
    FILE_OP_RENAME,
    FILE_OP_CONTROL,
    FILE_OP_LIST,
    FILE_OP_WATCH, // pending until the directory changes, so its duration is no cost
    FILE_OP_COUNT,
};

struct file_op {
    int64_t ns;      // when it began
    int64_t end_ns;  // `ns` unless `has_end`
    uint64_t offset; // of a read or a write
    uint32_t thread, process, stack;
    uint32_t file;     // in `file_paths`
    uint32_t bytes;    // asked for, by a read or a write
    uint32_t status;   // NTSTATUS, if `has_end`
    uint8_t operation; // enum file_operation
    bool has_end;
    bool is_paging; // the cache or memory manager moving bytes that a program's own read or write may also report
    uint8_t reserved[5];
};

// One call of a minifilter's routine.
struct filter_call {
    int64_t ns;
    int64_t start_ns;
    uint32_t thread, process, stack;
    uint32_t file;          // in `file_paths`
    uint32_t module;        // the driver
    uint8_t major_function; // IRP_MJ_*
    bool is_post_operation;
    uint8_t reserved[2];
};

enum disk_operation { DISK_OP_READ, DISK_OP_WRITE, DISK_OP_FLUSH };

// A completed request. It was queued from `start_ns` to `service_ns`, and in service from then to `ns`.
struct disk_op {
    int64_t ns;
    int64_t start_ns;
    int64_t service_ns; // the later of `start_ns` and the disk's previous completion
    uint64_t offset;
    uint32_t thread, process, stack; // of the event that issued it
    uint32_t file;                   // in `file_paths`; NO_ROW for a flush
    uint32_t bytes;
    uint32_t disk;
    uint8_t operation; // enum disk_operation
    uint8_t priority;  // 0 not set, 1 very low, 2 low, 3 normal, 4 high, 5 critical
    uint8_t reserved[6];
};

struct hard_fault {
    int64_t ns;
    int64_t start_ns;
    uint64_t address;
    uint64_t offset; // in the file
    uint32_t thread, process, stack;
    uint32_t file; // in `file_paths`
    uint32_t bytes;
    uint32_t reserved;
};

enum { VIRTUAL_COMMIT = 0x1000, VIRTUAL_RESERVE = 0x2000, VIRTUAL_DECOMMIT = 0x4000, VIRTUAL_RELEASE = 0x8000 };

// `process` owns the address space. `thread` may belong to another.
struct virtual_op {
    int64_t ns;
    uint64_t base;
    uint64_t bytes;
    uint32_t thread, process, stack;
    uint16_t flags; // VIRTUAL_*
    bool is_free;
    uint8_t reserved;
};

// An allocation, or a reallocation with its new size.
struct heap_block {
    int64_t ns;
    int64_t freed_ns; // TIME_LIMIT_NS if it never was
    uint64_t address;
    uint64_t bytes;
    uint32_t thread, process, stack;
    bool is_reallocation;
    bool holds_memory; // false for a failure, and for a move that an allocation of its own already reports
    uint8_t reserved[2];
};

enum heap_release { HEAP_FREED, HEAP_REALLOCATED, HEAP_DESTROYED, HEAP_ADDRESS_REUSED };

// The end of one block.
struct heap_free {
    int64_t ns;
    uint32_t thread, process;
    uint32_t block; // NO_ROW if it was allocated before recording began
    uint32_t cause; // enum heap_release
};

enum net_role { NET_ROLE_UNKNOWN, NET_ROLE_CONNECT, NET_ROLE_ACCEPT };

// One TCP connection, or all UDP traffic of a process between two endpoints. Sorted by `first_ns`.
struct net_flow {
    int64_t first_ns; // its first record, which opened it if it has a role
    int64_t close_ns; // the trace's end unless `has_close`
    uint64_t connection_id;
    uint64_t sent_bytes, received_bytes, retransmits;
    uint8_t local_address[16], remote_address[16]; // network order; IPv4 takes the first four
    uint32_t process;
    uint16_t local_port, remote_port;
    uint8_t role; // enum net_role
    bool is_udp, is_ipv6;
    bool has_close;
    uint8_t reserved[4];
};

// A send or a receive. `thread` is 0 where the running thread was a bystander.
struct net_transfer {
    int64_t ns;
    uint32_t thread, process, stack;
    uint32_t flow; // in `net_flows`
    uint32_t bytes;
    bool is_send;
    uint8_t reserved[3];
};

// The values are the event types.
enum registry_operation {
    REGISTRY_CREATE = 10,
    REGISTRY_OPEN,
    REGISTRY_DELETE,
    REGISTRY_QUERY,
    REGISTRY_SET_VALUE,
    REGISTRY_DELETE_VALUE,
    REGISTRY_QUERY_VALUE,
    REGISTRY_LIST_KEYS,
    REGISTRY_LIST_VALUES,
    REGISTRY_QUERY_VALUES,
    REGISTRY_SET_INFO,
    REGISTRY_FLUSH,
    REGISTRY_VIRTUALIZE = 26,
    REGISTRY_CLOSE,
    REGISTRY_SET_SECURITY,
    REGISTRY_QUERY_SECURITY,
};

struct registry_op {
    int64_t ns;
    int64_t start_ns;
    uint32_t thread, process, stack;
    uint32_t key;      // in `registry_keys`
    text_id value;     // the value's name, in an operation on one
    uint32_t status;   // NTSTATUS
    uint8_t operation; // enum registry_operation
    uint8_t reserved[7];
};

enum interrupt_kind { INTERRUPT_DPC, INTERRUPT_TIMER_DPC, INTERRUPT_THREADED_DPC, INTERRUPT_ISR };

// A DPC or an interrupt service routine. The stack's leaf is the routine.
struct interrupt {
    int64_t ns;
    int64_t start_ns;
    uint32_t stack;
    uint32_t module; // the driver
    uint16_t cpu;
    uint16_t vector; // of an ISR
    uint8_t kind;    // enum interrupt_kind
    uint8_t reserved[3];
};

// A send or a receive.
struct alpc_message {
    int64_t ns;
    uint32_t thread, process, stack;
    uint32_t message_id;
    uint32_t peer; // the receive of this send or the send of this receive, or NO_ROW
    bool is_send;
    uint8_t reserved[3];
};

// How far outside a window the rows that overlap it can lie. Each table of these has one row.
struct file_reach {
    int64_t file_op_ns, filter_call_ns, disk_op_ns;
};

#define IO_TABLES(X)                      \
    X(struct object_path, file_paths)     \
    X(struct file_op, file_ops)           \
    X(struct filter_call, filter_calls)   \
    X(struct disk_op, disk_ops)           \
    X(struct hard_fault, hard_faults)     \
    X(struct file_reach, file_reach)      \
    X(struct virtual_op, virtual_ops)     \
    X(struct heap_block, heap_blocks)     \
    X(struct heap_free, heap_frees)       \
    X(struct net_flow, net_flows)         \
    X(struct net_transfer, net_transfers) \
    X(struct object_path, registry_keys)  \
    X(struct registry_op, registry_ops)   \
    X(struct interrupt, interrupts)       \
    X(int64_t, interrupt_reach)           \
    X(struct alpc_message, alpc_messages)

#define IO_DECODERS(X)   \
    X(file_decoder)      \
    X(heap_decoder)      \
    X(registry_decoder)  \
    X(virtual_decoder)   \
    X(net_decoder)       \
    X(interrupt_decoder) \
    X(alpc_decoder)

// Public spellings: "Read", "QueryValue", "TimerDPC".
const char *file_operation_name(enum file_operation operation);
const char *disk_operation_name(enum disk_operation operation);
const char *registry_operation_name(enum registry_operation operation);
const char *interrupt_kind_name(enum interrupt_kind kind);

struct address_text {
    char chars[46];
};

// "192.0.2.1", or IPv6 as RFC 5952 spells it.
struct address_text net_address_text(const uint8_t address[16], bool is_ipv6);

static inline bool file_op_moves_bytes(const struct file_op *op) {
    return op->operation == FILE_OP_READ || op->operation == FILE_OP_WRITE;
}

// The operations that the registry tools count: not closes, flushes or security.
static inline bool registry_op_is_counted(const struct registry_op *op) {
    return op->operation <= REGISTRY_SET_INFO || op->operation == REGISTRY_VIRTUALIZE;
}

// Warnings such as "no more files", and all successes, have a lower severity.
static inline bool ntstatus_is_error(uint32_t status) {
    return status >> 30 == 3;
}
