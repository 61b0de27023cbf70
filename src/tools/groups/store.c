// The catalog, handoffs and SQL.
#include "tools/registry.h"

const struct tool_area store_area = {0};
