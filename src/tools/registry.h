// Every tool and stack source. Each area lists its own in a file of tools/groups/.
#pragma once

#include "tools/stack_source.h"

struct tool_area {
    const struct tool_group *groups;
    const struct stack_source *const *sources;
};

// `const struct tool_area io_area = {.groups = GROUPS({"File and disk", file_tools}), .sources =
// SOURCES(&net_stacks)};`
#define GROUPS(...) ((const struct tool_group[]){__VA_ARGS__, {0}})
#define SOURCES(...) ((const struct stack_source *const[]){__VA_ARGS__, NULL})

extern const struct tool_area core_area, scheduler_area, io_area, clr_area, events_area, insight_area, symbols_area,
    store_area;

// The title of the group that holds the tool.
const char *tool_group_title(const struct tool *tool);

size_t stack_source_count(void);
const struct stack_source *stack_source_at(size_t index);

// NULL if there is none.
const struct stack_source *stack_source_find(const char *name);
