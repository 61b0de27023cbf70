#include "analysis/scheduler/stack_drivers.h"

bool module_is_driver(const struct trace *trace, uint32_t module) {
    if (!trace->modules.items[module].is_kernel) {
        return false;
    }
    const char *name = trace_text(trace, trace->modules.items[module].name);
    bool is_hardware_layer = strncmp(name, "hal", 3) == 0 && !strchr(name, '.');
    return !is_hardware_layer && strcmp(name, "ntoskrnl") != 0 && strncmp(name, "ntkr", 4) != 0;
}

struct tally drivers_on_stacks(const struct trace *trace, const struct tally *stacks) {
    const uint32_t not_a_driver = UINT32_MAX;
    struct tally drivers = {.arena = stacks->arena};
    // By module: 1 more than the last row that counted it, or 0 if it has not come up.
    uint32_t *counted = ARENA_NEW(stacks->arena, uint32_t, trace->modules.count);
    uint32_t frames[STACK_MAX_DEPTH];
    for (uint32_t row = 0; counted && row < stacks->rows.count; row++) {
        const struct tally_row *stack = &stacks->rows.items[row];
        size_t depth = trace_stack_frames(trace, stack->id, frames);
        for (size_t i = 0; i < depth; i++) {
            uint32_t module = trace->frames.items[frames[i]].module;
            if (!counted[module] && !module_is_driver(trace, module)) {
                counted[module] = not_a_driver;
            }
            if (counted[module] <= row) {
                counted[module] = row + 1;
                struct tally_row *driver = tally_row(&drivers, module, 0);
                driver->name = trace_text(trace, trace->modules.items[module].name);
                driver->ns = add_saturating(driver->ns, stack->ns);
                driver->count += stack->count;
            }
        }
    }
    tally_sort(&drivers, TALLY_BY_TIME);
    return drivers;
}

uint32_t innermost_driver(const struct trace *trace, uint32_t stack) {
    uint32_t frames[STACK_MAX_DEPTH];
    size_t depth = trace_stack_frames(trace, stack, frames);
    for (size_t i = 0; i < depth; i++) {
        if (module_is_driver(trace, trace->frames.items[frames[i]].module)) {
            return trace->frames.items[frames[i]].module;
        }
    }
    return 0;
}

void rank_process_tally(const struct trace *trace, struct tally *processes, enum tally_order order) {
    for (size_t i = 0; i < processes->rows.count; i++) {
        processes->rows.items[i].name = trace_text(trace, trace->processes.items[processes->rows.items[i].id].name);
    }
    tally_sort(processes, order);
}
