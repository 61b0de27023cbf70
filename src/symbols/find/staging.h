// Files that take their place in a store or a cache only once they are whole.
#pragma once

#include "base/platform/file.h"

struct staged_file {
    struct arena *arena;
    const char *folder; // the store or cache
    const char *path;   // for now; NULL once it is published or discarded
    struct file *file;  // open for writing
};

// Discard it afterwards, even if this or publishing fails.
MUST_USE bool staged_file_begin(struct arena *arena, const char *folder, struct staged_file *staged, struct error *err);

// `name` is below the folder, and its own folders are made as needed.
MUST_USE bool staged_file_publish(struct staged_file *staged, const char *name, struct error *err);

// Does nothing to a file that was published.
void staged_file_discard(struct staged_file *staged);

// Adds all the bytes of another file.
MUST_USE bool staged_file_copy(struct staged_file *staged, struct file *from, struct error *err);

// A file name that stands for any text, and is the same in every run.
const char *stable_name(struct arena *arena, const char *text);
