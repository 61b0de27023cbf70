// The tools for the events of any provider, and what they share.
#pragma once

#include "analysis/events/event_columns.h"
#include "analysis/events/kind_selection.h"
#include "tools/call_events.h"
#include "tools/stack_source.h"

extern const struct tool marker_tools[], query_tools[], event_stack_tools[], region_tools[];
extern const struct stack_source generic_event_stacks;

#define PROVIDER_ARG \
    { "provider", ARG_STRING, "Name or GUID", .aliases = "providerName" }
#define FIELD_MAX_CHARS_ARG \
    { "fieldMaxChars", ARG_INT, "Longer values are cut; 0 cuts none", .fallback = "256" }

// A decoder for the call's trace. On failure it sets `call->err`.
MUST_USE bool call_event_decoder(struct call *call, struct event_decoder *decoder);

// Warns, with the nearest names, of a provider or events that the trace does not have. NULL on failure.
MUST_USE const bool *call_select_kinds(struct call *call, const struct event_catalog *catalog,
                                       const struct kind_request *request);

// Where a search by name finds nothing, says so if some of these kinds have no name to find.
void call_warn_of_unnamed_kinds(struct call *call, const struct event_catalog *catalog, const bool *kinds);

// Warns if none of these kinds' events was in scope, and of stack records among them, which are no events of their own.
void call_check_kinds(struct call *call, const bool *kinds, uint64_t found);

// As column_find. Fails, with the fields that they do have, if there are such events and none has it.
MUST_USE bool call_find_column(struct call *call, const struct event_catalog *catalog, const bool *kinds,
                               const char *argument, const char *name, struct column *column);

// `activityId` and `relatedActivityId`, where they are not zero.
void write_activity_ids(struct call *call, const struct record *record);

// What all rows of events have, from `timeUs` to `payloadHex`, for the decoder's latest event.
enum field_form { FIELDS_TYPED, FIELDS_AS_TEXT };
void write_event(struct call *call, struct event_decoder *decoder, enum field_form form);

// A row for each provider and event name, largest first.
struct name_count {
    uint32_t kind; // the first
    uint64_t count;
};

struct name_counts ARRAY_OF(struct name_count);
struct name_counts count_by_event_name(struct arena *arena, const struct event_catalog *catalog,
                                       const uint64_t *by_kind);
