// What the .NET runtime did.
#pragma once

#include "trace/table.h"

#define CLR_TABLES(X)
#define CLR_DECODERS(X)
