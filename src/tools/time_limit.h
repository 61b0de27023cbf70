// Stops a call that runs too long, by the same means as a client that cancels it.
#pragma once

#include "base/progress.h"

struct time_limit {
    struct progress progress;
    const struct progress *callers;
    unsigned seconds;
    int64_t end_ns;
};

// What the work takes in place of `callers`. With 0 seconds there is no limit.
const struct progress *time_limit_begin(struct time_limit *limit, unsigned seconds, const struct progress *callers);

// Replaces the error of work that the limit cancelled.
void time_limit_explain(const struct time_limit *limit, struct error *err);
