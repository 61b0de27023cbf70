// Reading and matching JSON in tests. JSON written in a test may use ' for ". Results last until the test ends.
#pragma once

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/compiler.h"

// Either fails the test for broken JSON. The strict one also refuses invalid UTF-8 and an object with a repeated key.
const cJSON *loose_json(const char *text);
const cJSON *strict_json(const char *text);
const char *json_text(const cJSON *json);

// Fields that `expected` does not name are ignored, and one given as null must be absent. Arrays must match in length
// and order, unless their last item is '...'. Integers must be equal, and other numbers within 0.001.
#define expect_json(actual, expected) expect_json_at(__FILE__, __LINE__, actual, expected)
void expect_json_at(const char *file, int line, const cJSON *actual, const char *expected);

// By a path such as "rows.0.function". json_at gives NULL for what is absent; the others fail the test.
const cJSON *json_at(const cJSON *json, const char *path);
int64_t int_at(const cJSON *json, const char *path);
double real_at(const cJSON *json, const char *path);
const char *string_at(const cJSON *json, const char *path);

// 0 if `json` is NULL or lacks the path.
int64_t int_or_zero(const cJSON *json, const char *path);

// For integers. A failure shows `name`, which says whose they are, and both values.
#define EXPECT_NEAR(name, actual, expected, tolerance)                                                              \
    cr_expect(llabs((int64_t)(actual) - (int64_t)(expected)) <= (tolerance), "%s: %s is %" PRId64 ", not %" PRId64, \
              name, #actual, (int64_t)(actual), (int64_t)(expected))
#define EXPECT_SAME(name, actual, expected) EXPECT_NEAR(name, actual, expected, 0)

// The first item of an array that matches as in expect_json, or NULL: `find_row(rows, "{'pid': %d}", pid)`.
const cJSON *find_row(const cJSON *rows, const char *pattern, ...) PRINTF_LIKE(2, 3);

// The same by one string field, which may hold any character.
const cJSON *row_named(const cJSON *rows, const char *field, const char *name);

// Of the items themselves if `field` is NULL.
int64_t sum_of(const cJSON *rows, const char *field);

// The text as a JSON string that loose_json reads back unchanged, quotes included.
const char *quoted(const char *text);
