// The catalog, handoffs and SQL.
#include "tools/registry.h"
#include "tools/sql/sql_tools.h"
#include "tools/store/store_tools.h"

const struct tool_area store_area = {
    .groups = GROUPS({"SQL", sql_tools}, {"Stored traces", catalog_tools}, {"Handoff", handoff_tools}),
};
