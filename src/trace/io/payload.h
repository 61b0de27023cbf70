// What the decoders of this folder share.
#pragma once

#include "trace/decoder.h"
#include "trace/providers.h"

extern const struct decoder file_decoder, heap_decoder, registry_decoder, virtual_decoder, net_decoder,
    interrupt_decoder, alpc_decoder;

static inline bool version_is_between(const struct decoded_record *record, unsigned first, unsigned last) {
    return record->identity->version >= first && record->identity->version <= last;
}

// When the work that this record ends began. Windows logs 0 where it does not know; no start is after its end.
static inline int64_t payload_start_ns(const struct decoding *job, const struct decoded_record *record,
                                       uint64_t ticks) {
    int64_t start_ns = ticks ? decoding_time(job, record, ticks) : record->event.ns;
    return MIN(start_ns, record->event.ns);
}

// The same from a duration, which is signed.
static inline int64_t payload_start_before(const struct decoding *job, const struct decoded_record *record,
                                           uint64_t ticks) {
    int64_t start_ns = record->event.ns - (ticks <= INT64_MAX ? decoding_duration(job, record, ticks) : 0);
    return MAX(start_ns, -TIME_LIMIT_NS);
}

// Gives each wanted record to `decode`, and counts those that it cannot use.
static inline void decode_each(struct decoding *job, void *state,
                               enum record_outcome (*decode)(void *state, const struct decoded_record *record)) {
    struct decoded_record record;
    while (decoding_next(job, &record)) {
        enum record_outcome outcome = decode(state, &record);
        if (outcome != RECORD_DECODED) {
            decoding_count(job, &record, outcome);
        }
    }
}
