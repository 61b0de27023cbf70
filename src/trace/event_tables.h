// Every record of the trace, whatever its provider: what kind it is, whose it is and where its bytes are.
#pragma once

#include "base/guid.h"
#include "trace/table.h"

enum record_format {
    FORMAT_KERNEL,   // `id` is the hook: group * 256 + opcode. Kernel events in classic headers are here too
    FORMAT_CLASSIC,  // `provider` is the event class, and `id` repeats the opcode
    FORMAT_MANIFEST, // an EVENT_HEADER; TraceLogging if the kind has a `schema`
    FORMAT_WPP,      // `provider` is the message GUID, and `id` the message number
};

// What records of one kind have in common. It has no padding, so that it can be hashed.
struct event_identity {
    struct guid provider;
    uint64_t keywords;
    uint16_t id;
    uint16_t version;
    uint16_t task;
    uint8_t opcode;
    uint8_t level;
    uint8_t channel;
    uint8_t format; // enum record_format
    uint8_t pointer_size;
    bool is_string_only; // the payload is one UTF-16 string
    uint32_t reserved;
};

struct event_kind {
    struct event_identity identity;
    text_id schema; // the bytes of the TraceLogging schema item, from its size field on
    text_id traits; // the same for the provider traits item
    uint64_t count;
    uint64_t with_stack;
    uint64_t damaged;         // a decoder found the payload too short, or impossible
    uint64_t unknown_version; // a decoder did not know the layout
    int64_t first_ns, last_ns;
};

// One per record. Stack records are counted in their kinds, but are folded into the events that own them.
struct event {
    int64_t ns;
    uint32_t kind;
    // Who the record is about. That is the header's thread, or else its stack's; the payload's for samples, hard
    // faults, file operations and disk requests; and the new thread of a context switch. Kernel network events and
    // process, thread and image rundowns have the payload's process.
    uint32_t thread;
    uint32_t process;
    uint32_t stack;
    uint32_t buffer;
    uint32_t offset; // in the buffer, after decompression
};

// In no useful order.
struct trace_buffer {
    uint64_t file_offset;
    uint32_t stored_size; // in the file, with its header
    uint32_t used_size;   // where the records end, after decompression
    uint16_t file;
    uint16_t cpu;
    bool is_compressed;
    uint8_t reserved[3];
};

#define EVENT_TABLES(X)         \
    X(struct event_kind, kinds) \
    X(struct event, events)     \
    X(struct trace_buffer, buffers)
