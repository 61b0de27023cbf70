// What source_lines and disassemble share: one function of a profile, and its weights by place, counters included.
#pragma once

#include "analysis/code_weights.h"
#include "symbols/table.h"
#include "tools/call.h"

enum { VIEW_MAX_COUNTERS = 8 };

struct function_view {
    struct call *call;
    struct profile profile;
    uint32_t function; // NO_ROW if it is on no stack in scope; a warning then says so
    struct code_weights weights;
    struct code_weight total;
    size_t counter_count;
    struct code_weights counter_weights[VIEW_MAX_COUNTERS];
};

// Names the call's stacks and finds its `function`.
MUST_USE bool function_view_open(struct call *call, struct function_view *view);

// Which of a frame's names is the function, counting from the innermost inlined one; -1 if none is.
int function_view_depth(const struct function_view *view, uint32_t frame, bool is_return_address);

// Fills the weights, and writes the fields that lead both answers.
MUST_USE bool function_view_weigh(struct function_view *view, code_locate *locate, void *context);

// A row's two weights and its `counters`.
void function_view_write_row(const struct function_view *view, size_t row);

// Heaviest first.
int code_weights_compare(struct code_weight a, struct code_weight b, bool by_inclusive);
