// File, disk, memory, network, registry, interrupt and ALPC events, as a current Windows logs them.
// Where there is a `duration_us`, `us` is when the work begins, whichever end Windows logs.
#pragma once

#include "synth/etl_records.h"

// Names a file in the closing rundown, and returns a key that follows from its path.
uint64_t etl_add_file(struct etl_builder *etl, const char *path);

enum etl_naming { ETL_NAME_RUNDOWN, ETL_NAME_CREATED, ETL_NAME_DELETED };

// For a file's key, or a registry key's control block.
struct etl_name {
    int64_t us;
    enum etl_naming naming;
    uint64_t key;
    const char *path;
};

void etl_add_file_name(struct etl_builder *etl, struct etl_name name);
void etl_add_registry_name(struct etl_builder *etl, struct etl_name name);

// The event's type, less that of a read.
enum etl_file_operation {
    ETL_FILE_OPEN = -3,
    ETL_FILE_CLEANUP,
    ETL_FILE_CLOSE,
    ETL_FILE_READ,
    ETL_FILE_WRITE,
    ETL_FILE_SET_INFO,
    ETL_FILE_DELETE,
    ETL_FILE_RENAME,
    ETL_FILE_LIST,
    ETL_FILE_FLUSH,
    ETL_FILE_QUERY_INFO,
    ETL_FILE_CONTROL,
    ETL_FILE_WATCH = 10,
    ETL_FILE_DELETE_PATH = 12,
    ETL_FILE_RENAME_PATH,
};

struct etl_file_op {
    ETL_EVENT_FIELDS;
    enum etl_file_operation operation; // a read
    uint64_t file;                     // the key
    uint64_t object, irp;              // by default they follow from the key, and from the thread and time
    const char *path;                  // of an open
    uint32_t bytes;
    uint64_t offset;
    int64_t duration_us;
    uint32_t status;
    bool never_ends;
    bool is_paging;
};

void etl_add_file_op(struct etl_builder *etl, struct etl_file_op op);

struct etl_filter_call {
    ETL_EVENT_FIELDS;
    const char *routine; // a frame, such as "av.sys+0x20"
    uint64_t file, object, irp;
    int64_t duration_us;
    bool is_open; // otherwise a read
    bool is_post_operation;
};

void etl_add_filter_call(struct etl_builder *etl, struct etl_filter_call call);

// The issue event, with the thread and stack, and then the completion.
struct etl_disk_op {
    ETL_EVENT_FIELDS;
    uint32_t disk;
    uint64_t file, irp;
    uint32_t bytes;
    uint64_t offset;
    int64_t duration_us;
    uint32_t completing_tid; // the bystander that is running at the end; by default the header names none
    bool is_write, is_flush;
    bool lacks_issue;
};

void etl_add_disk_op(struct etl_builder *etl, struct etl_disk_op op);

struct etl_hard_fault {
    ETL_EVENT_FIELDS;
    uint64_t file;
    uint32_t bytes;
    int64_t duration_us;
};

void etl_add_hard_fault(struct etl_builder *etl, struct etl_hard_fault fault);

enum etl_virtual_operation {
    ETL_VIRTUAL_ALLOCATE, // reserves and commits
    ETL_VIRTUAL_RESERVE,
    ETL_VIRTUAL_COMMIT,
    ETL_VIRTUAL_DECOMMIT,
    ETL_VIRTUAL_RELEASE,
};

struct etl_virtual_op {
    ETL_EVENT_FIELDS;
    enum etl_virtual_operation operation;
    uint64_t base, bytes;
    uint32_t target_pid; // by default the thread's own
};

void etl_add_virtual_op(struct etl_builder *etl, struct etl_virtual_op op);

enum etl_heap_operation { ETL_HEAP_ALLOCATE, ETL_HEAP_REALLOCATE, ETL_HEAP_DESTROY, ETL_HEAP_FREE };

struct etl_heap_op {
    ETL_EVENT_FIELDS;
    enum etl_heap_operation operation;
    uint64_t heap, address, bytes;
    uint64_t old_address; // of a reallocation; by default it is in place
    bool is_32_bit;
};

void etl_add_heap_op(struct etl_builder *etl, struct etl_heap_op op);

enum etl_net_operation {
    ETL_NET_SEND,
    ETL_NET_RECEIVE,
    ETL_NET_CONNECT,
    ETL_NET_DISCONNECT,
    ETL_NET_RETRANSMIT,
    ETL_NET_ACCEPT,
    ETL_NET_RECONNECT,
    ETL_NET_COPY = 8,
};

struct etl_net_op {
    ETL_EVENT_FIELDS;
    enum etl_net_operation operation;
    uint32_t owner_pid; // by default the thread's own
    uint32_t bytes;
    uint8_t local[16], remote[16];
    uint16_t local_port, remote_port;
    bool is_udp, is_ipv6;
};

void etl_add_net_op(struct etl_builder *etl, struct etl_net_op op);

// The event's type, less that of an open.
enum etl_registry_operation {
    ETL_REGISTRY_CREATE = -1,
    ETL_REGISTRY_OPEN,
    ETL_REGISTRY_SET_VALUE = 3,
    ETL_REGISTRY_QUERY_VALUE = 5,
    ETL_REGISTRY_CLOSE = 16,
};

struct etl_registry_op {
    ETL_EVENT_FIELDS;
    enum etl_registry_operation operation;
    uint64_t key;
    const char *name; // a value's, or a path below `key`, or a whole path if there is no key
    uint32_t status;
    int64_t duration_us;
};

void etl_add_registry_op(struct etl_builder *etl, struct etl_registry_op op);

enum etl_interrupt_kind { ETL_THREADED_DPC = -2, ETL_ISR, ETL_DPC, ETL_TIMER_DPC };

struct etl_interrupt {
    ETL_EVENT_FIELDS;
    enum etl_interrupt_kind kind;
    const char *routine; // a frame
    int64_t duration_us;
};

void etl_add_interrupt(struct etl_builder *etl, struct etl_interrupt interrupt);

struct etl_alpc {
    ETL_EVENT_FIELDS;
    uint32_t message_id;
    bool is_receive;
};

void etl_add_alpc(struct etl_builder *etl, struct etl_alpc message);
