// What the loader must know of a kind of record before any decoder sees it: whose it is, and its part in a stack.
#pragma once

#include "trace/event_tables.h"

enum record_role {
    ROLE_EVENT,
    ROLE_BYSTANDER, // an event that may share a stack's timestamp but never owns it
    ROLE_THREAD_END,
    ROLE_COMPACT_SWITCHES,
    ROLE_CLR_EVENT, // may own a ROLE_CLR_STACK
    // The rest are not events.
    ROLE_STACK,      // names its owner, then gives addresses
    ROLE_KERNEL_KEY, // names its owner, then gives the key of a cached part
    ROLE_USER_KEY,
    ROLE_KEY_DEFINITION,
    ROLE_CLR_STACK,
    ROLE_LATE_USER_STACK,
};

// Where a payload field is: after that many bytes and pointers.
struct field_place {
    bool exists;
    uint8_t bytes, pointers;
};

struct record_rules {
    uint8_t role;           // enum record_role
    bool ignore_header_ids; // they name the recorder, or whatever happened to be running
    bool tid_overrides;     // `tid` wins over the header's; otherwise it serves where the header has none
    struct field_place tid;
    struct field_place pid; // the process that the record is about, which may not be its thread's
    struct field_place own_address;
    struct field_place other_tid, other_pid; // ids that decoders will look up, so they need a row
};

struct record_rules record_rules_for(const struct event_identity *identity);
