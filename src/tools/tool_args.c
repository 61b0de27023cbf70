#include "tools/tool_args.h"

#include <stdio.h>
#include <string.h>

#include "tools/registry.h"

static const struct arg trace_args[] = {
    {"path", ARG_TRACE, "Trace id or file", .aliases = "traceId tracePath", .is_required = true},
    {"waitMs", ARG_INT, "Longest wait for a load or for symbols; 45000 over MCP", .max = 86400000, .is_unlisted = true},
    {0},
};

static const struct arg process_args[] = {
    {"pid", ARG_INT, "Process id", .max = UINT32_MAX},
    {"processName", ARG_STRING, "Whole name"},
    {"commandLineContains", ARG_STRING, "Any case", .is_rare = true},
    {"processStartUs", ARG_INT, "For a reused pid", .is_rare = true},
    {0},
};

static const struct arg thread_args[] = {
    {"tid", ARG_INT, "Thread id", .max = UINT32_MAX},
    {"threadStartUs", ARG_INT, "For a reused tid: the lifetime that starts then", .is_unlisted = true},
    {"threadGeneration", ARG_INT, "For a reused tid: which lifetime, from 1", .min = 1, .max = UINT32_MAX,
     .is_unlisted = true},
    {0},
};

static const struct arg window_args[] = {
    {"startUs", ARG_INT, "From trace start"},
    {"endUs", ARG_INT, "Exclusive"},
    {"startTime", ARG_STRING, "ISO 8601", .is_rare = true},
    {"endTime", ARG_STRING, "ISO 8601", .is_rare = true},
    {0},
};

static const struct arg paging_args[] = {
    {"top", ARG_INT, "Rows", .min = 1, .max = 1000},
    {"offset", ARG_INT, "Rows to skip"},
    {"compactStacks", ARG_BOOL, "Caps top at 25", .is_unlisted = true},
    {"summaryOnly", ARG_BOOL, "Caps top at 25", .is_unlisted = true},
    {0},
};

static const struct arg symbol_args[] = {
    {"resolveSymbols", ARG_BOOL, "Look for symbol files", .fallback = "true", .is_unlisted = true},
    {0},
};

static const struct arg stack_args[] = {
    {"function", ARG_STRING, "Focus: module!Name"},
    {"focusFunction", ARG_STRING, "Same", .is_rare = true},
    {"whenBuckets", ARG_INT, "Histogram", .max = 1000},
    {"groupBy", ARG_CHOICE, "Frames", .fallback = "function", .choices = CHOICES("function", "module", "address")},
    {"include", ARG_STRING, "Only stacks with a frame that contains this; * is a wildcard", .is_list = true},
    {"exclude", ARG_STRING, "Drop stacks with such a frame", .is_list = true},
    {"fold", ARG_STRING, "Charge such frames to their caller", .is_list = true},
    {"foldRepeats", ARG_BOOL, "Show a run of equal frames as one", .is_unlisted = true},
    {0},
};

static const struct arg ranking_args[] = {
    {"sortBy", ARG_CHOICE, "Weight", .fallback = "exclusive", .choices = CHOICES("exclusive", "inclusive")},
    {0},
};

static const struct arg source_args[] = {
    {"source", ARG_SOURCE, "Events", .fallback = "cpu"},
    {0},
};

static const struct {
    enum arg_group group;
    const struct arg *args;
} groups[] = {
    {ARGS_TRACE, trace_args},     {ARGS_SOURCE, source_args}, {ARGS_PROCESS, process_args},
    {ARGS_THREAD, thread_args},   {ARGS_WINDOW, window_args}, {ARGS_STACKS, stack_args},
    {ARGS_RANKING, ranking_args}, {ARGS_PAGING, paging_args}, {ARGS_SYMBOLS, symbol_args},
};

const struct arg *shared_args(unsigned group) {
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (groups[i].group == group) {
            return groups[i].args;
        }
    }
    return NULL;
}

const struct arg *arg_named(const struct arg *args, const char *name) {
    for (; args && args->name; args++) {
        if (strcmp(args->name, name) == 0) {
            return args;
        }
    }
    return NULL;
}

const char *arg_choice_at(const struct arg *arg, size_t index) {
    size_t sources = arg->type == ARG_SOURCE ? stack_source_count() : 0;
    if (index < sources) {
        return stack_source_at(index)->source->name;
    }
    return arg->choices ? arg->choices[index - sources] : NULL;
}

// Takes the place of one with the same name.
static struct arg *put(struct tool_args *args, const struct arg *arg) {
    const struct arg *same = arg_named(args->items, arg->name);
    size_t at = same ? (size_t)(same - args->items) : MIN(args->count, TOOL_MAX_ARGS - 1);
    args->count = MAX(args->count, at + 1);
    args->items[at] = *arg;
    return &args->items[at];
}

static void put_all(struct tool_args *args, const struct arg *list) {
    for (; list && list->name; list++) {
        put(args, list);
    }
}

// A tool of one source leaves some arguments for the tools of any source to advertise.
static bool is_unlisted_for(const struct tool *tool, enum arg_group group, const struct arg *arg) {
    if (!tool->source) {
        return false;
    }
    return (group == ARGS_STACKS && arg->is_list) ||
           (tool->source->ignores_process && (group == ARGS_PROCESS || group == ARGS_THREAD));
}

void tool_args_init(struct tool_args *args, const struct tool *tool) {
    *args = (struct tool_args){0};
    (void)snprintf(args->top, sizeof args->top, "%u", tool->top ? tool->top : 50);
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        for (const struct arg *shared = groups[i].args; (tool->arg_groups & groups[i].group) && shared->name;
             shared++) {
            struct arg *arg = put(args, shared);
            arg->is_unlisted |= is_unlisted_for(tool, groups[i].group, shared);
            arg->fallback = shared == &paging_args[0] ? args->top : arg->fallback;
        }
    }
    put_all(args, tool->source ? tool->source->args : NULL);
    put_all(args, tool->args);
}

void tool_args_add_source(struct tool_args *args, const struct stack_source *source) {
    put_all(args, source->args);
}

void tool_args_add_any_source(struct tool_args *args) {
    bool takes_source = false;
    for (size_t i = 0; i < args->count; i++) {
        takes_source |= args->items[i].type == ARG_SOURCE;
    }
    for (size_t i = 0; takes_source && stack_source_at(i); i++) {
        for (const struct arg *own = stack_source_at(i)->args; own && own->name; own++) {
            if (!arg_named(args->items, own->name)) {
                struct arg *arg = put(args, own);
                arg->is_unlisted = !own->is_required;
                arg->is_required = false;
            }
        }
    }
}
