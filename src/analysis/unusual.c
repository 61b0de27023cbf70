// The median and the median deviation describe what is typical, since the unusual buckets barely move them.
#include "analysis/unusual.h"

#include <math.h>

enum { FEWEST_BUCKETS = 5, UNUSUAL_DEVIATIONS = 4 };
#define DEVIATION_PER_MEDIAN_DEVIATION 1.4826 // in a normal distribution
#define LEAST_SHARE_OF_MEDIAN 0.5
#define LEAST_SHARE_OF_TOTAL 0.01

static int by_value(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

struct norm {
    uint64_t median, total;
    double margin; // a bucket further than this from the median is unusual
};

static bool find_norm(struct arena *arena, const uint64_t *buckets, size_t count, double item_weight,
                      struct norm *norm) {
    uint64_t *values = arena_copy(arena, buckets, count * sizeof *buckets);
    if (!values || !sort_stable(arena, values, count, sizeof *values, by_value, NULL)) {
        return false;
    }
    *norm = (struct norm){.median = values[count / 2]};
    for (size_t i = 0; i < count; i++) {
        norm->total = add_saturating(norm->total, values[i]);
        values[i] = MAX(values[i], norm->median) - MIN(values[i], norm->median);
    }
    if (!sort_stable(arena, values, count, sizeof *values, by_value, NULL)) {
        return false;
    }
    size_t middle = count / 2;
    double spread = DEVIATION_PER_MEDIAN_DEVIATION * (double)values[middle];
    double sampling_noise = sqrt(item_weight * ((double)norm->median + item_weight));
    norm->margin =
        fmax(UNUSUAL_DEVIATIONS * fmax(spread, sampling_noise), LEAST_SHARE_OF_MEDIAN * (double)norm->median);
    return true;
}

// 1 for high, -1 for low and 0 for neither.
static int direction_of(const struct norm *norm, uint64_t value) {
    return (double)(MAX(value, norm->median) - MIN(value, norm->median)) > norm->margin ? COMPARE(value, norm->median)
                                                                                        : 0;
}

bool unusual_find(struct arena *arena, const struct histogram *histogram, const struct unusual_request *request,
                  struct unusual_runs *runs) {
    const uint64_t *buckets = histogram->buckets;
    struct norm norm;
    *runs = (struct unusual_runs){0};
    if (request->first + FEWEST_BUCKETS > request->end) {
        return true;
    }
    if (!find_norm(arena, buckets + request->first, request->end - request->first, request->item_weight, &norm)) {
        return false;
    }
    for (size_t at = request->first; at < request->end;) {
        int direction = direction_of(&norm, buckets[at]);
        struct unusual_run run = {.first = at, .is_high = direction > 0};
        for (; at < request->end && direction_of(&norm, buckets[at]) == direction; at++) {
            run.weight = add_saturating(run.weight, buckets[at]);
            run.typical_weight = add_saturating(run.typical_weight, norm.median);
        }
        run.end = at;
        bool is_low_end = direction < 0 && (run.first == request->first || run.end == request->end);
        if (direction && unusual_excess(&run) >= request->least_excess && !(is_low_end && request->skips_low_ends) &&
            (double)unusual_excess(&run) >= LEAST_SHARE_OF_TOTAL * (double)norm.total) {
            ARRAY_PUSH(arena, runs, run);
        }
    }
    return !arena->failed;
}
