// The events and providers that need no manifest.
//
// A layout is words split by spaces, one for each field in payload order:
//   Name            a 32-bit unsigned number
//   Name:type       see `types` in built_in.c; "w256" is text of that many units, and "b6" that many bytes
//   Name:3.5        five bits, from bit 3, of the last field that has bytes of its own
//   ...=Map         named by a built-in map
//   ...[n]          an array; n is a number, an earlier field, or nothing for all that is left
//   Name:{ ... }    a structure
//   _  _:type       padding. Any name that starts with _ is hidden
//   @               the .NET runtime's ClrInstanceID
//   +2              what follows exists from version 2 on
//   ?               the payload may end here
#pragma once

#include "base/map.h"
#include "trace/event_tables.h"
#include "trace/schema/schema.h"

struct built_in_events {
    const char *task;
    const char *ids; // "1:Start 2:Stop": an id, a kernel hook or a classic opcode, and the opcode's name if it has one
    uint8_t first_version, last_version;
    const char *layout; // NULL if only the name is known
};

// "Small Large Pinned" counts from 0, or for bits doubles from 1; "Name=16" goes on from there.
struct built_in_map {
    const char *name;
    bool is_bits;
    const char *labels;
};

// Each table ends in a row of zeros.
extern const struct built_in_events kernel_events[], image_identity_events[], system_identity_events[],
    merged_schema_events[], system_assessment_events[], clr_events[], clr_rundown_events[], clr_private_events[],
    task_events[], framework_events[], ui_delay_events[];
extern const struct built_in_map kernel_maps[], clr_maps[];

extern const struct guid clr_private_provider, task_provider, win32k_provider, win32k_windows_7_provider;

struct built_in_match {
    const struct event_schema *schema; // NULL if the event is not known
    bool has_layout;                   // otherwise the schema gives only a name
    bool is_newer_version;             // so its layout is that of the last version known
    bool is_fallback;                  // any description from the trace or a file is better
};

// Starts at zero but for `arena`.
struct built_in_cache {
    struct arena *arena;
    struct map match_numbers;
    ARRAY(struct built_in_match) matches;
};

struct built_in_match built_in_find(struct built_in_cache *cache, const struct event_identity *identity);

// The schemas of an EventSource's manifest chunks, and of an event that is one string.
const struct event_schema *built_in_manifest_chunk(void);
const struct event_schema *built_in_string_event(void);
