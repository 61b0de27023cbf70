// The event descriptions and value maps that merging a trace copies from the machine's own manifests.
#pragma once

#include "trace/schema/schema_set.h"
#include "trace/trace.h"

// Returns how many were too damaged to use.
size_t merged_schemas_read(const struct trace *trace, struct schema_set *set);
