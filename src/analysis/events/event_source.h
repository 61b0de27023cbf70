// The events of any provider as a stack source. Each weighs 1.
#pragma once

#include "analysis/source.h"

// Its filter is a `bool` for each of the trace's kinds. With none it gives every event that is not the kernel's.
extern const struct source generic_event_source;
