// The .NET runtime.
#include "tools/clr/clr_tools.h"
#include "tools/registry.h"

const struct tool_area clr_area = {
    .groups = GROUPS({".NET", gc_tools}, {".NET", runtime_work_tools}, {".NET", clr_stack_tools}),
    .sources = SOURCES(&clr_alloc_stacks, &clr_exception_stacks, &clr_contention_stacks),
};
