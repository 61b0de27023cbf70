// Traces whose true figures are known from outside etwlens.
#pragma once

#include <cjson/cJSON.h>

// The public traces, by name ("net452-x64"), ending in NULL; the file of one, and the independent reader's answers.
extern const char *const real_traces[];
const char *real_trace(const char *name);
const cJSON *expected_answers(const char *name);

// Writes a trace with bench/busy_trace, and gives the totals that it printed. `totals` may be NULL.
const char *busy_trace(unsigned megabytes, const cJSON **totals);
