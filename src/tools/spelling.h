// Matching what was typed to a known name, and suggesting one when nothing matches.
#pragma once

#include "base/arena.h"

// Ignores ASCII letter case, '_', '-' and spaces, so that `process_name` is `processName`.
bool spelling_equal(const char *typed, const char *name);

// The same against each of a list of names split by spaces, which may be NULL.
bool spelling_in_list(const char *typed, const char *names);

enum { NEAREST_COUNT = 3 };

// Keeps the nearest of the names it is offered; of equally near ones, the first. Starts at zero but for `typed`.
struct nearest {
    const char *typed;
    size_t count;
    const char *names[NEAREST_COUNT];
    unsigned distances[NEAREST_COUNT]; // in edits; at most 2 where one text holds the other
};

void nearest_offer(struct nearest *nearest, const char *name);

// "a, b and c"
const char *nearest_text(struct arena *arena, const struct nearest *nearest);

// What goes before item `index` of `count` in such a list.
const char *list_separator(size_t index, size_t count);
