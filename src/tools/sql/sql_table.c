#include "tools/sql/sql_table.h"

#include <inttypes.h>

#include "tools/sql/sql_facts.h"

// The shape of every table in a trace.
struct items {
    const uint8_t *bytes;
    size_t count;
};

const struct sql_table *sql_table_at(size_t index) {
    static const struct sql_table *const lists[] = {sql_process_tables, sql_stack_tables, sql_scheduler_tables,
                                                    sql_io_tables,      sql_clr_tables,   sql_event_tables};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct sql_table *table = lists[i]; table->name; table++) {
            if (!index--) {
                return table;
            }
        }
    }
    return NULL;
}

static struct items items_of(const struct sql_table *table, const struct trace *trace) {
    struct items items;
    memcpy(&items, (const char *)trace + table->items_at, sizeof items);
    return items;
}

size_t sql_table_size(const struct sql_table *table, const struct trace *trace) {
    enum { ROWS_PER_ITEM = 8 };
    return items_of(table, trace).count * (table->item_size ? 1 : ROWS_PER_ITEM);
}

bool sql_table_next_run(const struct sql_table *table, struct sql_facts *facts, const struct sql_bounds *bounds,
                        size_t *place, struct row_range *run) {
    if (table->next_run) {
        return table->next_run(facts, bounds, place, run);
    }
    if ((*place)++) {
        return false;
    }
    struct items items = items_of(table, facts->call->trace);
    *run = (struct row_range){0, items.count};
    if (table->time_at) {
        size_t at = table->time_at - 1U;
        run->first = search_first_at_least(items.bytes, items.count, table->item_size, at, bounds->from_ns);
        run->end = search_first_at_least(items.bytes, items.count, table->item_size, at, bounds->until_ns);
    }
    return true;
}

bool sql_table_read(const struct sql_table *table, struct sql_facts *facts, size_t number, struct sql_row *row) {
    const struct trace *trace = facts->call->trace;
    *row = (struct sql_row){.facts = facts, .trace = trace};
    if (table->item_size) {
        const uint8_t *item = items_of(table, trace).bytes + number * table->item_size;
        row->item = item;
        row->thread = table->thread_at ? load_le32(item + table->thread_at - 1) : 0;
        row->stack = table->stack_at ? load_le32(item + table->stack_at - 1) : 0;
        row->process =
            table->process_at ? load_le32(item + table->process_at - 1) : trace->threads.items[row->thread].process;
    }
    const struct scope *scope = &facts->call->scope;
    bool is_in_scope = table->thread_at ? scope_has(scope, row->process, row->thread)
                                        : !table->process_at || scope_has_process(scope, row->process);
    return is_in_scope && (!table->complete || table->complete(row, number));
}

struct sql_value sql_column_value(const struct sql_column *column, const struct sql_row *row) {
    if (column->source == FROM_GETTER) {
        return column->get(row);
    }
    uint64_t bits = 0;
    memcpy(&bits, (const uint8_t *)row->item + column->offset, column->size);
    unsigned unused_bits = 64 - 8U * column->size;
    switch (column->source) {
    case FROM_SIGNED:
        return sql_integer((int64_t)(bits << unused_bits) >> unused_bits);
    case FROM_NANOSECONDS:
        return sql_integer(ns_to_us((int64_t)bits));
    case FROM_ADDRESS:
        return sql_hex(row, bits);
    case FROM_TEXT_ID:
        return sql_trace_text(row, (text_id)bits);
    default:
        return sql_integer((int64_t)MIN(bits, INT64_MAX));
    }
}

struct sql_value sql_format(const struct sql_row *row, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_truncate(&row->facts->scratch, 0);
    text_vformat(&row->facts->scratch, format, arguments);
    va_end(arguments);
    return sql_string(text_chars(&row->facts->scratch));
}

struct sql_value sql_hex(const struct sql_row *row, uint64_t number) {
    return sql_format(row, "0x%" PRIX64, number);
}

struct sql_value sql_module_name(const struct sql_row *row, uint32_t module) {
    return sql_trace_text(row, row->trace->modules.items[module].name);
}

struct sql_value sql_tid_of(const struct trace *trace, uint32_t thread) {
    return sql_integer_if(thread, trace->threads.items[thread].tid);
}

struct sql_value sql_pid_of_thread(const struct trace *trace, uint32_t thread) {
    uint32_t process = trace->threads.items[thread].process;
    return sql_integer_if(process, trace->processes.items[process].pid);
}

struct sql_value sql_get_pid(const struct sql_row *row) {
    return sql_integer_if(row->process, row->trace->processes.items[row->process].pid);
}

struct sql_value sql_get_process_name(const struct sql_row *row) {
    const char *name = trace_text(row->trace, row->trace->processes.items[row->process].name);
    return sql_string(name[0] ? name : "unknown");
}

struct sql_value sql_get_process_start(const struct sql_row *row) {
    return sql_integer_if(row->process, ns_to_us(row->trace->processes.items[row->process].start_ns));
}

struct sql_value sql_get_tid(const struct sql_row *row) {
    return sql_tid_of(row->trace, row->thread);
}

struct sql_value sql_get_stack(const struct sql_row *row) {
    return sql_integer(row->stack);
}

static size_t first_thread_from(const struct trace *trace, int64_t tid) {
    size_t low = 1, high = trace->threads.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        bool is_before = trace->threads.items[middle].tid < tid;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    return low;
}

struct row_range sql_thread_rows(const struct trace *trace, const struct sql_bounds *bounds) {
    if (!bounds->has_key) {
        return (struct row_range){1, trace->threads.count};
    }
    return (struct row_range){first_thread_from(trace, bounds->key),
                              first_thread_from(trace, MIN(bounds->key, UINT32_MAX) + 1)};
}
