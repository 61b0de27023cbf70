// The tools' manual, in Markdown.
#include "tools/dispatch.h"
#include "tools/registry.h"
#include "tools/tool_args.h"

static const struct {
    enum arg_group group;
    const char *title;
} shared_groups[] = {
    {ARGS_TRACE, "trace"},     {ARGS_SOURCE, "source"}, {ARGS_PROCESS, "process"},
    {ARGS_THREAD, "thread"},   {ARGS_WINDOW, "window"}, {ARGS_STACKS, "stacks"},
    {ARGS_RANKING, "ranking"}, {ARGS_PAGING, "paging"}, {ARGS_SYMBOLS, "symbols"},
};

static const char table_head[] = "| Argument | Type | Default | Meaning |\n|---|---|---|---|\n";

static void add_type(struct text *out, const struct arg *arg) {
    static const char *const names[] = {
        [ARG_STRING] = "text", [ARG_INT] = "integer",   [ARG_REAL] = "number", [ARG_BOOL] = "boolean",
        [ARG_CHOICE] = "",     [ARG_OBJECT] = "object", [ARG_TRACE] = "trace", [ARG_SOURCE] = "[source](#sources)",
    };
    text_format(out, "%s%s", arg->is_list ? "list of " : "", names[arg->type]);
    for (size_t i = 0; arg->choices && arg->choices[i]; i++) {
        text_format(out, "%s`%s`", i || arg->type == ARG_SOURCE ? ", " : "", arg->choices[i]);
    }
    if (arg->max != 0 && arg->max < INT32_MAX) {
        text_format(out, ", %.16g to %.16g", arg->min, arg->max);
    } else if (arg->min > 0) {
        text_format(out, ", from %.16g", arg->min);
    }
}

static void add_cell(struct text *out, const char *text) {
    for (; *text; text++) {
        text_add(out, strchr("|*<", *text) ? "\\" : "");
        text_add_char(out, *text);
    }
}

static void add_rows(struct text *out, const struct arg *args, const char *prefix) {
    for (const struct arg *arg = args; arg && arg->name; arg++) {
        text_format(out, "| `%s%s` | ", prefix, arg->name);
        add_type(out, arg);
        text_format(out, " | %s%s | ", arg->is_required ? "required" : "", arg->fallback ? arg->fallback : "");
        add_cell(out, arg->description);
        text_format(out, "%s%s |\n", arg->aliases ? ". Also spelt " : "", arg->aliases ? arg->aliases : "");
        if (arg->fields) {
            add_rows(out, arg->fields,
                     arena_format(out->arena, "%s%s%s.", prefix, arg->name, arg->is_list ? "[]" : ""));
        }
    }
}

static void add_facts(struct text *out, const struct tool *tool) {
    const char *needs = tool->needs || !tool->source ? tool->needs : tool->source->needs;
    if (needs) {
        text_format(out, "- Needs: %s.\n", needs);
    }
    if (tool->checked != CHECKED_NOT_APPLICABLE) {
        text_format(out, "- Checked on %s.\n",
                    tool->checked == CHECKED_ON_REAL ? "real traces" : "generated traces only");
    }
    if (tool_role(tool) > ROLE_READER) {
        text_format(out, "- Role: %s.\n", role_name(tool->role));
    }
    text_format(out, "- Example: `%s`\n", tool->example);
}

static void add_description(struct text *out, const struct tool *tool) {
    text_format(out, "### %s\n\n%s\n\n", tool->name, tool->description);
    if (tool->details) {
        text_format(out, "%s\n\n", tool->details);
    }
    add_facts(out, tool);
}

void tool_write_help(struct text *out, const struct tool *tool) {
    struct tool_args args;
    tool_args_init(&args, tool);
    tool_args_add_any_source(&args);
    add_description(out, tool);
    text_format(out, "\n%s", table_head);
    add_rows(out, args.items, "");
}

static void add_tool(struct text *out, const struct tool *tool) {
    add_description(out, tool);
    size_t listed = 0;
    for (size_t i = 0; i < COUNT_OF(shared_groups); i++) {
        if (tool->arg_groups & shared_groups[i].group) {
            text_format(out, "%s%s",
                        listed++ ? ", " : "- [Shared arguments](#shared-arguments): ", shared_groups[i].title);
        }
    }
    if (tool->arg_groups & ARGS_PAGING) {
        text_format(out, ". `top` defaults to %u", tool->top ? tool->top : 50);
    }
    text_add(out, listed ? ".\n\n" : "\n");
    if (tool->args || (tool->source && tool->source->args)) {
        text_add(out, table_head);
        add_rows(out, tool->source ? tool->source->args : NULL, "");
        add_rows(out, tool->args, "");
        text_add_char(out, '\n');
    }
}

static void add_names(struct text *out, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (names[i]) {
            text_format(out, ", `%s`", names[i]);
        }
    }
}

static void add_sources(struct text *out) {
    text_add(out, "## Sources\n\nA row suffix such as `Bytes` gives the fields `exclusiveBytes` and `inclusiveBytes`. "
                  "The first is the weight; a second counts events.\n\n"
                  "| `source` | Events | Unit | Row suffixes | Totals | Own arguments |\n|---|---|---|---|---|---|\n");
    for (size_t i = 0; stack_source_at(i); i++) {
        const struct stack_source *source = stack_source_at(i);
        text_format(out, "| `%s` | %s | %s | `%s`", source->source->name, source->noun, source->source->unit,
                    source->weight_suffix);
        add_names(out, &source->count_suffix, 1);
        text_format(out, " | `%s`", source->total_weight);
        add_names(out, &source->total_count, 1);
        add_names(out, source->part_weights, SOURCE_PARTS);
        add_names(out, source->part_counts, SOURCE_PARTS);
        text_add(out, " |");
        for (const struct arg *arg = source->args; arg && arg->name; arg++) {
            text_format(out, "%s `%s`", arg == source->args ? "" : ",", arg->name);
        }
        text_add(out, " |\n");
    }
}

static bool is_in_group(size_t index, const char *title) {
    return strcmp(tool_group_title(tool_at(index)), title) == 0;
}

static bool opens_group(size_t index) {
    size_t first = 0;
    while (!is_in_group(first, tool_group_title(tool_at(index)))) {
        first++;
    }
    return first == index;
}

void tools_write_reference(struct text *out) {
    struct text body = {.arena = out->arena};
    size_t count = tool_count();
    text_add(out,
             "# Tools\n\n`etwlens tools` writes this page from the tool table. [Answers](answers.md) has the rules "
             "that hold for every tool. Those in bold are also offered at `/mcp/core`.\n\n| Group | Tools |\n"
             "|---|---|\n");
    for (size_t first = 0; first < count; first++) {
        const char *title = tool_group_title(tool_at(first));
        if (!opens_group(first)) {
            continue;
        }
        text_format(out, "| %s |", title);
        text_format(&body, "## %s\n\n", title);
        for (size_t i = first; i < count; i++) {
            const struct tool *tool = tool_at(i);
            const char *mark = tool->is_core ? "**" : "";
            if (is_in_group(i, title)) {
                text_format(out, "%s %s[%s](#%s)%s", i == first ? "" : ",", mark, tool->name, tool->name, mark);
                add_tool(&body, tool);
            }
        }
        text_add(out, " |\n");
    }
    text_format(out, "\n%s## Shared arguments\n\n[Answers](answers.md) explains them in full.\n\n", text_chars(&body));
    for (size_t i = 0; i < COUNT_OF(shared_groups); i++) {
        text_format(out, "### %s\n\n%s", shared_groups[i].title, table_head);
        add_rows(out, shared_args(shared_groups[i].group), "");
        text_add_char(out, '\n');
    }
    add_sources(out);
}
