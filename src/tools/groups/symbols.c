// Symbols, source and disassembly.
#include "tools/registry.h"
#include "tools/symbols/symbol_tools.h"

const struct tool_area symbols_area = {.groups = GROUPS({"Symbols and source", symbol_tools})};
