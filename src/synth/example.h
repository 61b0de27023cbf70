// The example trace: a build server on which a driver slows the start of every compiler. It is generated.
#pragma once

#include "synth/etl_builder.h"

#define EXAMPLE_TRACE_NAME "example.etl"

// Without the driver the same build is healthy. NULL when memory runs out.
struct etl_builder *example_trace_create(bool has_driver);

// With the driver. The same bytes each time.
MUST_USE bool example_trace_save(const char *path, struct error *err);
