// Processes and threads.
#pragma once

#include "tools/tool.h"

extern const struct tool process_tools[];
