// How a family of events becomes tables.
//
// Decoders run after the whole file is read, so processes, threads, images, stacks and volumes are final and each event
// already names its own. They run side by side: one may read the core tables, but not another's, nor `frames`,
// `part_frames` or `stack_parts`, and trace_text works only when all are done.
// To add one, list it and its tables in the X macros of a *_tables.h file.
#pragma once

#include "base/array.h"
#include "base/cursor.h"
#include "trace/trace.h"

struct decoding_input;

struct decoding {
    struct trace *trace;
    struct arena *tables;  // lasts as long as the trace
    struct arena *scratch; // freed when the decoder returns
    struct decoding_input *input;
};

struct decoder {
    // Asked once for each kind, from any thread.
    bool (*wants)(const struct event_identity *identity);
    // Need not report a failed allocation: the load fails if either arena did.
    void (*run)(struct decoding *job);
};

struct decoded_record {
    const struct event_identity *identity;
    struct event event;
    uint32_t event_row;
    unsigned cpu;
    unsigned pointer_size;
    struct cursor payload; // lasts until the next record
};

enum record_outcome {
    RECORD_DECODED,
    RECORD_DAMAGED,
    RECORD_UNKNOWN_VERSION,
};

// The wanted records in time order. False at the end, and once memory has run out or the load is cancelled.
bool decoding_next(struct decoding *job, struct decoded_record *record);

// Adds a record that could not be decoded to its kind's counters. Where two decoders want a kind, the larger count
// stands.
void decoding_count(struct decoding *job, const struct decoded_record *record, enum record_outcome outcome);

// A timestamp, and a length of time, that a payload gives in the clock of the record's file.
int64_t decoding_time(const struct decoding *job, const struct decoded_record *record, uint64_t ticks);
int64_t decoding_duration(const struct decoding *job, const struct decoded_record *record, uint64_t ticks);

// These store text in the trace. Paths get a drive letter where the trace maps their volume.
text_id decoding_bytes(struct decoding *job, const void *bytes, size_t size);
text_id decoding_text(struct decoding *job, const char *utf8);
text_id decoding_utf16(struct decoding *job, struct bytes utf16);
text_id decoding_path(struct decoding *job, struct bytes utf16);

// Text that this decoder stored. It lasts until it stores more.
const char *decoding_stored_text(const struct decoding *job, text_id id);

// Makes an ARRAY in `job->tables` one of the trace's tables: `DECODING_PUBLISH(job, file_ops, &operations)`.
#define DECODING_PUBLISH(job, table, array)                                                                       \
    ((array)->items =                                                                                             \
         array_shrink((job)->tables, (array)->items, &(array)->capacity, (array)->count, sizeof *(array)->items), \
     (job)->trace->table.items = (array)->items, (job)->trace->table.count = (array)->count)
