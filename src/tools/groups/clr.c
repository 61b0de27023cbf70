// The .NET runtime.
#include "tools/registry.h"

const struct tool_area clr_area = {0};
