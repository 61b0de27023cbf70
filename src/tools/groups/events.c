// The events of any provider.
#include "tools/events/event_tools.h"
#include "tools/registry.h"

const struct tool_area events_area = {
    .groups = GROUPS({"Events and regions", marker_tools}, {"Events and regions", query_tools},
                     {"Events and regions", event_stack_tools}, {"Events and regions", region_tools}),
    .sources = SOURCES(&generic_event_stacks),
};
