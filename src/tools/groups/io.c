// File, disk, memory, network, registry, interrupts and ALPC.
#include "tools/registry.h"

const struct tool_area io_area = {0};
