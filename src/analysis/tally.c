#include "analysis/tally.h"

#include "base/sort.h"

struct tally_row *tally_row(struct tally *tally, uint32_t id, uint32_t second_id) {
    uint32_t *number = map_insert(tally->arena, &tally->index, id, second_id);
    if (number && !*number &&
        ARRAY_PUSH(tally->arena, &tally->rows, (struct tally_row){.id = id, .second_id = second_id, .name = ""})) {
        *number = (uint32_t)tally->rows.count;
    }
    return number && *number ? &tally->rows.items[*number - 1] : &tally->spare;
}

void tally_add_interval(struct tally_row *row, int64_t start_ns, int64_t end_ns, uint64_t ns) {
    if (!row->count++ || end_ns - start_ns > row->longest_ns) {
        row->longest_ns = end_ns - start_ns;
        row->longest_at_ns = start_ns;
    }
    row->ns = add_saturating(row->ns, ns);
}

static uint64_t rank_of(const struct tally_row *row, enum tally_order order) {
    switch (order) {
    case TALLY_BY_BYTES:
        return row->bytes;
    case TALLY_BY_COUNT:
        return row->count;
    case TALLY_BY_LONGEST:
        return (uint64_t)row->longest_ns;
    default:
        return row->ns;
    }
}

static int compare_rows(const void *first, const void *second, const void *context) {
    const struct tally_row *a = first;
    const struct tally_row *b = second;
    enum tally_order order = *(const enum tally_order *)context;
    int by_rank = COMPARE(rank_of(b, order), rank_of(a, order));
    return by_rank ? by_rank : strcmp(a->name, b->name);
}

void tally_sort(struct tally *tally, enum tally_order order) {
    SORT_ARRAY(tally->arena, &tally->rows, compare_rows, &order);
}
