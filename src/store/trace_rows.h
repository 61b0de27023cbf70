// The catalog's rows of traces, as one caller sees them.
//
// Each user who uploads the same bytes gets a row, so that one's delete or `private` takes nothing from another. A
// caller sees their own private row, or else the earliest that is not private. An admin sees every private row too.
#pragma once

#include "store/catalog.h"
#include "store/traces.h"

// These leave `baseline` as stored, and files unchecked against the roots and without their size and time.
bool trace_row_find(struct transaction *tx, const struct caller *caller, const char *reference,
                    struct trace_entry *entry);
// The caller's newest upload of that file name, or else anyone's: people give different traces the same name.
bool trace_row_find_named(struct transaction *tx, const struct caller *caller, const char *name,
                          struct trace_entry *entry);
// Newest first.
struct trace_listing trace_rows_tagged(struct transaction *tx, const struct caller *caller, const char *tag);
struct trace_listing trace_rows_all(struct transaction *tx, const struct caller *caller);

// The row of an entry that was located before. It adds one for a file, and fails for an upload that has gone since.
int64_t trace_row_require(struct transaction *tx, const struct caller *caller, const struct trace_entry *entry);

// Removes an upload's rows, those of one owner or with NULL all, and their handoffs. Once that is committed,
// discards_remove takes the files.
void trace_rows_delete(struct transaction *tx, const char *reference, const char *owner);

// One with no notes. It keeps `path`.
struct trace_entry trace_entry_of_file(const char *path);

const char *note_column(enum note note);

// A tag as it is compared.
const char *folded_tag(struct arena *arena, const char *tag);
