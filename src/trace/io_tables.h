// File, disk, memory, network, registry, interrupt and ALPC activity.
#pragma once

#include "trace/table.h"

#define IO_TABLES(X)
#define IO_DECODERS(X)
