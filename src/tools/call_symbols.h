// Who is looking for symbols, and where those that came with a trace are.
#pragma once

#include "symbols/service.h"
#include "tools/call.h"

// `loaded` is NULL for a tool that names no trace.
struct symbol_context call_symbol_context(const struct call *call, const struct loaded_trace *loaded);
