// Asks a tool about a trace, in process, and checks the answer.
//
// A `trace` is a `struct etl_builder *`, a path (see shared_file and busy_trace), or NO_TRACE. Do not add to a builder
// once it has been asked about. JSON here may use ' for ". Results last until the test ends.
#pragma once

#include <cjson/cJSON.h>

#include "support/shared_files.h"
#include "tools/dispatch.h"

struct etl_builder;

#define NO_TRACE ((const char *)NULL)
#define TRACE_PATH(trace) _Generic((trace), struct etl_builder * : built_trace_path, default : plain_trace_path)(trace)
const char *built_trace_path(struct etl_builder *etl);
const char *plain_trace_path(const char *path);

// The answer; a failure fails the test. The arguments are a printf format: `ask(etl, "x", "{'pid': %u}", pid)`.
#define ask(trace, tool, ...) ask_path(TRACE_PATH(trace), tool, __VA_ARGS__)
const cJSON *ask_path(const char *path, const char *tool, const char *args, ...) PRINTF_LIKE(3, 4);

// Fields that `expected` does not name are ignored, and one given as null must be absent. Arrays must match in length
// and order, unless their last item is '...'. Integers must be equal, and other numbers within 0.001.
#define expect_answer(trace, tool, args, expected) expect_json(ask(trace, tool, "%s", args), expected)
#define expect_json(actual, expected) expect_json_at(__FILE__, __LINE__, actual, expected)
void expect_json_at(const char *file, int line, const cJSON *actual, const char *expected);

// The call must fail with this code, and its cause or next step must hold `part`.
#define expect_error(trace, tool, args, code, part) \
    expect_error_at(__FILE__, __LINE__, TRACE_PATH(trace), tool, args, code, part)
void expect_error_at(const char *file, int line, const char *path, const char *tool, const char *args,
                     enum error_code code, const char *part);

// Whether a warning holds `part`, such as its code.
bool has_warning(const cJSON *answer, const char *part);

// By a path such as "rows.0.function". json_at gives NULL for what is absent; the others fail the test.
const cJSON *json_at(const cJSON *json, const char *path);
int64_t int_at(const cJSON *json, const char *path);
double real_at(const cJSON *json, const char *path);
const char *string_at(const cJSON *json, const char *path);

// The first item of an array that matches as in expect_json, or NULL: `find_row(rows, "{'pid': %d}", pid)`.
const cJSON *find_row(const cJSON *rows, const char *pattern, ...) PRINTF_LIKE(2, 3);
int64_t sum_of(const cJSON *rows, const char *field);
const char *json_text(const cJSON *json);

// The public traces, by name ("net452-x64"), ending in NULL; the file of one, and the independent reader's answers.
extern const char *const real_traces[];
const char *real_trace(const char *name);
const cJSON *expected_answers(const char *name);

// Writes a trace with bench/busy_trace, and gives the totals that it printed.
const char *busy_trace(unsigned megabytes, const cJSON **totals);

// What `ask` uses: a store and symbols in the test's scratch folder, and an admin named "tester". A test may change
// either before it asks.
struct tool_services *test_services(void);
extern struct caller test_caller;
