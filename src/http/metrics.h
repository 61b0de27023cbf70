// Counts of requests, for /metrics.
#pragma once

#include "base/arena.h"

struct metrics;
struct route;

MUST_USE struct metrics *metrics_create(struct arena *arena);

// Safe on any thread. `route` is NULL for a request that matched none.
void metrics_count(struct metrics *metrics, const struct route *route, int status, int64_t duration_ns,
                   uint64_t received_size);
