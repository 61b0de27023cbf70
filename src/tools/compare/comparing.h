// What the parts of compare_traces share.
#pragma once

#include "analysis/comparison.h"
#include "tools/call_stacks.h"

// In rising order of precedence.
enum verdict { VERDICT_NONE, VERDICT_PASS, VERDICT_INCONCLUSIVE, VERDICT_REGRESSION };

struct reason {
    enum verdict verdict;
    const char *text;
};

struct comparing {
    struct call *call;
    // The call as each side sees it, with that side's trace, scope and warnings.
    struct call sides[SIDES];
    struct profile profiles[SIDES];
    int64_t durations_ns[SIDES];
    struct change_scale scale;

    // Why the source's weights, or those by function, cannot be set against each other; or NULL.
    const char *weights_doubt, *functions_doubt;
    bool lacks_source; // on both sides

    enum verdict verdict;
    ARRAY(struct reason) reasons;
};

// ---- sides.c

// Fills `sides` and `durations_ns`.
MUST_USE bool sides_resolve(struct comparing *job);

// Warns where the two were recorded or named differently, and sets the doubts.
void sides_check_captures(struct comparing *job, const struct comparison *comparison);

// Moves each side's warnings to the call.
void sides_merge_warnings(struct comparing *job);

// Why some of a side's events are missing, or NULL.
const char *side_gap(const struct call *side);

// ---- verdict.c

// A limit on an increase: the argument's own, or else `thresholdPct`.
struct threshold {
    bool is_set;
    bool is_own; // then a measure that cannot be taken is inconclusive, and not just passed over
    double pct;
};

struct threshold threshold_read(const struct call *call, const char *name);

struct measure {
    const char *subject; // "The total"
    const char *unit;
    double values[SIDES];
    double least_increase; // a smaller one passes, whatever its percentage
    bool is_noise;
    const char *doubt; // why the two cannot be compared, or NULL
};

void verdict_judge(struct comparing *job, struct threshold threshold, const struct measure *measure);

// For measures that were all within their limits.
void verdict_pass(struct comparing *job, const char *finding);

// "FINDING, but WHY."
void verdict_doubt(struct comparing *job, const char *finding, const char *why);

// For a measure that one side or both lack.
void verdict_miss(struct comparing *job, struct threshold threshold, const char *why);

// `verdict`, `reasons` and the exit code, if a threshold was given.
void verdict_write(struct comparing *job);

// ---- durations.c

// The `regions` and `gc` fields.
MUST_USE bool compare_regions(struct comparing *job);
MUST_USE bool compare_gc_pauses(struct comparing *job);

// baseline, current, delta and deltaPct, exactly.
void write_exact_change(struct json_writer *out, const uint64_t values[SIDES]);
