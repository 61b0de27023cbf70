#include "analysis/io/disk_activity.h"

static bool is_selected(const struct source_query *query, const struct disk_op *op) {
    return scope_has(&query->scope, op->process, op->thread) && path_filter_has(query->filter, op->file);
}

struct disk_requests disk_requests_in(const struct source_query *query) {
    struct disk_requests requests = {0};
    struct row_range rows = SCOPE_ROWS(&query->scope, &query->trace->disk_ops, ns);
    for (size_t i = rows.first; i < rows.end; i++) {
        if (is_selected(query, &query->trace->disk_ops.items[i])) {
            ARRAY_PUSH(query->arena, &requests, (uint32_t)i);
        }
    }
    return requests;
}

static struct tally_row *group_of(const struct trace *trace, struct tally *tally, const struct disk_op *op,
                                  enum disk_grouping grouping) {
    struct tally_row *row = NULL;
    if (grouping == DISK_BY_PROCESS) {
        row = tally_row(tally, op->process, 0);
        row->name = trace_text(trace, trace->processes.items[op->process].name);
    } else if (grouping != DISK_BY_FILE) {
        row = tally_row(tally, grouping == DISK_BY_DISK ? op->disk : 0, 0);
    } else if (op->file != NO_ROW) {
        row = tally_row(tally, op->file, 0);
        row->name = trace_text(trace, trace->file_paths.items[op->file].path);
    }
    return row;
}

struct disk_groups disk_groups_of(const struct source_query *query, const struct disk_requests *requests,
                                  enum disk_grouping grouping) {
    struct disk_groups groups = {.tally.arena = query->arena, .requests = requests};
    groups.older = ARENA_NEW(query->arena, uint32_t, requests->count);
    for (size_t i = 0; groups.older && i < requests->count; i++) {
        const struct disk_op *op = &query->trace->disk_ops.items[requests->items[i]];
        struct tally_row *row = group_of(query->trace, &groups.tally, op, grouping);
        if (row) {
            row->bytes += op->bytes;
            groups.older[i] = map_get(&groups.newest, row->id, 0, NO_ROW);
            map_put(query->arena, &groups.newest, row->id, 0, (uint32_t)i);
        }
    }
    tally_sort(&groups.tally, TALLY_BY_BYTES);
    return groups;
}

struct times ARRAY_OF(int64_t);

// Releases the times.
static struct time_spread spread_of(struct arena *arena, struct times *times) {
    struct time_spread spread = {0};
    if (times->count && SORT_ARRAY(arena, times, compare_int64, NULL)) {
        for (size_t i = 0; i < times->count; i++) {
            spread.total_ns = add_saturating(spread.total_ns, (uint64_t)times->items[i]);
        }
        spread.p50_ns = times->items[percentile_index(times->count, 50)];
        spread.p95_ns = times->items[percentile_index(times->count, 95)];
        spread.p99_ns = times->items[percentile_index(times->count, 99)];
        spread.max_ns = times->items[times->count - 1];
    }
    ARRAY_RELEASE(arena, times);
    return spread;
}

struct disk_metrics disk_metrics_of(const struct source_query *query, const struct disk_groups *groups, uint32_t id) {
    struct disk_metrics metrics = {0};
    struct times queue = {0};
    struct times service = {0};
    struct times latency = {0};
    for (uint32_t i = map_get(&groups->newest, id, 0, NO_ROW); i != NO_ROW; i = groups->older[i]) {
        const struct disk_op *op = &query->trace->disk_ops.items[groups->requests->items[i]];
        if (op->operation == DISK_OP_FLUSH) {
            metrics.flush_count++;
            metrics.flush_ns = add_saturating(metrics.flush_ns, (uint64_t)(op->ns - op->start_ns));
            continue;
        }
        bool is_read = op->operation == DISK_OP_READ;
        *(is_read ? &metrics.read_count : &metrics.write_count) += 1;
        *(is_read ? &metrics.read_bytes : &metrics.write_bytes) += op->bytes;
        ARRAY_PUSH(query->arena, &queue, op->service_ns - op->start_ns);
        ARRAY_PUSH(query->arena, &service, op->ns - op->service_ns);
        ARRAY_PUSH(query->arena, &latency, op->ns - op->start_ns);
    }
    metrics.queue = spread_of(query->arena, &queue);
    metrics.service = spread_of(query->arena, &service);
    metrics.latency = spread_of(query->arena, &latency);
    return metrics;
}

static struct row_range overlapping_rows(const struct source_query *query) {
    return SCOPE_ROWS_REACHING_BACK(&query->scope, &query->trace->disk_ops, trace_file_reach(query->trace).disk_op_ns);
}

// The part of an interval that lies in both the window and the trace.
static uint64_t clipped_ns(const struct scope *scope, int64_t start_ns, int64_t end_ns) {
    start_ns = MAX(start_ns, 0);
    return scope_clip(scope, &start_ns, &end_ns) ? (uint64_t)(end_ns - start_ns) : 0;
}

static int compare_loads(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct disk_load *)a)->disk, ((const struct disk_load *)b)->disk);
}

// From the last completion backwards, all that matters of a disk's later requests is the earliest start among them.
struct disk_loads disk_loads_in(const struct source_query *query) {
    struct disk_loads loads = {0};
    struct times earliest_starts = {0};
    struct map numbers = {0};
    struct row_range rows = overlapping_rows(query);
    for (size_t i = rows.end; i-- > rows.first;) {
        const struct disk_op *op = &query->trace->disk_ops.items[i];
        if (!is_selected(query, op) || op->start_ns >= query->scope.end_ns) {
            continue;
        }
        uint32_t at = map_get(&numbers, op->disk, 0, (uint32_t)loads.count);
        if (at >= loads.count && !(map_put(query->arena, &numbers, op->disk, 0, at) &&
                                   ARRAY_PUSH(query->arena, &earliest_starts, TIME_LIMIT_NS) &&
                                   ARRAY_PUSH(query->arena, &loads, (struct disk_load){.disk = op->disk}))) {
            break;
        }
        int64_t *earliest_ns = &earliest_starts.items[at];
        loads.items[at].busy_ns += clipped_ns(&query->scope, op->service_ns, op->ns);
        loads.items[at].active_ns += clipped_ns(&query->scope, op->start_ns, MIN(op->ns, *earliest_ns));
        *earliest_ns = MIN(*earliest_ns, op->start_ns);
    }
    SORT_ARRAY(query->arena, &loads, compare_loads, NULL);
    return loads;
}

struct disk_bucket *disk_timeline(const struct source_query *query, int64_t start_ns, int64_t width_ns, size_t count) {
    struct disk_bucket *buckets = ARENA_NEW(query->arena, struct disk_bucket, count);
    struct row_range rows = overlapping_rows(query);
    for (size_t i = rows.first; buckets && count && i < rows.end; i++) {
        const struct disk_op *op = &query->trace->disk_ops.items[i];
        if (!is_selected(query, op)) {
            continue;
        }
        if (op->operation != DISK_OP_FLUSH && scope_has_time(&query->scope, op->ns)) {
            struct disk_bucket *bucket = &buckets[MIN((size_t)(MAX(op->ns - start_ns, 0) / width_ns), count - 1)];
            *(op->operation == DISK_OP_READ ? &bucket->read_bytes : &bucket->write_bytes) += op->bytes;
            bucket->count++;
        }
        int64_t until_ns = MIN(op->ns, query->scope.end_ns) - start_ns;
        for (int64_t at_ns = MAX(op->service_ns - start_ns, 0); at_ns < until_ns;) {
            size_t bucket = (size_t)(at_ns / width_ns);
            int64_t next_ns = bucket + 1 < count ? MIN(until_ns, (int64_t)(bucket + 1) * width_ns) : until_ns;
            buckets[MIN(bucket, count - 1)].busy_ns += (uint64_t)(next_ns - at_ns);
            at_ns = next_ns;
        }
    }
    return buckets;
}
