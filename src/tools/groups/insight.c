// Tools that reason over several kinds of events.
#include "tools/registry.h"
#include "tools/triage/triage_tools.h"

const struct tool_area insight_area = {.groups = GROUPS({"Orientation", triage_tools})};
