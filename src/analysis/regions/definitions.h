// Which kinds of events start and stop which regions.
#pragma once

#include "analysis/regions/regions.h"

enum { REGION_STARTS = 1, REGION_STOPS = 2 };
enum { REGION_MAX_KEY_FIELDS = 3 };

struct region_definition {
    const char *provider, *name;
    // The fields by which to try pairing, as its start events and its stop events name them.
    const char *start_fields[REGION_MAX_KEY_FIELDS], *stop_fields[REGION_MAX_KEY_FIELDS];
    size_t field_count;
    bool is_chosen; // by the request: then it is reported even if one of its ends never occurs
};

struct kind_role {
    uint32_t definition;
    unsigned ends; // REGION_STARTS, REGION_STOPS, both or neither. A mark has both until its text is read
};

struct region_definitions {
    ARRAY(struct region_definition) list;
    struct kind_role *roles; // by row of the trace's `kinds`
};

// False when memory runs out.
MUST_USE bool regions_define(struct arena *arena, const struct event_catalog *catalog,
                             const struct region_request *request, struct region_definitions *definitions);
