#include "tools/registry.h"

#include "tools/dispatch.h"
#include "tools/spelling.h"

static const struct tool_area *const areas[] = {&core_area, &insight_area, &scheduler_area, &io_area,
                                                &clr_area,  &events_area,  &symbols_area,   &store_area};

struct tool_place {
    const struct tool *tool; // NULL past the last
    const struct tool_group *group;
    size_t index;
};

// Stops at `wanted`, or at the tool with that index.
static struct tool_place walk_tools(size_t index, const struct tool *wanted) {
    size_t at = 0;
    for (size_t area = 0; area < COUNT_OF(areas); area++) {
        for (const struct tool_group *group = areas[area]->groups; group && group->tools; group++) {
            for (const struct tool *tool = group->tools; tool->name; tool++, at++) {
                if (at == index || tool == wanted) {
                    return (struct tool_place){tool, group, at};
                }
            }
        }
    }
    return (struct tool_place){.index = at};
}

size_t tool_count(void) {
    return walk_tools(SIZE_MAX, NULL).index;
}

const struct tool *tool_at(size_t index) {
    return walk_tools(index, NULL).tool;
}

const char *tool_group_title(const struct tool *tool) {
    struct tool_place place = walk_tools(SIZE_MAX, tool);
    return place.group ? place.group->title : "";
}

const struct tool *tool_find(const char *name, struct error *err) {
    struct nearest nearest = {.typed = name};
    for (size_t i = 0, count = tool_count(); i < count; i++) {
        const struct tool *tool = tool_at(i);
        if (spelling_equal(name, tool->name)) {
            return tool;
        }
        nearest_offer(&nearest, tool->name);
    }
    if (err) {
        struct arena arena = {0};
        error_set(err, ERROR_CODE_NOT_FOUND, "There is no tool named \"%.100s\".", name);
        error_suggest(err, "The nearest are %s.", nearest_text(&arena, &nearest));
        arena_deinit(&arena);
    }
    return NULL;
}

const struct stack_source *stack_source_at(size_t index) {
    for (size_t area = 0; area < COUNT_OF(areas); area++) {
        for (const struct stack_source *const *source = areas[area]->sources; source && *source; source++) {
            if (index-- == 0) {
                return *source;
            }
        }
    }
    return NULL;
}

size_t stack_source_count(void) {
    size_t count = 0;
    while (stack_source_at(count)) {
        count++;
    }
    return count;
}

const struct stack_source *stack_source_find(const char *name) {
    for (size_t i = 0; stack_source_at(i); i++) {
        if (spelling_equal(name, stack_source_at(i)->source->name)) {
            return stack_source_at(i);
        }
    }
    return NULL;
}
