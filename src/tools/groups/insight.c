// Tools that reason over several kinds of events.
#include "tools/registry.h"

const struct tool_area insight_area = {0};
