// Input schemas in the plain form that every client takes: one type a property, and no $ref, oneOf or format.
#include <stdlib.h>

#include "tools/dispatch.h"
#include "tools/tool_args.h"

static void write_object_schema(struct json_writer *out, const struct arg *fields, enum schema_detail detail);

static void write_type(struct json_writer *out, const struct arg *arg, enum schema_detail detail) {
    static const char *const names[] = {
        [ARG_STRING] = "string", [ARG_INT] = "integer",   [ARG_REAL] = "number",  [ARG_BOOL] = "boolean",
        [ARG_CHOICE] = "string", [ARG_OBJECT] = "object", [ARG_TRACE] = "string", [ARG_SOURCE] = "string",
    };
    if (arg->fields) {
        write_object_schema(out, arg->fields, detail);
        return;
    }
    json_string(out, "type", names[arg->type]);
    if (arg->type == ARG_CHOICE || arg->type == ARG_SOURCE) {
        json_begin_array(out, "enum");
        for (size_t i = 0; arg_choice_at(arg, i); i++) {
            json_string(out, NULL, arg_choice_at(arg, i));
        }
        json_end_array(out);
    }
    if (detail == SCHEMA_FULL && (arg->type == ARG_INT || arg->type == ARG_REAL)) {
        json_real(out, "minimum", arg->min);
        json_real(out, "maximum", arg_max(arg));
    }
}

// Some clients drop `minimum`, `maximum` and `default`, so the words carry them.
static const char *describe(struct arena *arena, const struct arg *arg) {
    struct text text = {.arena = arena};
    text_add(&text, arg->description);
    if (arg->max != 0 && arg->max < INT32_MAX) {
        text_format(&text, ", %.16g-%.16g", arg->min, arg->max);
    }
    bool is_plain = arg->fallback && (strcmp(arg->fallback, "false") == 0 ||
                                      (arg->choices && strcmp(arg->fallback, arg->choices[0]) == 0));
    if (arg->fallback && !is_plain) {
        text_format(&text, ", default %s", arg->fallback);
    }
    return text_chars(&text);
}

static void write_property(struct json_writer *out, const struct arg *arg, enum schema_detail detail) {
    json_begin_object(out, arg->name);
    if (arg->is_list) {
        json_string(out, "type", "array");
        json_begin_object(out, "items");
        write_type(out, arg, detail);
        json_end_object(out);
    } else {
        write_type(out, arg, detail);
    }
    json_string(out, "description", describe(out->text.arena, arg));
    if (arg->fallback && !arg->is_list && detail != SCHEMA_CORE) {
        if (arg->type == ARG_INT || arg->type == ARG_REAL) {
            json_real(out, "default", strtod(arg->fallback, NULL));
        } else if (arg->type == ARG_BOOL) {
            json_bool(out, "default", strcmp(arg->fallback, "true") == 0);
        } else {
            json_string(out, "default", arg->fallback);
        }
    }
    json_end_object(out);
}

static void write_object_schema(struct json_writer *out, const struct arg *fields, enum schema_detail detail) {
    bool has_required = false;
    json_string(out, "type", "object");
    json_begin_object(out, "properties");
    for (const struct arg *arg = fields; arg->name; arg++) {
        has_required |= arg->is_required;
        if (detail == SCHEMA_FULL || !(arg->is_unlisted || (arg->is_rare && detail == SCHEMA_CORE))) {
            write_property(out, arg, detail);
        }
    }
    json_end_object(out);
    if (!has_required) {
        return;
    }
    json_begin_array(out, "required");
    for (const struct arg *arg = fields; arg->name; arg++) {
        if (arg->is_required) {
            json_string(out, NULL, arg->name);
        }
    }
    json_end_array(out);
}

// The core list spells out the sources and the patterns once.
static void refer_to_top_stacks(struct tool_args *args) {
    for (struct arg *arg = args->items; arg->name; arg++) {
        if (arg->type == ARG_SOURCE || (arg->is_list && arg_named(shared_args(ARGS_STACKS), arg->name))) {
            arg->type = ARG_STRING;
            arg->description = "See top_stacks";
        }
    }
}

void tool_write_input_schema(struct json_writer *out, const char *key, const struct tool *tool,
                             enum schema_detail detail) {
    struct tool_args args;
    tool_args_init(&args, tool);
    tool_args_add_any_source(&args);
    if (detail == SCHEMA_CORE && !(tool->arg_groups & ARGS_RANKING)) {
        refer_to_top_stacks(&args);
    }
    json_begin_object(out, key);
    write_object_schema(out, args.items, detail);
    json_end_object(out);
}

void tool_write_listing(struct json_writer *out, const struct tool *tool, enum schema_detail detail) {
    json_begin_object(out, NULL);
    json_string(out, "name", tool->name);
    json_string(out, "title", tool->title);
    json_string(out, "description", tool->description);
    tool_write_input_schema(out, "inputSchema", tool, detail);
    json_begin_object(out, "annotations");
    json_bool(out, "readOnlyHint", tool_only_reads(tool));
    json_bool(out, "destructiveHint", tool->effects & EFFECT_DESTROYS);
    json_bool(out, "idempotentHint", !(tool->effects & EFFECT_NOT_IDEMPOTENT));
    json_bool(out, "openWorldHint", tool->effects & EFFECT_OPEN_WORLD);
    json_end_object(out);
    json_end_object(out);
}
