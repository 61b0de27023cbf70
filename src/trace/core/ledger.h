// The lifetimes of one sort of id, pids or tids, while they are being worked out.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "trace/table.h"

enum sighting { SIGHTING_START, SIGHTING_END, SIGHTING_RUNDOWN };

struct lifetime {
    int64_t start_ns, end_ns;
    int64_t seen_ns;   // a moment at which it surely held the id
    uint64_t identity; // tells a repeated rundown from another holder of the id; 0 if unknown
    uint32_t id;
    uint32_t next; // the id's next lifetime, or 0
    uint32_t start_event;
    uint32_t pid; // of a thread, or of a process's parent
    bool has_start, has_end, is_recorded;

    text_id name, command_line, user_sid, user_name, services;
    uint32_t session;
    int32_t exit_code;
    uint64_t start_address;
    bool is_32_bit;
    bool has_only_core_library; // its latest .NET module was the first that a runtime loads
};

// Lifetimes are numbered from 1, and 0 also means that memory ran out: it is a row that may be written and is not kept.
struct ledger {
    struct arena *arena;
    ARRAY(struct lifetime) lives;
    struct map first, last;
};

MUST_USE bool ledger_init(struct ledger *ledger, struct arena *arena);

// Takes start, end and rundown records in time order, and returns the lifetime that each describes.
uint32_t ledger_note(struct ledger *ledger, uint32_t id, enum sighting sighting, uint64_t identity, int64_t ns);

// The id's first lifetime. An unrecorded one is added if it has none, or if `ns` is before its first start.
uint32_t ledger_require(struct ledger *ledger, uint32_t id, int64_t ns);

// Adds an unrecorded lifetime from `ns`, after one that has ended.
uint32_t ledger_insert_after(struct ledger *ledger, uint32_t previous, int64_t ns);

// Closes the open lifetimes, and returns their numbers by id and then by start, 0 first. NULL when memory runs out.
uint32_t *ledger_finish(struct ledger *ledger, int64_t trace_end_ns);
