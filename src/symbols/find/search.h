// The search for one file through the places of a plan. One thread runs it.
#pragma once

#include "symbols/find/plan.h"
#include "symbols/find/staging.h"
#include "symbols/lookup.h"

struct search {
    struct search_plan *plan;
    struct symbol_want want;
    const struct symbol_file_id *id; // the one of the two that is being looked for
    struct progress progress;
    struct arena scratch;

    // The file that was accepted.
    const char *path;
    struct file_info info;
    struct symbol_table *table;
    bool table_is_processed;

    pthread_mutex_t log_lock; // other threads read the attempts while it runs
    struct arena log_arena;
    struct attempts attempts;
};

void search_run(struct search *search);

// ---- For its own files

// Replaces a last attempt that was pending. Gives whether the result is ATTEMPT_FOUND.
bool search_note(struct search *search, struct attempt attempt);

bool search_folder(struct search *search, const struct place *place);
bool search_server(struct search *search, struct place *place);

// Each of these accepts the file if it is the one, unpacking it if need be, and copies it to the place's caches.
// `shown` is what the attempt calls it.
struct attempt search_take_file(struct search *search, const struct place *place, const char *path, const char *shown);
struct attempt search_take_download(struct search *search, const struct place *place, struct staged_file *staged,
                                    const char *shown);
struct attempt search_take_url(struct search *search, const struct place *place, const char *url);

// `text` is that of a file.ptr.
struct attempt search_follow_pointer(struct search *search, const struct place *place, struct bytes text,
                                     const char *shown);

// Starts a file in the first of the place's caches that can be written.
MUST_USE bool search_begin_file(struct search *search, const struct place *place, struct staged_file *staged,
                                struct error *err);

enum { POINTER_MAX_SIZE = 4096 };
