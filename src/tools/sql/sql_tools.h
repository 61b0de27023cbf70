// query_sql.
#pragma once

#include "tools/tool.h"

extern const struct tool sql_tools[];
