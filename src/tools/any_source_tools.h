// The tools that take any source.
#pragma once

#include "tools/tool.h"

extern const struct tool stack_tools[], timeline_tools[], compare_tools[], export_tools[];
