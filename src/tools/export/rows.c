// A table or a query as CSV (RFC 4180) or JSON Lines.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/string_pool.h"
#include "base/utf8.h"
#include "tools/export/exporting.h"
#include "tools/sql/sql_query.h"

// Spreadsheets run a cell that starts with one of these, some also after spaces or in the full-width form.
static bool could_be_formula(const char *text) {
    static const char *const starts[] = {"=", "+", "-", "@", "\t", "\r", "\n", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
    text += strspn(text, " ");
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (strncmp(text, starts[i], strlen(starts[i])) == 0) {
            return true;
        }
    }
    return false;
}

// Always in quotes, so that no other separator splits it and an empty text differs from NULL.
static void add_text_cell(struct text *out, const char *text, size_t size) {
    text_add(out, could_be_formula(text) ? "\"'" : "\"");
    size_t written = 0;
    for (size_t at = 0; at < size;) {
        uint32_t code_point = (uint8_t)text[at];
        size_t length = code_point < 0x80 ? 1 : utf8_decode(text + at, size - at, &code_point);
        if (length && code_point && code_point != '"') {
            at += length;
            continue;
        }
        text_add_bytes(out, text + written, at - written);
        text_add(out, text[at] == '"' ? "\"\"" : "\uFFFD");
        written = ++at;
    }
    text_add_bytes(out, text + written, size - written);
    text_add_char(out, '"');
}

// The shortest spelling that reads back as the same number.
static void add_real(struct text *out, double real) {
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.15g", real);
    if (strtod(digits, NULL) != real) {
        (void)snprintf(digits, sizeof digits, "%.17g", real);
    }
    text_add(out, digits);
}

static void add_csv_row(struct exporting *job, const struct sql_value *row, UNUSED const char *const *names,
                        size_t count) {
    struct text *out = &job->out.text;
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? "," : "");
        if (row[i].type == SQL_INTEGER) {
            text_format(out, "%" PRId64, row[i].integer);
        } else if (row[i].type == SQL_REAL && isfinite(row[i].real)) {
            add_real(out, row[i].real);
        } else if (row[i].type == SQL_TEXT) {
            add_text_cell(out, row[i].text, row[i].size);
        }
    }
    text_add(out, "\r\n");
}

static void add_json_row(struct exporting *job, const struct sql_value *row, const char *const *names, size_t count) {
    text_add_char(&job->out.text, '{');
    for (size_t i = 0; i < count; i++) {
        if (row[i].type == SQL_REAL && isfinite(row[i].real)) {
            json_raw(&job->out, names[i], "");
            add_real(&job->out.text, row[i].real);
        } else {
            sql_value_write_json(&job->out, names[i], &row[i]);
        }
    }
    text_add(&job->out.text, "}\n");
}

// A join can give two columns one name, and a reader would keep only one of them.
static const char **distinct_names(struct arena *arena, const struct sql_query *query) {
    const char **names = ARENA_NEW(arena, const char *, sql_column_count(query));
    struct string_pool taken = {.arena = arena};
    for (size_t i = 0; names && i < sql_column_count(query); i++) {
        names[i] = sql_column_name(query, i);
        while (string_pool_find(&taken, names[i], strlen(names[i]))) {
            names[i] = arena_format(arena, "%s_%zu", names[i], i + 1);
        }
        string_pool_add_text(&taken, names[i]);
    }
    return names;
}

static bool export_rows(struct exporting *job, bool is_csv) {
    struct call *call = job->call;
    const char *sql = arg_text(call, "table") ? sql_for_table(call, arg_text(call, "table")) : arg_text(call, "sql");
    struct sql_query *query = sql ? sql_query_begin(call, sql, SQL_EXPORT_SECONDS) : NULL;
    const char **names = query ? distinct_names(call->arena, query) : NULL;
    if (!names) {
        return false;
    }
    size_t column_count = sql_column_count(query);
    for (size_t i = 0; is_csv && i < column_count; i++) {
        add_text_cell(&job->out.text, names[i], strlen(names[i]));
        text_add(&job->out.text, i + 1 < column_count ? "," : "\r\n");
    }
    uint64_t count = 0;
    for (const struct sql_value *row; exporting_continues(job) && (row = sql_next_row(query)); count++) {
        (is_csv ? add_csv_row : add_json_row)(job, row, names, column_count);
    }
    json_uint(call->out, "rowCount", count);
    json_uint(call->out, "columnCount", column_count);
    return call->err->code == ERROR_CODE_NONE;
}

bool export_csv(struct exporting *job) {
    return export_rows(job, true);
}

bool export_json_lines(struct exporting *job) {
    return export_rows(job, false);
}
