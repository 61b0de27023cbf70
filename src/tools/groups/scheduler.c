// Waits, process creation and image loads.
#include "tools/registry.h"

const struct tool_area scheduler_area = {0};
