// What a query can ask of an event: a field of its payload, or a part of its header.
#pragma once

#include "trace/schema/event_decoder.h"

struct column {
    const char *name;
    const struct header_column *header; // NULL for a payload's field
};

// A field of one of the kinds, or else a part of the header. After a "$" it is always the header's. False if neither.
bool column_find(const struct event_catalog *catalog, const bool *kinds, const char *name, struct column *column);

// The names of the header's columns; NULL after the last.
const char *header_column_name(size_t index);

// Whether the event must be decoded first. Otherwise only the decoder's `event` must be set.
bool column_needs_record(const struct column *column);

// Its value in the decoder's latest event, or NULL. One of the header's is made in `room`, and lasts until the decoder
// next gives a message.
const struct value *column_value(struct event_decoder *decoder, const struct column *column, struct value *room);
