// One record of an ETL buffer, whichever kind of header it has.
#pragma once

#include "trace/event_tables.h"

struct record {
    struct event_identity identity;
    uint64_t ticks;
    uint32_t pid, tid; // the header's, or UNKNOWN_ID
    uint32_t size;     // without padding
    bool has_time;     // a WPP message may have none
    struct cursor payload;
    const uint8_t *activity_id;         // 16 bytes, or NULL
    const uint8_t *related_activity_id; // the same
    struct bytes schema, traits;        // TraceLogging's extended items
    struct bytes stack;                 // addresses from an extended item, or one stack key
    uint8_t stack_pointer_size;
    bool stack_is_key;
};

enum record_status { RECORD_STATUS_OK, RECORD_STATUS_END, RECORD_STATUS_BAD };

// Reads the record that starts `bytes`, which run to the end of the buffer's records.
enum record_status record_parse(struct bytes bytes, struct record *record);

// The timestamp alone, from the first RECORD_PEEK_SIZE bytes of a record. False if it has none.
enum { RECORD_PEEK_SIZE = 40 };
bool record_peek_ticks(struct bytes start, uint64_t *ticks);
