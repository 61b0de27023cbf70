// Stretches of time in which something was wrong, summed by whoever is to blame.
#pragma once

#include "base/array.h"

struct spell {
    int64_t start_ns, end_ns;
    uint32_t key; // a process, a thread, a driver or a disk
    uint32_t row; // the caller's own
};

struct spells ARRAY_OF(struct spell);

// One key's spells.
struct burden {
    uint32_t key;
    const struct spell *spells; // by start
    size_t count;
    struct spell longest;
    int64_t start_ns, end_ns; // of them all
    int64_t wall_ns;          // overlaps count once
    uint64_t total_ns;
};

struct burdens ARRAY_OF(struct burden);

// By key. It sorts the spells, which must outlast the burdens.
struct burdens burdens_of(struct arena *arena, struct spells *spells);
