// Records with each kind of header. The payload's pointer size chooses the 32-bit or the 64-bit kind, and a NULL
// payload is an empty one.
#pragma once

#include "synth/etl_builder.h"

enum etl_header { ETL_HEADER_SYSTEM, ETL_HEADER_COMPACT, ETL_HEADER_PERFINFO };

// A perfinfo header has no pid or tid, so there they serve only the stack.
struct etl_kernel_record {
    ETL_EVENT_FIELDS;
    enum etl_header header;
    uint16_t hook;
    uint8_t version;
    bool has_pebs_index;
    unsigned counter_count; // PMC values between header and payload
    uint64_t counters[7];
    struct etl_payload *payload;
};

void etl_add_kernel_record(struct etl_builder *etl, struct etl_kernel_record record);

struct etl_classic_record {
    ETL_EVENT_FIELDS;
    struct guid event_class;
    uint8_t type, level;
    uint16_t version;
    bool is_instance; // the longer header, with the three fields below
    uint32_t instance, parent_instance;
    struct guid parent_class;
    struct etl_payload *payload;
};

void etl_add_classic_record(struct etl_builder *etl, struct etl_classic_record record);

struct etl_item {
    uint16_t type; // 0 for none
    struct bytes data;
};

// An EVENT_HEADER record. Its stack is an extended item, unless `has_stack_record`.
struct etl_event {
    ETL_EVENT_FIELDS;
    struct guid provider;
    uint16_t id, task;
    uint8_t version, channel, level, opcode;
    uint64_t keywords;
    uint16_t flags; // 0x04: the payload is one string
    struct guid activity, related_activity;
    struct bytes schema, traits; // TraceLogging's items, each from its size field on
    struct etl_item items[4];    // any others
    uint64_t stack_match_id;
    bool has_stack_record;
    struct etl_payload *payload;
};

void etl_add_event(struct etl_builder *etl, struct etl_event event);

struct etl_wpp_message {
    ETL_EVENT_FIELDS;
    struct guid message_class;
    uint16_t number;
    uint16_t flags; // which header fields are there; by default the GUID, the time and the thread
    struct etl_payload *payload;
};

void etl_add_wpp_message(struct etl_builder *etl, struct etl_wpp_message message);

// A stack logged apart from its event: the frames in `stack`, or else a key that stands for them.
struct etl_stack_record {
    ETL_EVENT_FIELDS;
    int64_t owner_us, owner_ns;
    uint64_t kernel_key, user_key;
};

void etl_add_stack_record(struct etl_builder *etl, struct etl_stack_record record);

// What a key stood for. The pid and tid only say where to map the frames.
struct etl_stack_definition {
    ETL_EVENT_FIELDS;
    uint64_t key;
    bool is_rundown; // otherwise the key was evicted
};

void etl_add_stack_definition(struct etl_builder *etl, struct etl_stack_definition definition);
