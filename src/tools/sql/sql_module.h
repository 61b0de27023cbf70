// The trace's tables as SQLite's virtual tables.
#pragma once

#include "tools/sql/sql_scan.h"

// The source must last as long as the connection. Returns SQLite's status.
int sql_module_add_table(sqlite3 *db, struct sql_source *source);

static inline const char *sql_column_type(const struct sql_column *column) {
    return column->traits & COLUMN_IS_TEXT ? "TEXT" : "INTEGER";
}
