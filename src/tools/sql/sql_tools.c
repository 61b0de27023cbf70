#include "tools/sql/sql_tools.h"

#include "base/utf8.h"
#include "tools/sql/sql_module.h"

enum { MAX_COUNTED_ROWS = 100000, MAX_ROWS_SIZE = 16 << 20, BRIEF_TEXT_CHARACTERS = 2000 };

static const struct {
    const char *question, *sql;
} examples[] = {
    {"Which modules used the CPU?",
     "SELECT processName, module, count(*) AS samples FROM samples GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 10"},
    {"Which functions were on the most sampled stacks?",
     "WITH s AS (SELECT stackId, count(*) AS n FROM samples GROUP BY 1) SELECT function, sum(n) AS inclusive FROM "
     "(SELECT DISTINCT stackId, n, function FROM s JOIN stack_frames USING (stackId)) GROUP BY 1 ORDER BY 2 DESC "
     "LIMIT 10"},
    {"What were the longest waits, and where?",
     "SELECT processName, tid, startUs, durationUs, waitReason, frames FROM (SELECT * FROM thread_states WHERE state "
     "= 'blocked' AND NOT lacksStart AND NOT isUnfinished ORDER BY durationUs DESC LIMIT 3) JOIN stacks USING "
     "(stackId)"},
    {"How much was read from disk in each second?",
     "SELECT timeUs / 1000000 AS second, sum(bytes) AS bytes FROM disk_io WHERE operation = 'Read' GROUP BY 1"},
    {"Which command lines used the CPU in the first second?",
     "SELECT p.commandLine, count(*) AS samples FROM samples s JOIN processes p ON p.pid = s.pid AND p.startUs = "
     "s.processStartUs WHERE s.timeUs < 1000000 GROUP BY 1 ORDER BY 2 DESC LIMIT 5"},
    {"Which events are in the first second?", "SELECT provider, eventName, count(*) AS events FROM events WHERE timeUs "
                                              "< 1000000 GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 20"},
    {"What is in an event's payload?",
     "SELECT timeUs, fields ->> 'Reason' AS reason FROM events WHERE eventName = 'GC/Start' LIMIT 5"},
};

static void write_table(struct call *call, const struct sql_table *table) {
    struct json_writer *out = call->out;
    json_begin_object(out, NULL);
    json_string(out, "name", table->name);
    json_string(out, "description", table->description);
    if (call->trace) {
        json_bool(out, "hasRows", sql_table_size(table, call->trace) > 0);
    }
    json_begin_array(out, "columns");
    for (const struct sql_column *column = table->columns; column->name; column++) {
        json_begin_object(out, NULL);
        json_string(out, "name", column->name);
        json_string(out, "type", sql_column_type(column));
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static void write_schema(struct call *call) {
    struct json_writer *out = call->out;
    json_string(
        out, "dialect",
        "SQLite, one SELECT. Times are microseconds from the trace's start; flags are 0 or 1; addresses are hex "
        "text; NULL is unknown. processName has no .exe. Join stackId to stacks or stack_frames. The scope "
        "arguments narrow every table.");
    json_begin_array(out, "tables");
    for (size_t i = 0; sql_table_at(i); i++) {
        write_table(call, sql_table_at(i));
    }
    json_end_array(out);
    json_begin_array(out, "examples");
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        json_begin_object(out, NULL);
        json_string(out, "question", examples[i].question);
        json_string(out, "sql", examples[i].sql);
        json_end_object(out);
    }
    json_end_array(out);
}

struct result {
    struct json_writer rows; // those of the page, each followed by a zero byte
    ARRAY(size_t) starts;
    size_t first_cut_row; // counted from 1; 0 for none
    size_t count;         // of all rows seen
    bool has_more;        // beyond those
};

static void keep_row(struct call *call, const struct sql_value *row, size_t width, struct result *result) {
    struct json_writer *out = &result->rows;
    json_begin_array(out, NULL);
    ARRAY_PUSH(call->arena, &result->starts, out->text.size - 1);
    for (size_t i = 0; i < width; i++) {
        struct sql_value value = row[i];
        bool may_be_long = value.type == SQL_TEXT && value.size > BRIEF_TEXT_CHARACTERS && !arg_was_given(call, "top");
        size_t size = may_be_long ? utf8_prefix_size(value.text, BRIEF_TEXT_CHARACTERS) : value.size;
        if (size < value.size) {
            value = sql_string(arena_format(call->arena, "%.*s…", (int)size, value.text));
            result->first_cut_row = result->first_cut_row ? result->first_cut_row : result->starts.count;
        }
        sql_value_write_json(out, NULL, &value);
    }
    json_end_array(out);
    text_add_char(&out->text, '\0');
}

// The rows after the page are only counted, and only up to a limit: there may be no end to them.
static bool collect(struct call *call, struct sql_query *query, struct result *result) {
    size_t offset = (size_t)arg_int(call, "offset");
    size_t omitted = 0;
    for (const struct sql_value *row; !result->has_more && (row = sql_next_row(query));) {
        if (result->count++ < offset) {
            continue;
        }
        if (result->starts.count < call_top(call) && result->rows.text.size < MAX_ROWS_SIZE) {
            keep_row(call, row, sql_column_count(query), result);
        } else {
            result->has_more = ++omitted == MAX_COUNTED_ROWS;
        }
    }
    sql_query_stop(query);
    return call->err->code == ERROR_CODE_NONE && call_continues(call);
}

static void write_rows(struct call *call, const struct result *result) {
    struct page page = page_rows(call, "rows", result->count);
    page.stop = MIN(page.stop, page.first + result->starts.count);
    for (size_t i; page_next(&page, &i) && result->starts.items;) {
        json_raw(call->out, NULL, result->rows.text.chars + result->starts.items[i - page.first]);
    }
    json_bool(call->out, "truncated", page.next < result->count);
    if (page.next < result->count) {
        call_warn(call, "rows_omitted",
                  "%s%zu more rows are left out. Aggregate, raise top, page with offset, or use export_trace.",
                  result->has_more ? "At least " : "", result->count - page.next);
    }
    if (result->first_cut_row && result->first_cut_row <= page.next - page.first) {
        call_warn(call, "text_cut", "Text is cut at %d characters; give top to get it whole.", BRIEF_TEXT_CHARACTERS);
    }
}

static bool answer_query(struct call *call) {
    const char *sql = arg_text(call, "sql");
    if (!sql) {
        write_schema(call);
        return true;
    }
    if (!call->trace) {
        return FAIL(call->err, ERROR_CODE_INVALID_ARGUMENT, "Give a trace id or a file; list_traces shows them.",
                    "query_sql needs path to run a query.");
    }
    struct sql_query *query = sql_query_begin(call, sql, (unsigned)arg_int(call, "timeoutSeconds"));
    struct result result = {.rows.text.arena = call->arena};
    if (!query || !collect(call, query, &result)) {
        return false;
    }
    json_begin_array(call->out, "columns");
    for (size_t i = 0; i < sql_column_count(query); i++) {
        json_string(call->out, NULL, sql_column_name(query, i));
    }
    json_end_array(call->out);
    write_rows(call, &result);
    return true;
}

const struct tool sql_tools[] = {
    {
        .name = "query_sql",
        .title = "Query with SQL",
        .description = "Runs read-only SQLite over the trace's tables (processes, threads, samples, thread_states, "
                       "file_io, disk_io, events, stack_frames and more), for what no other tool answers. Without "
                       "sql, gives the schema and examples.",
        .details =
            "`columns`, `rows` as arrays, and `truncated`. With no `sql`: `tables[]{name, description, hasRows?, "
            "columns[]{name, type}}` and `examples[]{question, sql}`. See [SQL](sql.md).",
        .arg_groups = ARGS_TRACE | ARGS_SCOPE | ARGS_PAGING | ARGS_SYMBOLS,
        .top = 100,
        .args = ARGS({"path", ARG_TRACE, "Trace id or file", .aliases = "traceId tracePath"},
                     {"sql", ARG_STRING, "One SELECT", .aliases = "query"},
                     {"timeoutSeconds", ARG_INT, "Time limit", .fallback = "20", .min = 1, .max = 300}),
        .handler = answer_query,
        .example = "{\"path\": \"app.etl\", \"sql\": \"SELECT module, count(*) FROM samples GROUP BY 1 ORDER BY 2 DESC "
                   "LIMIT 5\"}",
        .needs = "the events of the tables that it reads",
        .checked = CHECKED_ON_REAL,
        .view = "sql",
        .is_core = true,
    },
    {0},
};
