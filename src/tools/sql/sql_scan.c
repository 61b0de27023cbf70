#include "tools/sql/sql_scan.h"

#include <math.h>

#include "base/hash.h"

enum { ROWS_BETWEEN_CHECKS = 1024, SCANS_BEFORE_INDEXING = 2 };

// The rows in scope, by the hash of some columns: bucket b has those from `starts[b]` to `starts[b + 1]`, in order.
struct sql_index {
    struct sql_index *next;
    uint32_t columns;
    uint64_t rows_tested; // without the index
    size_t bucket_count;
    size_t *starts, *rows;
};

// Text hashes alike in either case, so that one index serves both collations.
static uint64_t hash_value(struct sql_value value) {
    enum { PIECE_SIZE = 128 };
    uint64_t hash = value.type == SQL_INTEGER ? (uint64_t)value.integer : 0;
    for (size_t at = 0; value.type == SQL_TEXT && at < value.size; at += PIECE_SIZE) {
        char piece[PIECE_SIZE];
        size_t size = MIN(value.size - at, PIECE_SIZE);
        for (size_t i = 0; i < size; i++) {
            piece[i] = (char)(value.text[at + i] | 0x20);
        }
        hash = hash_pair(hash, hash_bytes(piece, size));
    }
    return value.type == SQL_NULL ? UINT64_MAX : hash;
}

bool sql_scan_takes(const struct sql_column *column, enum sql_comparison comparison) {
    return column->traits & COLUMN_IS_TIME || (comparison == SQL_EQUAL && !(column->traits & COLUMN_IS_PAYLOAD));
}

static struct sql_facts *facts_of(const struct sql_scan *scan) {
    return scan->source->limits->facts;
}

void sql_scan_reset(struct sql_scan *scan) {
    const struct scope *scope = &facts_of(scan)->call->scope;
    scan->bounds = (struct sql_bounds){scope->start_ns, scope->end_ns};
    scan->equal_columns = 0;
    scan->index = NULL;
    scan->candidates = scan->candidates_end = NULL;
    scan->place = 0;
    scan->run = (struct row_range){0};
    scan->has_ended = false;
}

static void bound_time(struct sql_bounds *bounds, enum sql_comparison comparison, struct sql_value value) {
    const int64_t limit_us = TIME_LIMIT_NS / 1000;
    int64_t us = value.type == SQL_INTEGER
                     ? MAX(-limit_us, MIN(value.integer, limit_us))
                     : (int64_t)floor(fmax((double)-limit_us, fmin(value.real, (double)limit_us)));
    if (comparison == SQL_EQUAL || comparison == SQL_AT_LEAST || comparison == SQL_ABOVE) {
        bounds->from_ns = MAX(bounds->from_ns, us * 1000);
    }
    if (comparison == SQL_EQUAL || comparison == SQL_AT_MOST || comparison == SQL_BELOW) {
        bounds->until_ns = MIN(bounds->until_ns, (us + 1) * 1000);
    }
}

void sql_scan_filter(struct sql_scan *scan, unsigned column, enum sql_comparison comparison, struct sql_value value) {
    unsigned traits = scan->source->table->columns[column].traits;
    scan->source->was_filtered = true;
    if (value.type == SQL_NULL) {
        scan->has_ended = true;
    } else if (traits & COLUMN_IS_TIME) {
        if (value.type != SQL_TEXT) {
            bound_time(&scan->bounds, comparison, value);
        }
    } else if (value.type != (traits & COLUMN_IS_TEXT ? SQL_TEXT : SQL_INTEGER)) {
        return; // SQLite converts one side first, by rules that are left to it
    } else if (traits & COLUMN_IS_KEY) {
        scan->bounds.has_key = true;
        scan->bounds.key = value.integer;
    } else {
        scan->equal_columns |= UINT32_C(1) << column;
        scan->hashes[column] = hash_value(value);
    }
}

static uint64_t hash_of_column(const struct sql_table *table, unsigned column, const struct sql_row *row) {
    return hash_value(sql_column_value(&table->columns[column], row));
}

#define EACH_COLUMN(column, columns) \
    for (uint32_t rest = (columns), column; rest && ((column) = (uint32_t)__builtin_ctz(rest), true); rest &= rest - 1)

struct hashed_row {
    size_t number;
    uint64_t hash;
};

struct hashed_rows ARRAY_OF(struct hashed_row);

static bool hash_all_rows(struct sql_source *source, uint32_t columns, struct hashed_rows *hashed) {
    struct sql_facts *facts = source->limits->facts;
    struct sql_bounds all = {facts->call->scope.start_ns, facts->call->scope.end_ns};
    struct row_range run;
    size_t tested = 0;
    for (size_t place = 0; sql_table_next_run(source->table, facts, &all, &place, &run);) {
        for (size_t number = run.first; number < run.end; number++) {
            struct sql_row row;
            if (++tested % ROWS_BETWEEN_CHECKS == 0 && !sql_limits_allow(source->limits)) {
                return false;
            }
            if (!sql_table_read(source->table, facts, number, &row)) {
                continue;
            }
            uint64_t hash = 0;
            EACH_COLUMN(column, columns) {
                hash = hash_pair(hash, hash_of_column(source->table, column, &row));
            }
            if (hashed->count >= source->limits->memory_limit / (2 * sizeof *hashed->items)) {
                return sql_limits_fail_for_memory(source->limits);
            }
            ARRAY_PUSH(facts->call->arena, hashed, (struct hashed_row){number, hash});
        }
    }
    return sql_limits_allow(source->limits);
}

static bool build_index(struct sql_source *source, struct sql_index *index) {
    struct arena *arena = source->limits->facts->call->arena;
    struct hashed_rows hashed = {0};
    if (!hash_all_rows(source, index->columns, &hashed)) {
        return false;
    }
    size_t bucket_count = hashed.count / 2 + 1;
    size_t *starts = ARENA_NEW(arena, size_t, bucket_count + 1);
    size_t *rows = ARENA_NEW(arena, size_t, hashed.count);
    if (!starts || !rows) {
        return sql_limits_allow(source->limits);
    }
    for (size_t i = 0; i < hashed.count; i++) {
        starts[hashed.items[i].hash % bucket_count]++;
    }
    for (size_t bucket = 1; bucket <= bucket_count; bucket++) {
        starts[bucket] += starts[bucket - 1];
    }
    for (size_t i = hashed.count; i--;) {
        rows[--starts[hashed.items[i].hash % bucket_count]] = hashed.items[i].number;
    }
    struct sql_limits *limits = source->limits;
    limits->memory_used = MIN(limits->memory_limit, limits->memory_used + (bucket_count + hashed.count) * sizeof *rows);
    ARRAY_RELEASE(arena, &hashed);
    *index = (struct sql_index){index->next, index->columns, 0, bucket_count, starts, rows};
    return true;
}

static bool consult_index(struct sql_scan *scan) {
    struct sql_source *source = scan->source;
    struct call *call = facts_of(scan)->call;
    struct sql_index *index = source->indexes;
    while (index && index->columns != scan->equal_columns) {
        index = index->next;
    }
    if (!index) {
        index = ARENA_NEW(call->arena, struct sql_index, 1);
        if (!index) {
            return sql_limits_allow(source->limits);
        }
        *index = (struct sql_index){source->indexes, scan->equal_columns};
        source->indexes = index;
    }
    scan->index = index;
    if (!index->rows && index->rows_tested > SCANS_BEFORE_INDEXING * sql_table_size(source->table, call->trace) &&
        !build_index(source, index)) {
        return false;
    }
    if (index->rows) {
        uint64_t hash = 0;
        EACH_COLUMN(column, scan->equal_columns) {
            hash = hash_pair(hash, scan->hashes[column]);
        }
        scan->candidates = index->rows + index->starts[hash % index->bucket_count];
        scan->candidates_end = index->rows + index->starts[hash % index->bucket_count + 1];
    }
    return true;
}

static bool is_about_process(const struct sql_column *column) {
    return column->get == sql_get_pid || column->get == sql_get_process_name || column->get == sql_get_process_start;
}

// A first scan decides for each process once, and a table that is stored by thread then passes whole threads over.
// Scans that are repeated do without, as it would cost each of them a pass over the processes.
static void choose_processes(struct sql_scan *scan) {
    const struct sql_table *table = scan->source->table;
    struct sql_row row = {.facts = facts_of(scan), .trace = facts_of(scan)->call->trace};
    uint32_t columns = 0;
    EACH_COLUMN(column, scan->equal_columns) {
        columns |= (uint32_t)is_about_process(&table->columns[column]) << column;
    }
    bool *chosen = columns ? ARENA_NEW(row.facts->call->arena, bool, row.trace->processes.count) : NULL;
    for (; chosen && row.process < row.trace->processes.count; row.process++) {
        chosen[row.process] = true;
        EACH_COLUMN(column, columns) {
            chosen[row.process] &= hash_of_column(table, column, &row) == scan->hashes[column];
        }
    }
    scan->bounds.processes = chosen;
    scan->equal_columns &= chosen ? ~columns : UINT32_MAX;
}

bool sql_scan_start(struct sql_scan *scan) {
    if (!scan->source->was_scanned) {
        scan->source->was_scanned = true;
        choose_processes(scan);
    }
    return scan->has_ended ||
           ((!scan->equal_columns || scan->bounds.has_key || consult_index(scan)) && sql_scan_next(scan));
}

static void skip_to_candidate(struct sql_scan *scan) {
    if (scan->candidates < scan->candidates_end && *scan->candidates < scan->run.first) {
        bool is_next = scan->candidates + 1 == scan->candidates_end || scan->candidates[1] >= scan->run.first;
        size_t left = (size_t)(scan->candidates_end - scan->candidates);
        scan->candidates +=
            is_next ? 1 : search_first_at_least(scan->candidates, left, sizeof(size_t), 0, (int64_t)scan->run.first);
    }
    scan->has_ended = scan->candidates == scan->candidates_end;
    scan->run.first = scan->has_ended ? scan->run.end : *scan->candidates;
}

static bool passes_filters(const struct sql_scan *scan) {
    if (scan->bounds.processes && !scan->bounds.processes[scan->row.process]) {
        return false;
    }
    EACH_COLUMN(column, scan->equal_columns) {
        if (hash_of_column(scan->source->table, column, &scan->row) != scan->hashes[column]) {
            return false;
        }
    }
    return true;
}

bool sql_scan_next(struct sql_scan *scan) {
    struct sql_source *source = scan->source;
    struct sql_facts *facts = facts_of(scan);
    while (!scan->has_ended) {
        if (++source->steps % ROWS_BETWEEN_CHECKS == 0 && !sql_limits_allow(source->limits)) {
            return false;
        }
        if (scan->candidates) {
            skip_to_candidate(scan);
        }
        if (scan->run.first >= scan->run.end) {
            scan->has_ended =
                scan->has_ended || !sql_table_next_run(source->table, facts, &scan->bounds, &scan->place, &scan->run);
            continue;
        }
        scan->number = scan->run.first++;
        if (scan->index) {
            scan->index->rows_tested++;
        }
        if (sql_table_read(source->table, facts, scan->number, &scan->row) && passes_filters(scan)) {
            source->gave_rows = true;
            break;
        }
    }
    return facts->call->err->code == ERROR_CODE_NONE && !facts->call->arena->failed;
}
