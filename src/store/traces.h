// The traces that a caller can see: uploads, and files under the trace roots. Another user's private upload fails
// exactly as one that does not exist. `name` is as for store_load_trace.
#pragma once

#include "base/array.h"
#include "base/json_writer.h"
#include "base/platform/file.h"
#include "store/caller.h"
#include "store/digest.h"
#include "store/store.h"

// A trace id is the first half of the content's SHA-256, in hex.
enum { TRACE_ID_SIZE = 33 };

enum note {
    NOTE_SYMPTOM,
    NOTE_SUCCESS_CRITERION,
    NOTE_REPRODUCTION_STEPS,
    NOTE_WORKLOAD_VERSION,
    NOTE_POWER_STATE,
    NOTE_CAPTURE_PROFILE,
    NOTE_CAPTURE_MODE,
    NOTE_TICKET,
    NOTE_COUNT,
};

enum { NOTE_MAX_SIZE = 4096, TRACE_MAX_TAGS = 32, TAG_MAX_SIZE = 64 };

struct tag_list ARRAY_OF(const char *);

// No string is NULL.
struct trace_entry {
    const char *reference; // an upload's id, or a file's resolved path
    const char *name;
    const char *sha256; // of an upload
    const char *owner;  // of an upload
    uint64_t size;
    int64_t added_unix_us; // when it was uploaded, or the file last changed
    int64_t used_unix_us;
    const char *notes[NOTE_COUNT];
    const char *baseline; // a reference; empty too if the caller cannot see that trace
    struct tag_list tags;
    bool is_upload, is_private, is_pinned, is_loaded;
    bool has_team_copy; // it is private, but a teammate has uploaded the same bytes for all to see
    int64_t row;        // in the catalog; 0 for a file that it does not know
};

struct trace_listing {
    struct trace_entry *items;
    size_t count, capacity;
    bool is_partial; // the roots hold more than ROOT_SCAN_MAX_ENTRIES, or a folder could not be read
};

enum { ROOT_SCAN_MAX_ENTRIES = 100000, ROOT_SCAN_MAX_DEPTH = 8 };

// Most recently used first. Each word of `search`, which may be NULL, must be in a name, id, owner, note or tag.
// It reads folders, so call it on a worker.
MUST_USE bool store_list_traces(struct store *store, const struct caller *caller, const char *search,
                                struct arena *arena, struct trace_listing *listing, struct error *err);

MUST_USE bool store_find_trace(struct store *store, const struct caller *caller, const char *name, struct arena *arena,
                               struct trace_entry *entry, struct error *err);

// The original bytes of an entry that was just found.
MUST_USE struct file *store_open_trace_file(struct store *store, const struct trace_entry *entry, struct error *err);

// Removes the caller's upload, or for an admin anyone's, with all that was derived from it.
// `is_still_listed` tells that a teammate has uploaded the same bytes, which therefore stay.
MUST_USE bool store_delete_trace(struct store *store, const struct caller *caller, const char *name,
                                 bool *is_still_listed, struct error *err);

enum flag_change { FLAG_KEEP, FLAG_SET, FLAG_CLEAR };

// NULL keeps a value, and "" or an empty list clears it.
struct annotation {
    const char *notes[NOTE_COUNT];
    const char *baseline; // any name of a trace
    const struct tag_list *tags;
    enum flag_change pinned, private;
};

// Any writer may change the notes of a trace that they see. The two flags belong to its owner and to admins.
MUST_USE bool store_annotate_trace(struct store *store, const struct caller *caller, const char *name,
                                   const struct annotation *annotation, struct arena *arena, struct trace_entry *entry,
                                   struct error *err);

// The public spelling, such as "successCriterion".
const char *note_name(enum note note);

// Adds the entry's fields to an open object: path, traceId, name, sizeBytes, sha256 and so on.
void trace_entry_write(struct json_writer *out, const struct trace_entry *entry);
// Only the notes, the baseline and the tags.
void trace_entry_write_notes(struct json_writer *out, const struct trace_entry *entry);
