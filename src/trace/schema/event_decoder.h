// Reads events back and decodes their fields. One decoder serves one thread, and time order is the fast order.
#pragma once

#include "trace/event_reader.h"
#include "trace/schema/catalog.h"
#include "trace/schema/payload.h"

// How many of the events decoded so far were imperfect.
struct decode_counts {
    uint64_t without_schema, short_payloads, unreadable, newer_versions;
    uint32_t kind_without_schema, short_kind, unreadable_kind, newer_kind; // the first of each
};

// `struct event_decoder decoder = {.arena = arena, .catalog = catalog};`
struct event_decoder {
    struct arena *arena;
    const struct event_catalog *catalog;
    struct decode_counts counts;

    // The latest event. These last until the next.
    const struct event *event;
    const struct event_schema *schema; // NULL if there is none: then all of the payload is in `payload.rest`
    struct record record;
    struct payload payload;

    struct event_reader *reader;
    struct text scratch;
};

// Fills `record` alone.
MUST_USE bool event_decode_header(struct event_decoder *decoder, const struct event *event, struct error *err);

// Fails only if the file cannot be read or memory runs out.
MUST_USE bool event_decode(struct event_decoder *decoder, const struct event *event, struct error *err);

// The latest event's fields, as an object. See value_write_json for `max_chars`.
void event_write_fields(struct json_writer *out, const char *key, struct event_decoder *decoder, size_t max_chars);

// A value's text, the latest event's message, and its label if it is a mark. "" where there is none.
// Each lasts until the next is asked for.
const char *event_value_text(struct event_decoder *decoder, const struct value *value);
const char *event_message(struct event_decoder *decoder);
const char *event_mark_text(struct event_decoder *decoder);
