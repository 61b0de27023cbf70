// The example trace: a build server on which a driver slows the start of every compiler. It is generated.
#pragma once

#include "base/error.h"

#define EXAMPLE_TRACE_NAME "example.etl"

// The same bytes each time.
MUST_USE bool example_trace_save(const char *path, struct error *err);
