// What is still held at the end of a window, and whether it looks like a leak.
#pragma once

#include "analysis/io/holdings.h"

// Counts are of allocations. One that was partly released is still outstanding.
struct leak_sums {
    uint64_t allocated_bytes, allocated_count;
    uint64_t outstanding_bytes, outstanding_count;
    uint64_t freed_later_bytes; // outstanding, but freed after the window
    uint64_t growing_bytes;     // outstanding at sites with LEAK_GROWING
};

// An outstanding allocation is overdue when it is older than anything from its site was when freed.
enum leak_trend {
    LEAK_IN_USE,  // none is overdue
    LEAK_HELD,    // some are, but they came in a burst or stopped coming
    LEAK_GROWING, // they were made in 3 or more eighths of the process's allocating time, one in its second half;
                  // or many are outstanding, and their bytes rose markedly in each quarter of that time
};

enum { LEAK_QUARTERS = 4 };

// The allocations of one process from one call chain.
struct leak_site {
    uint32_t process;
    uint32_t stack; // one of the chain's
    struct leak_sums sums;
    int64_t oldest_ns, newest_ns;  // of those outstanding
    int64_t longest_life_ns;       // of those freed, or -1
    uint64_t rises[LEAK_QUARTERS]; // bytes allocated less bytes freed; a fall wraps
    uint8_t overdue_eighths;       // a bit for each
    enum leak_trend trend;
};

struct leak_process {
    uint32_t process;
    struct leak_sums sums;
    int64_t first_ns, last_ns; // of its allocations
};

// The lists hold only rows with something outstanding, largest first.
struct leak_report {
    struct leak_sums total;
    ARRAY(struct leak_site) sites;
    ARRAY(struct leak_process) processes;
};

// `chains` has an entry for each of the trace's stacks, and those that should be one site have equal ones.
// Short of rows if the arena fails.
struct leak_report leak_report_of(struct arena *arena, const struct trace *trace, const struct scope *scope,
                                  const struct holdings *holdings, const uint32_t *chains);

// The bytes outstanding at the end of each of `count` buckets; the last bucket ends with the window.
// NULL when memory runs out.
uint64_t *leak_growth(struct arena *arena, const struct scope *scope, const struct holdings *holdings, int64_t start_ns,
                      int64_t width_ns, size_t count);
