// What garbage collection cost. A GC stops its whole process, so a scope's threads only choose their processes.
//
// A GC counts in the window where it starts. Pauses are clipped to the window.
#pragma once

#include "analysis/scope.h"
#include "base/array.h"

struct gc_totals {
    uint64_t count;
    uint64_t pause_us;
};

struct gc_process {
    uint32_t process;
    uint64_t count;
    uint64_t pause_us, max_pause_us;
    uint64_t span_us; // its life inside the window
};

enum { GC_GENERATIONS = 3, GC_TYPES = 3, GC_REASONS = 15 }; // the last reason stands for any that is unknown

struct gc_summary {
    uint64_t count;
    uint64_t pause_us;
    uint64_t duration_us;      // from each start to its end, clipped; a background GC is mostly not a pause
    uint64_t other_pause_us;   // suspensions that belong to no whole GC
    uint64_t incomplete_count; // GCs whose suspension or end is not in the trace; nothing else here includes them
    uint64_t cut_count;        // pauses that an edge of the window cuts
    struct gc_totals generations[GC_GENERATIONS], types[GC_TYPES], reasons[GC_REASONS];

    // Over each GC's whole pause. Of n sorted pauses, percentile p is the one at min(n - 1, floor(p * n)).
    uint64_t p50_pause_us, p95_pause_us, p99_pause_us, max_pause_us;

    double paused_pct;                  // of the process with the most pause time
    ARRAY(uint32_t) gcs;                // rows, in time order
    ARRAY(struct gc_process) processes; // most pause time first
};

// False when memory runs out.
MUST_USE bool gc_summarize(struct arena *arena, const struct trace *trace, const struct scope *scope,
                           struct gc_summary *summary);

const char *gc_reason_name(uint32_t reason);
const char *gc_type_name(enum gc_type type);
