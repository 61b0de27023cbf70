// The descriptions of events that the trace itself carries.
#pragma once

#include "trace/table.h"

#define SCHEMA_TABLES(X)
#define SCHEMA_DECODERS(X)
