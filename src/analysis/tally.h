// Sums by a pair of row numbers, for rankings such as the busiest files, keys or drivers.
#pragma once

#include "base/array.h"
#include "base/map.h"

struct tally_row {
    uint32_t id, second_id;
    const char *name; // breaks ties
    uint64_t count, failures;
    uint64_t bytes, sent_bytes;
    uint64_t ns;
    int64_t longest_ns;
    int64_t longest_at_ns; // when the longest one began
};

// Starts at zero but for `arena`.
struct tally {
    struct arena *arena;
    ARRAY(struct tally_row) rows;
    struct map index;
    struct tally_row spare;
};

// Lasts until the next call. When memory runs out it is a spare row, and the arena's `failed` is set.
struct tally_row *tally_row(struct tally *tally, uint32_t id, uint32_t second_id);

// Adds one event that ran from `start_ns` to `end_ns`, of which `ns` counts.
void tally_add_interval(struct tally_row *row, int64_t start_ns, int64_t end_ns, uint64_t ns);

enum tally_order { TALLY_BY_BYTES, TALLY_BY_COUNT, TALLY_BY_LONGEST, TALLY_BY_TIME };

// Largest first, and then by name, which the caller has filled in. Nothing may be added afterwards.
void tally_sort(struct tally *tally, enum tally_order order);
