// The SQLite catalog, used in short transactions with a sticky error: run the statements, and check once at the end.
#pragma once

#include "store/state.h"

enum catalog_access {
    CATALOG_LOOK_UP, // a quick read, which never waits for a writer
    CATALOG_SCAN,    // a read that may be long
    CATALOG_WRITE,   // excludes every other writer, in any process
};

struct transaction {
    struct connection *connection; // NULL when reading a catalog that does not exist yet, which has no rows
    struct arena *arena;           // takes the rows
    struct error *err;             // set it to roll back
};

// Both forms of a value. NULL is "" and 0.
struct cell {
    const char *text;
    int64_t number;
};

struct rows {
    const struct cell *cells;
    size_t count, width;
};

static inline const struct cell *row_at(struct rows rows, size_t index) {
    return rows.cells + index * rows.width;
}

struct parameter {
    const char *text; // NULL for a number
    int64_t number;
};

static inline struct parameter sql_text(const char *text) {
    return (struct parameter){.text = text ? text : ""};
}

static inline struct parameter sql_int(int64_t number) {
    return (struct parameter){.number = number};
}

// Opens nothing.
struct catalog *catalog_create(void);
void catalog_destroy(struct catalog *catalog);
bool catalog_is_open(struct catalog *catalog);

// Always end it. A thread has one transaction at a time. `err` must not be set yet.
struct transaction transaction_begin(struct store *store, enum catalog_access access, struct arena *arena,
                                     struct error *err);

// Commits, unless the error is set.
MUST_USE bool transaction_end(struct transaction *tx);

// For upkeep that no caller waits for. `purpose` goes to the log with the error.
void transaction_end_or_log(struct transaction *tx, const char *purpose);

static inline bool transaction_ok(const struct transaction *tx) {
    return tx->err->code == ERROR_CODE_NONE;
}

// Gives no rows once the error is set.
struct rows transaction_run(struct transaction *tx, const char *sql, const struct parameter *parameters, size_t count);

// `SQL(&tx, "SELECT size FROM traces WHERE owner = ?1", sql_text(owner))`
#define SQL(tx, sql, ...)                                             \
    transaction_run(tx, sql, (const struct parameter[]){__VA_ARGS__}, \
                    sizeof((const struct parameter[]){__VA_ARGS__}) / sizeof(struct parameter))

// The first value of the first row, or 0.
static inline int64_t first_number(struct rows rows) {
    return rows.count ? rows.cells->number : 0;
}

// Step n takes the schema from version n to n + 1. NULL ends the list.
extern const char *const catalog_migrations[];
