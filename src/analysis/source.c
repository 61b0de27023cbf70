#include "analysis/source.h"

void source_scan(const struct source_query *query, source_visit *visit, void *context) {
    struct source_sink sink = {.scope = query->scope,
                               .stacks = query->stacks,
                               .is_clipped = query->source->is_clipped,
                               .visit = visit,
                               .context = context};
    query->source->scan(query, &sink);
    if (sink.count) {
        visit(context, sink.items, sink.count);
    }
}

void source_totals_add(struct source_totals *totals, const struct source_item *items, size_t count) {
    totals->count += count;
    for (const struct source_item *item = items; item < items + count; item++) {
        totals->weight = add_saturating(totals->weight, item->weight);
        totals->part_weights[item->part] = add_saturating(totals->part_weights[item->part], item->weight);
        totals->part_counts[item->part]++;
    }
}

static void add_to_totals(void *totals, const struct source_item *items, size_t count) {
    source_totals_add(totals, items, count);
}

struct source_totals source_sum(const struct source_query *query) {
    struct source_totals totals = {0};
    source_scan(query, add_to_totals, &totals);
    return totals;
}

struct family_counts source_family_counts(const struct source_query *query, uint64_t found) {
    if (query->source->capability != CAPABILITY_COUNT) {
        return trace_family_counts(query->trace, query->source->capability);
    }
    struct source_query whole = *query;
    whole.scope = SCOPE_ALL;
    whole.stacks = NULL;
    return (struct family_counts){.count = found ? found : source_sum(&whole).count};
}
