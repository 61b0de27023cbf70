// Two profiles side by side. Functions are matched by name, so pids, load addresses and builds may differ.
#pragma once

#include "analysis/profile.h"

enum side { BASELINE, CURRENT, SIDES };

// One quantity on both sides.
struct change {
    uint64_t weights[SIDES];
    uint64_t counts[SIDES]; // of the items that make up the weights
};

// How weights are put on one scale: 1 for raw weights, or 1 over each side's seconds.
struct change_scale {
    double factors[SIDES];
    bool is_sampled;
};

static inline double change_value(const struct change *change, const struct change_scale *scale, enum side side) {
    return (double)change->weights[side] * scale->factors[side];
}

static inline double change_delta(const struct change *change, const struct change_scale *scale) {
    return change_value(change, scale, CURRENT) - change_value(change, scale, BASELINE);
}

// The delta in standard deviations of sampling noise. A change in what is counted exactly is infinitely many.
double change_deviations(const struct change *change, const struct change_scale *scale);

enum { NOISE_DEVIATIONS = 3 };

struct function_change {
    const char *name;
    struct change change;
    bool symbols_differ; // its module has names on one side only
};

struct comparison {
    ARRAY(struct function_change) rows;    // largest change first
    ARRAY(const char *) differently_named; // modules
    size_t changed_count;
};

// False when memory runs out.
MUST_USE bool profiles_compare(const struct profile *baseline, const struct profile *current, bool by_inclusive,
                               const struct change_scale *scale, struct comparison *comparison);
