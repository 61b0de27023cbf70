// The events of any provider.
#include "tools/registry.h"

const struct tool_area events_area = {0};
