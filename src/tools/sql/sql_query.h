// Runs one read-only SQL statement over the call's trace, a row at a time. docs/sql.md lists the tables.
//
// struct sql_query *query = sql_query_begin(call, "SELECT * FROM samples", SQL_EXPORT_SECONDS);
// for (const struct sql_value *row; query && (row = sql_next_row(query));) { ... }
// return call->err->code == ERROR_CODE_NONE;
//
// Every table holds only what is in the call's scope. The query ends with the call.
#pragma once

#include "tools/call.h"

enum { SQL_EXPORT_SECONDS = 3600 };

enum sql_type { SQL_NULL, SQL_INTEGER, SQL_REAL, SQL_TEXT };

// A blob comes as text, in hex.
struct sql_value {
    enum sql_type type;
    int64_t integer;
    double real;
    const char *text; // followed by a zero byte; not always valid UTF-8
    size_t size;
};

struct sql_query;

// NULL, with `call->err` set, for a statement that is wrong or not allowed. `seconds` limits the whole run.
MUST_USE struct sql_query *sql_query_begin(struct call *call, const char *sql, unsigned seconds);

// The statement that gives a whole table, named in any letter case. NULL, with `call->err` set, if there is none.
MUST_USE const char *sql_for_table(struct call *call, const char *table);

size_t sql_column_count(const struct sql_query *query);
const char *sql_column_name(const struct sql_query *query, size_t column);

// One value for each column, which last until the next row. NULL at the end, and on failure, which sets `call->err`.
// The end adds the warnings: tables whose events were not recorded, lost events, pending symbols.
const struct sql_value *sql_next_row(struct sql_query *query);

// Ends a query whose remaining rows are not wanted, and adds those warnings.
void sql_query_stop(struct sql_query *query);

void sql_value_write_json(struct json_writer *out, const char *key, const struct sql_value *value);
