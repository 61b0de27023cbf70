// The time and the memory that one query may take.
#pragma once

#include <sqlite3.h>

#include "tools/sql/sql_facts.h"

enum { SQL_MAX_VALUE_SIZE = 4 << 20, SQL_MAX_PATTERN_SIZE = 1000 };

struct sql_limits {
    struct sql_facts *facts;
    unsigned seconds;
    int64_t began_ns;
    size_t memory_limit, memory_used;
    sqlite3 *plain; // has SQLite's own versions of the functions that are guarded
};

struct sql_limits sql_limits_of(struct sql_facts *facts, unsigned seconds);
void sql_limits_deinit(struct sql_limits *limits);

// False, with the call's error set, once the time is up, the caller has cancelled or anything has failed.
bool sql_limits_allow(struct sql_limits *limits);

// What SQLite allocates on this thread from now on counts against these limits. NULL ends that.
void sql_limits_watch_thread(struct sql_limits *limits);

// Explains an allocation that was refused.
bool sql_limits_fail_for_memory(const struct sql_limits *limits);

// Makes the connection heed the time limit, also inside functions that could run for long in one step.
MUST_USE bool sql_limits_apply(struct sql_limits *limits, sqlite3 *db);
