// Asks a tool about a trace, in process, and checks the answer.
//
// A `trace` is a `struct etl_builder *`, a path (see shared_file and busy_trace), or NO_TRACE.
// JSON here may use ' for ". Results last until the test ends.
#pragma once

#include "support/json_checks.h"
#include "support/known_traces.h"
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

// Matches as expect_json does.
#define expect_answer(trace, tool, args, expected) expect_json(ask(trace, tool, "%s", args), expected)

// The answer's text, or NULL and the error.
const char *try_tool(const char *path, const char *tool, const char *args, struct error *err);

// The call must fail with this code, and its cause or next step must hold `part`.
#define expect_error(trace, tool, args, code, part) \
    expect_error_at(__FILE__, __LINE__, TRACE_PATH(trace), tool, args, code, part)
void expect_error_at(const char *file, int line, const char *path, const char *tool, const char *args,
                     enum error_code code, const char *part);

// Whether a warning holds `part`, such as its code.
bool has_warning(const cJSON *answer, const char *part);

// What `ask` uses: a store and offline symbols in the test's scratch folder, and an admin named "tester". A test may
// change either before it asks.
struct tool_services *test_services(void);
extern struct caller test_caller;
