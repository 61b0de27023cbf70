// The symbol tools' handlers, and what their answers share.
#pragma once

#include "symbols/attempt.h"
#include "tools/call.h"

bool answer_set_symbol_path(struct call *call);
bool answer_add_symbol_server(struct call *call);
bool answer_symbol_cache(struct call *call);
bool answer_diagnose_symbols(struct call *call);
bool answer_source_lines(struct call *call);
bool answer_disassemble(struct call *call);

// The `tried` list.
void write_attempts(struct call *call, const struct attempts *attempts);

extern const struct tool symbol_tools[];
