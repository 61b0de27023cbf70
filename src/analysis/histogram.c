#include "analysis/histogram.h"

bool histogram_init(struct arena *arena, const struct trace *trace, const struct scope *scope, size_t count,
                    struct histogram *histogram) {
    int64_t start_us = ns_to_us(MAX(scope->start_ns, 0));
    int64_t end_us = ns_to_us(scope->end_ns < TIME_LIMIT_NS ? scope->end_ns : trace->facts.duration_ns);
    int64_t width_us = MAX((end_us - start_us + (int64_t)count - 1) / (int64_t)count, 1);
    *histogram = (struct histogram){start_us, width_us, count, ARENA_NEW(arena, uint64_t, count)};
    return histogram->buckets;
}

struct filling {
    struct histogram *histogram;
    int64_t *covering_changes; // how many more intervals cover the whole of each bucket than of the one before
};

static size_t bucket_at(const struct histogram *histogram, int64_t us) {
    return (size_t)MIN(MAX(us - histogram->start_us, 0) / histogram->width_us, (int64_t)histogram->count - 1);
}

static void add(struct histogram *histogram, size_t bucket, uint64_t weight) {
    histogram->buckets[bucket] = add_saturating(histogram->buckets[bucket], weight);
}

static void add_items(void *context, const struct source_item *items, size_t count) {
    struct filling *job = context;
    struct histogram *histogram = job->histogram;
    histogram->item_count += count;
    for (const struct source_item *item = items; item < items + count; item++) {
        int64_t start_us = ns_to_us(item->ns), end_us = ns_to_us(item->end_ns);
        size_t first = bucket_at(histogram, start_us);
        size_t last = end_us == start_us ? first : bucket_at(histogram, end_us);
        if (first == last) {
            add(histogram, first, item->weight);
            continue;
        }
        add(histogram, first, (uint64_t)(histogram->start_us + (int64_t)(first + 1) * histogram->width_us - start_us));
        add(histogram, last, (uint64_t)(end_us - histogram->start_us - (int64_t)last * histogram->width_us));
        job->covering_changes[first + 1]++;
        job->covering_changes[last]--;
    }
}

bool histogram_add_source(struct histogram *histogram, const struct source_query *query) {
    struct filling job = {histogram, ARENA_NEW(query->arena, int64_t, histogram->count)};
    if (!job.covering_changes) {
        return false;
    }
    source_scan(query, add_items, &job);
    int64_t covering = 0;
    for (size_t bucket = 0; bucket < histogram->count; bucket++) {
        covering += job.covering_changes[bucket];
        uint64_t weight;
        add(histogram, bucket, __builtin_mul_overflow(covering, histogram->width_us, &weight) ? UINT64_MAX : weight);
    }
    return true;
}
