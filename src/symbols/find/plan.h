// The places that one request searches, in order: those of its trace, the server's store, and the caller's path.
#pragma once

#include "symbols/find/folder_index.h"
#include "symbols/service_state.h"

enum place_kind {
    PLACE_FOLDER,       // with loose files, or laid out as a store
    PLACE_BESIDE_TRACE, // the folders that WPR writes next to a trace; `location` is the trace's file
    PLACE_SERVER,
};

enum place_tiers { TIERS_UNKNOWN, TIERS_ONE, TIERS_TWO };

struct place {
    enum place_kind kind;
    const char *location;
    const char *label;          // what a report calls it, or NULL for the location
    struct symbol_texts caches; // these get a copy of what is found here
    const char *own_cache;      // for a server's files where no other cache takes them
    unsigned depth;             // of the subfolders that are searched
    bool is_on_path;            // so its pointer files are followed, and its absence is worth a word
    bool is_cache;
    bool holds_only_binaries;
    // Of a server.
    atomic_int tiers;
    atomic_uint silences; // requests in a row that it never began to answer
};

// Shared by the request's searches, which may outlast it.
struct search_plan {
    struct symbol_service *service;
    struct arena arena;
    ARRAY(struct place) places;
    const char *signature; // the same for plans that find the same
    struct folder_index index;
    atomic_uint holders;
};

// With one holder. NULL when memory runs out.
MUST_USE struct search_plan *search_plan_create(const struct symbol_context *context);
struct search_plan *search_plan_hold(struct search_plan *plan);
void search_plan_release(struct search_plan *plan);

// A share may be as slow as a server.
static inline bool location_is_share(const char *location) {
    return location[0] == '/' && location[1] == '/';
}
