#include "analysis/io/leaks.h"

#include "base/map.h"

enum { EIGHTHS = 8, GROWING_MIN_EIGHTHS = 3, SECOND_HALF = 0xF0, RISING_MIN_COUNT = 32 };

struct reporting {
    struct arena *arena;
    const struct scope *scope;
    struct leak_report report;
    struct leak_process *processes; // by row
    uint32_t *sites;                // of each holding
};

static bool is_outstanding(const struct scope *scope, const struct holding *holding) {
    return holding->freed_ns >= scope->end_ns;
}

static void add_sums(struct leak_sums *sums, const struct leak_sums *more) {
    sums->allocated_bytes = add_saturating(sums->allocated_bytes, more->allocated_bytes);
    sums->allocated_count += more->allocated_count;
    sums->outstanding_bytes = add_saturating(sums->outstanding_bytes, more->outstanding_bytes);
    sums->outstanding_count += more->outstanding_count;
    sums->freed_later_bytes = add_saturating(sums->freed_later_bytes, more->freed_later_bytes);
    sums->growing_bytes = add_saturating(sums->growing_bytes, more->growing_bytes);
}

static bool assign_sites(struct reporting *job, const struct holdings *holdings, const uint32_t *chains) {
    struct map numbers = {0};
    for (size_t i = 0; i < holdings->count; i++) {
        const struct holding *holding = &holdings->items[i];
        uint32_t chain = chains[holding->stack];
        uint32_t at = map_get(&numbers, holding->process, chain, (uint32_t)job->report.sites.count);
        struct leak_site site = {.process = holding->process, .stack = holding->stack, .longest_life_ns = -1};
        if (at >= job->report.sites.count && !(map_put(job->arena, &numbers, holding->process, chain, at) &&
                                               ARRAY_PUSH(job->arena, &job->report.sites, site))) {
            return false;
        }
        job->sites[i] = at;
    }
    map_release(job->arena, &numbers);
    return true;
}

static void sum_sites(struct reporting *job, const struct holdings *holdings) {
    uint32_t last_allocation = NO_ROW;
    uint32_t last_outstanding = NO_ROW;
    for (size_t i = 0; i < holdings->count; i++) {
        const struct holding *holding = &holdings->items[i];
        struct leak_site *site = &job->report.sites.items[job->sites[i]];
        struct leak_sums sums = {holding->bytes, holding->allocation != last_allocation};
        last_allocation = holding->allocation;
        if (is_outstanding(job->scope, holding)) {
            sums.outstanding_bytes = holding->bytes;
            sums.outstanding_count = holding->allocation != last_outstanding;
            sums.freed_later_bytes = holding->freed_ns < TIME_LIMIT_NS ? holding->bytes : 0;
            last_outstanding = holding->allocation;
            site->oldest_ns = site->sums.outstanding_count ? site->oldest_ns : holding->ns;
            site->newest_ns = holding->ns;
        }
        if (holding->freed_ns < TIME_LIMIT_NS) {
            site->longest_life_ns = MAX(site->longest_life_ns, holding->freed_ns - holding->ns);
        }
        add_sums(&site->sums, &sums);
        struct leak_process *process = &job->processes[holding->process];
        process->first_ns = MIN(process->first_ns, holding->ns);
        process->last_ns = holding->ns;
    }
}

static size_t bucket_of(int64_t offset_ns, int64_t width_ns, size_t count) {
    return MIN((size_t)(MAX(offset_ns, 0) / width_ns), count - 1);
}

static void sum_rises(struct reporting *job, const struct holdings *holdings) {
    for (size_t i = 0; i < holdings->count; i++) {
        const struct holding *holding = &holdings->items[i];
        const struct leak_process *process = &job->processes[holding->process];
        uint64_t *rises = job->report.sites.items[job->sites[i]].rises;
        int64_t quarter_ns = (process->last_ns - process->first_ns) / LEAK_QUARTERS + 1;
        rises[bucket_of(holding->ns - process->first_ns, quarter_ns, LEAK_QUARTERS)] += holding->bytes;
        if (!is_outstanding(job->scope, holding)) {
            rises[bucket_of(holding->freed_ns - process->first_ns, quarter_ns, LEAK_QUARTERS)] -= holding->bytes;
        }
    }
}

// Ages run to the process's last allocation: tracing may have stopped for it, or it may have exited, well before the
// trace's end.
static void mark_overdue(struct reporting *job, const struct holdings *holdings) {
    for (size_t i = 0; i < holdings->count; i++) {
        const struct holding *holding = &holdings->items[i];
        struct leak_site *site = &job->report.sites.items[job->sites[i]];
        const struct leak_process *process = &job->processes[holding->process];
        if (holding->freed_ns == TIME_LIMIT_NS && process->last_ns - holding->ns > site->longest_life_ns) {
            int64_t eighth_ns = (process->last_ns - process->first_ns) / EIGHTHS + 1;
            site->overdue_eighths |= 1U << (holding->ns - process->first_ns) / eighth_ns;
        }
    }
}

// One block freed late in life keeps all the others from being overdue, so the site's total is judged too.
// A few blocks in flight can rise four times by chance.
static bool rises_steadily(const struct leak_site *site) {
    const struct leak_sums *sums = &site->sums;
    bool is_rising =
        sums->outstanding_count >= RISING_MIN_COUNT && sums->freed_later_bytes < sums->outstanding_bytes / 2;
    for (size_t i = 0; i < LEAK_QUARTERS; i++) {
        is_rising &= (int64_t)site->rises[i] >= (int64_t)(sums->outstanding_bytes / EIGHTHS);
    }
    return is_rising;
}

static enum leak_trend trend_of(const struct leak_site *site) {
    unsigned eighths = site->overdue_eighths;
    if ((__builtin_popcount(eighths) >= GROWING_MIN_EIGHTHS && eighths & SECOND_HALF) || rises_steadily(site)) {
        return LEAK_GROWING;
    }
    return eighths ? LEAK_HELD : LEAK_IN_USE;
}

// Sums the sites into their processes and the total, and drops those that hold nothing.
static void finish_sites(struct reporting *job) {
    size_t kept = 0;
    for (size_t i = 0; i < job->report.sites.count; i++) {
        struct leak_site site = job->report.sites.items[i];
        site.trend = trend_of(&site);
        site.sums.growing_bytes = site.trend == LEAK_GROWING ? site.sums.outstanding_bytes : 0;
        add_sums(&job->processes[site.process].sums, &site.sums);
        add_sums(&job->report.total, &site.sums);
        if (site.sums.outstanding_bytes) {
            job->report.sites.items[kept++] = site;
        }
    }
    job->report.sites.count = kept;
}

static int compare_sites(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct leak_site *)b)->sums.outstanding_bytes,
                   ((const struct leak_site *)a)->sums.outstanding_bytes);
}

static int compare_processes(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct leak_process *)b)->sums.outstanding_bytes,
                   ((const struct leak_process *)a)->sums.outstanding_bytes);
}

struct leak_report leak_report_of(struct arena *arena, const struct trace *trace, const struct scope *scope,
                                  const struct holdings *holdings, const uint32_t *chains) {
    struct reporting job = {.arena = arena, .scope = scope};
    job.processes = ARENA_NEW(arena, struct leak_process, trace->processes.count);
    job.sites = ARENA_NEW(arena, uint32_t, holdings->count);
    if (!job.processes || !job.sites || !assign_sites(&job, holdings, chains) || !job.report.sites.items) {
        return (struct leak_report){0};
    }
    for (size_t i = 0; i < trace->processes.count; i++) {
        job.processes[i] = (struct leak_process){.process = (uint32_t)i, .first_ns = TIME_LIMIT_NS};
    }
    sum_sites(&job, holdings);
    sum_rises(&job, holdings);
    mark_overdue(&job, holdings);
    finish_sites(&job);
    for (size_t i = 0; i < trace->processes.count; i++) {
        if (job.processes[i].sums.outstanding_bytes) {
            ARRAY_PUSH(arena, &job.report.processes, job.processes[i]);
        }
    }
    SORT_ARRAY(arena, &job.report.sites, compare_sites, NULL);
    SORT_ARRAY(arena, &job.report.processes, compare_processes, NULL);
    return job.report;
}

uint64_t *leak_growth(struct arena *arena, const struct scope *scope, const struct holdings *holdings, int64_t start_ns,
                      int64_t width_ns, size_t count) {
    uint64_t *bytes = ARENA_NEW(arena, uint64_t, count);
    if (!bytes || !count) {
        return bytes;
    }
    // First each bucket's change, which may wrap below zero, and then the running sum, which does not.
    for (size_t i = 0; i < holdings->count; i++) {
        const struct holding *holding = &holdings->items[i];
        bytes[bucket_of(holding->ns - start_ns, width_ns, count)] += holding->bytes;
        if (!is_outstanding(scope, holding)) {
            bytes[bucket_of(holding->freed_ns - start_ns, width_ns, count)] -= holding->bytes;
        }
    }
    for (size_t i = 1; i < count; i++) {
        bytes[i] += bytes[i - 1];
    }
    return bytes;
}
