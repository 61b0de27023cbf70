// Reduces one buffer to what the rest of the load needs. Buffers are scanned side by side.
#pragma once

#include "base/string_pool.h"
#include "base/text.h"
#include "trace/core/part_table.h"
#include "trace/core/record_rules.h"
#include "trace/etl/buffers.h"

// A record. Until scan_take_parts, its parts are 0, or (place in the shard's requests + 1 << PART_SHARD_BITS) + shard.
struct scanned_record {
    int64_t ns;
    int64_t owner_ns; // of the event that a stack belongs to
    uint64_t key;     // of a cached stack; for a thread's end, its tid
    uint32_t parts[PARTS_PER_STACK];
    uint32_t pid, tid;
    uint32_t kind; // in the buffer's `kinds`
    uint32_t offset;
    uint32_t payload_at; // in the buffer's `payloads`, if a decoder wants it
    uint16_t payload_size;
    uint8_t role; // enum record_role
    bool has_key;
};

struct scanned_kind {
    struct record_rules rules;
    uint32_t decoders; // a bit for each that wants it
    uint32_t row;      // in the trace's kinds, plus 1, once known
    uint32_t count, damaged;
    int64_t first_ns, last_ns;
};

// How a kind is spelt in `kind_keys`: this, then its schema, then its traits.
struct kind_key {
    struct event_identity identity;
    uint64_t schema_size;
};

enum { MENTIONED_PID = 1 }; // the upper half of a mention; the lower is the id

// Reused for buffer after buffer, so its arrays and its kinds stay.
struct scanned_buffer {
    struct arena arena;
    struct string_pool kind_keys;
    ARRAY(struct scanned_kind) kinds; // in step with `kind_keys`, less 1
    struct text key;
    struct {
        uint64_t header;
        uint32_t kind;
    } recent_hooks[64];

    uint32_t row; // in the trace's buffers
    const struct found_buffer *found;
    uint8_t *room;                        // for its bytes, until its parts are interned
    ARRAY(struct scanned_record) records; // in time order
    ARRAY(uint32_t) kinds_seen;
    ARRAY(uint8_t) payloads;
    ARRAY(uint64_t) mentions;
    struct part_requests requests[PART_SHARDS];
    uint32_t out_of_order, unread_bytes;
    struct error error;
};

struct scan_input {
    const struct trace_file *file;
    const struct etl_clock *clock;
    uint64_t kernel_floor; // the lowest kernel address
};

// `row`, `found` and `room` are set by the caller. Failure shows in `error`.
void scan_buffer(struct scanned_buffer *buffer, const struct scan_input *input);

// Once the requests are answered, puts the interned parts in the records.
void scan_take_parts(struct scanned_buffer *buffer);
