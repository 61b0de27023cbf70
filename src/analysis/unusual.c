// The median and the median deviation describe what is typical, since the unusual buckets barely move them.
#include "analysis/unusual.h"

#include <math.h>

enum { FEWEST_BUCKETS = 5, UNUSUAL_DEVIATIONS = 4, BUSY_TO_IDLE_RATIO = 5 };
#define DEVIATION_PER_MEDIAN_DEVIATION 1.4826 // in a normal distribution
#define LEAST_SHARE_OF_MEDIAN 0.5

struct norm {
    uint64_t typical;
    double margin; // a bucket further than this from the typical one is unusual
};

struct norms {
    struct norm steady; // around the median
    struct norm quiet;  // around the lower quartile, for a series that is either idle or busy
    bool has_two_levels;
    uint64_t total;
};

static uint64_t distance(uint64_t a, uint64_t b) {
    return MAX(a, b) - MIN(a, b);
}

static struct norm norm_around(uint64_t typical, double margin, double item_weight) {
    double sampling_noise = sqrt(item_weight * ((double)typical + item_weight));
    return (struct norm){typical, fmax(margin, UNUSUAL_DEVIATIONS * sampling_noise)};
}

static bool find_norms(struct arena *arena, const uint64_t *buckets, size_t count, double item_weight,
                       struct norms *norms) {
    uint64_t *values = arena_copy(arena, buckets, count * sizeof *buckets);
    if (!values || !sort_stable(arena, values, count, sizeof *values, compare_uint64, NULL)) {
        return false;
    }
    size_t middle = count / 2;
    uint64_t low = values[count / 4], median = values[middle], high = values[count * 3 / 4];
    *norms = (struct norms){.quiet = norm_around(low, (double)(high - low) / 2, item_weight),
                            .has_two_levels = high / BUSY_TO_IDLE_RATIO > low};
    for (size_t i = 0; i < count; i++) {
        norms->total = add_saturating(norms->total, values[i]);
        values[i] = distance(values[i], median);
    }
    if (!sort_stable(arena, values, count, sizeof *values, compare_uint64, NULL)) {
        return false;
    }
    double spread = DEVIATION_PER_MEDIAN_DEVIATION * (double)values[middle];
    norms->steady =
        norm_around(median, fmax(UNUSUAL_DEVIATIONS * spread, LEAST_SHARE_OF_MEDIAN * (double)median), item_weight);
    return true;
}

// 1 for high, -1 for low and 0 for neither.
static int direction_of(struct norm norm, uint64_t value) {
    return (double)distance(value, norm.typical) > norm.margin ? COMPARE(value, norm.typical) : 0;
}

static void add_runs(struct arena *arena, const uint64_t *buckets, const struct unusual_request *request,
                     struct norm norm, uint64_t least_excess, struct unusual_runs *runs) {
    for (size_t at = request->first; at < request->end;) {
        int direction = direction_of(norm, buckets[at]);
        struct unusual_run run = {.first = at, .is_high = direction > 0};
        for (; at < request->end && direction_of(norm, buckets[at]) == direction; at++) {
            run.weight = add_saturating(run.weight, buckets[at]);
            run.typical_weight = add_saturating(run.typical_weight, norm.typical);
        }
        run.end = at;
        bool is_edge = direction < 0 && ((run.first == request->first && request->skips_low_start) ||
                                         (run.end == request->end && request->skips_low_end));
        if (direction && !is_edge && unusual_excess(&run) >= least_excess) {
            ARRAY_PUSH(arena, runs, run);
        }
    }
}

bool unusual_find(struct arena *arena, const struct histogram *histogram, const struct unusual_request *request,
                  struct unusual_runs *runs) {
    const uint64_t *buckets = histogram->buckets;
    struct norms norms;
    *runs = (struct unusual_runs){0};
    if (request->first + FEWEST_BUCKETS > request->end) {
        return true;
    }
    if (!find_norms(arena, buckets + request->first, request->end - request->first, request->item_weight, &norms)) {
        return false;
    }
    uint64_t least_excess = MAX(request->least_excess, norms.total / 100);
    add_runs(arena, buckets, request, norms.steady, least_excess, runs);
    if (!runs->count && norms.has_two_levels) {
        add_runs(arena, buckets, request, norms.quiet, least_excess, runs);
        runs->count = runs->count > 1 ? runs->count : 0; // a single one is the time for which recording was on
    }
    return !arena->failed;
}
