// The tool table as a whole: its limits, its schemas and its examples.
#include "tools/engine/scenario.h"
#include "tools/tool_args.h"

static const char *listing(bool core_only) {
    struct json_writer out = {.text.arena = test_arena()};
    json_begin_array(&out, NULL);
    for (size_t i = 0; i < tool_count(); i++) {
        if (!core_only || tool_at(i)->is_core) {
            tool_write_listing(&out, tool_at(i), core_only ? SCHEMA_CORE : SCHEMA_BRIEF);
        }
    }
    json_end_array(&out);
    return text_chars(&out.text);
}

Test(tool_table, the_lists_fit_what_clients_take) {
    enum { ENVELOPE = 200 }; // JSON-RPC's
    const char *all = listing(false), *core = listing(true);
    cr_expect_leq(cJSON_GetArraySize(strict_json(all)), 80);
    cr_expect_leq(cJSON_GetArraySize(strict_json(core)), 30);
    cr_expect_lt(strlen(all) + ENVELOPE, 120000, "the full list has %zu bytes", strlen(all));
    cr_expect_lt(strlen(core) + ENVELOPE, 30000, "the core list has %zu bytes", strlen(core));
}

static void check_schema(const char *tool, const cJSON *schema) {
    static const char *const refused[] = {"oneOf", "anyOf", "allOf", "$ref"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        cr_assert_null(json_at(schema, refused[i]), "%s", tool);
    }
    if (strcmp(string_at(schema, "type"), "array") == 0) {
        check_schema(tool, json_at(schema, "items"));
    }
    const cJSON *properties = json_at(schema, "properties");
    for (const cJSON *property = properties ? properties->child : NULL; property; property = property->next) {
        check_schema(tool, property);
    }
}

Test(tool_table, every_row_is_whole_and_every_schema_plain) {
    const cJSON *tools = strict_json(listing(false));
    for (size_t i = 0; i < tool_count(); i++) {
        const struct tool *tool = tool_at(i);
        cr_expect(tool->title && tool->example && strlen(tool->description) <= 400, "%s", tool->name);
        cr_expect_eq(tool_find(tool->name, NULL), tool, "%s is there twice", tool->name);
        bool reads_events = tool->source || tool->arg_groups & (ARGS_SCOPE | ARGS_SOURCE);
        cr_expect(!reads_events || (tool->checked && (tool->needs || tool->source)),
                  "%s must say what it needs and how it was checked", tool->name);
        const cJSON *schema = json_at(row_named(tools, "name", tool->name), "inputSchema");
        cr_expect_str_eq(string_at(schema, "type"), "object");
        check_schema(tool->name, schema);
    }
}

// A tool that is not about one trace's events may name things, such as a handoff, that this server lacks.
Test(tool_table, every_example_runs) {
    const char *path = real_trace("net452-x64");
    strcpy(test_caller.base_url, "https://box");
    for (size_t i = 0; i < tool_count(); i++) {
        const struct tool *tool = tool_at(i);
        cJSON *example = (cJSON *)strict_json(tool->example);
        struct tool_args args;
        tool_args_init(&args, tool);
        for (const struct arg *arg = args.items; arg->name; arg++) {
            if (arg->type == ARG_TRACE && json_at(example, arg->name)) {
                cJSON_ReplaceItemInObject(example, arg->name, cJSON_CreateString(path));
            }
        }
        struct error err = {0};
        const char *json = try_tool(NO_TRACE, tool->name, json_text(example), &err);
        cr_expect(json ? strict_json(json) != NULL
                       : !(tool->arg_groups & ARGS_TRACE) && err.code == ERROR_CODE_NOT_FOUND,
                  "%s: %s", tool->name, error_message(&err).chars);
    }
}
