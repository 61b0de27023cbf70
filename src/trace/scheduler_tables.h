// Context switches and what each thread was doing between them.
#pragma once

#include "trace/table.h"

#define SCHEDULER_TABLES(X)
#define SCHEDULER_DECODERS(X)
