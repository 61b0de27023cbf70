// Turns one file's raw timestamps into the trace's time.
#pragma once

#include "trace/table.h"

struct etl_clock {
    uint64_t zero_ticks;
    int64_t zero_ns; // the trace's time at `zero_ticks`
    uint64_t frequency;
    int64_t ns_per_tick; // if that is a whole number, else 0
};

static inline struct etl_clock etl_clock_of(uint64_t zero_ticks, uint64_t frequency) {
    return (struct etl_clock){zero_ticks, 0, frequency, 1000000000 % frequency ? 0 : (int64_t)(1000000000 / frequency)};
}

static inline int64_t clamp_time(int64_t ns) {
    return MAX(MIN(ns, TIME_LIMIT_NS - 1), 1 - TIME_LIMIT_NS);
}

// Rounded down.
static inline int64_t etl_clock_span(const struct etl_clock *clock, int64_t ticks) {
    int64_t ns;
    if (clock->ns_per_tick && !__builtin_mul_overflow(ticks, clock->ns_per_tick, &ns)) {
        return clamp_time(ns);
    }
    __extension__ __int128 scaled = (__int128)ticks * 1000000000 - (ticks < 0 ? clock->frequency - 1 : 0);
    scaled /= clock->frequency;
    return (int64_t)MAX(MIN(scaled, TIME_LIMIT_NS - 1), 1 - TIME_LIMIT_NS);
}

static inline int64_t etl_clock_time(const struct etl_clock *clock, uint64_t ticks) {
    return clamp_time(clock->zero_ns + etl_clock_span(clock, (int64_t)(ticks - clock->zero_ticks)));
}
