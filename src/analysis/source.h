// A source is one family of events seen as weighted stacks. Every stack analysis is written once, over any source.
#pragma once

#include "analysis/scope.h"
#include "trace/capabilities.h"

enum { SOURCE_PARTS = 4, SOURCE_BATCH = 256 };

struct source_item {
    int64_t ns;
    int64_t end_ns;  // of a clipped source
    uint64_t weight; // of an instant source; source_yield sets that of a clipped one
    uint32_t thread, process, stack;
    uint32_t row; // the source's own, for its extras
    uint8_t part; // below SOURCE_PARTS, for totals such as TCP and UDP
};

struct source_query {
    const struct source *source;
    const struct trace *trace;
    struct scope scope;
    const void *filter; // the source's own arguments; NULL stands for its defaults
    const bool *stacks; // those to keep, by number; NULL for all
    struct arena *arena;
};

struct source_sink;

struct source {
    const char *name;           // "file_io": the value of the `source` argument
    const char *unit;           // "bytes", "us", "samples", "events"
    enum capability capability; // CAPABILITY_COUNT if no flag covers it
    bool is_clipped;            // the weight is the microseconds from `ns` to `end_ns` that lie in the window
    bool is_sampled;            // items are a random sample of what happened, so small differences are noise
    // Calls source_yield for at least every item in scope, in any order that is the same each time.
    void (*scan)(const struct source_query *query, struct source_sink *sink);
};

// Items arrive in batches, in scope and clipped.
typedef void source_visit(void *context, const struct source_item *items, size_t count);

void source_scan(const struct source_query *query, source_visit *visit, void *context);

struct source_totals {
    uint64_t weight, count;
    uint64_t part_weights[SOURCE_PARTS], part_counts[SOURCE_PARTS];
};

struct source_totals source_sum(const struct source_query *query);
// What the whole trace holds of the query's source. `found` is how many items the query gave.
struct family_counts source_family_counts(const struct source_query *query, uint64_t found);

void source_totals_add(struct source_totals *totals, const struct source_item *items, size_t count);

struct source_sink {
    struct scope scope;
    const bool *stacks;
    bool is_clipped;
    source_visit *visit;
    void *context;
    size_t count;
    struct source_item items[SOURCE_BATCH];
};

// Drops an item that is out of scope and clips the rest, so a scan need only find the window's rows.
static inline void source_yield(struct source_sink *sink, struct source_item item) {
    if (!scope_has(&sink->scope, item.process, item.thread) || (sink->stacks && !sink->stacks[item.stack])) {
        return;
    }
    item.end_ns = sink->is_clipped ? item.end_ns : item.ns;
    if (!scope_clip(&sink->scope, &item.ns, &item.end_ns)) {
        return;
    }
    item.weight = sink->is_clipped ? span_us(item.ns, item.end_ns) : item.weight;
    sink->items[sink->count++] = item;
    if (sink->count == SOURCE_BATCH) {
        sink->visit(sink->context, sink->items, sink->count);
        sink->count = 0;
    }
}
