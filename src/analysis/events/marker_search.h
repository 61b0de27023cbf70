// Counts the events that a piece of text names: by their name, their provider's, or the label of a mark.
#pragma once

#include "analysis/scope.h"
#include "base/progress.h"
#include "trace/schema/event_decoder.h"

struct marker_search {
    struct scope scope;
    const char *text;
    const bool *kinds; // the only ones to search
    size_t rows_wanted;
    const struct progress *progress;
};

struct marker_matches {
    uint64_t count;
    uint64_t *by_kind, *by_process; // by row
    ARRAY(uint32_t) first_rows;     // of `events`
    // Stack records are folded into their events, so they have no row, time or process. They count, under the unknown
    // process, only where the scope is the whole trace.
    uint64_t stack_records;
};

// Whether every event of the kind in that row matches.
bool marker_names_kind(const char *text, const struct event_catalog *catalog, size_t row);

MUST_USE bool markers_find(struct event_decoder *decoder, const struct marker_search *search,
                           struct marker_matches *matches, struct error *err);
