// Symbols, source and disassembly.
#include "tools/registry.h"

const struct tool_area symbols_area = {0};
