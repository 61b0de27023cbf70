// /openapi.json, from the table of routes and the table of tools.
#include "base/utf8.h"
#include "http/routes.h"

#define TOOL_PATTERN "/api/{tool}"

static const char components[] =
    "{\"securitySchemes\":{\"token\":{\"type\":\"http\",\"scheme\":\"bearer\"}},"
    "\"responses\":{\"Error\":{\"description\":\"What went wrong, and the next step\",\"content\":{"
    "\"application/json\":{\"schema\":{\"type\":\"object\",\"required\":[\"error\"],\"properties\":{\"error\":{"
    "\"type\":\"object\",\"required\":[\"code\",\"message\"],"
    "\"properties\":{\"code\":{\"type\":\"string\"},\"message\":{\"type\":\"string\"}}}}}}}}}}";

static void write_access(struct json_writer *out, enum role role) {
    json_raw(out, "security", role == ROLE_NONE ? "[]" : "[{\"token\":[]}]");
    json_string(out, "x-role", role == ROLE_NONE ? "none" : role_name(role));
}

static void write_media(struct json_writer *out, const char *type) {
    if (strcmp(type, "multipart/form-data") == 0) {
        json_raw(out, type,
                 "{\"schema\":{\"type\":\"object\",\"required\":[\"file\"],\"properties\":{\"file\":{"
                 "\"type\":\"string\",\"contentMediaType\":\"application/octet-stream\"}}}}");
    } else {
        json_raw(out, type, strcmp(type, "application/json") == 0 ? "{\"schema\":{\"type\":\"object\"}}" : "{}");
    }
}

static void write_responses(struct json_writer *out, int status, const char *type, bool can_stream) {
    json_begin_object(out, "responses");
    json_begin_object(out, arena_format(out->text.arena, "%d", status));
    json_string(out, "description", "Success");
    if (type) {
        json_begin_object(out, "content");
        write_media(out, type);
        if (can_stream) {
            write_media(out, "text/event-stream");
        }
        json_end_object(out);
    }
    json_end_object(out);
    json_raw(out, "default", "{\"$ref\":\"#/components/responses/Error\"}");
    json_end_object(out);
}

static void write_parameter(struct json_writer *out, const char *name, size_t size, bool is_in_path) {
    json_begin_object(out, NULL);
    json_string_sized(out, "name", name, size);
    json_string(out, "in", is_in_path ? "path" : "query");
    json_bool(out, "required", is_in_path);
    json_raw(out, "schema", "{\"type\":\"string\"}");
    json_end_object(out);
}

static void write_operation(struct json_writer *out, const struct route *route) {
    char *method = arena_copy(out->text.arena, route->method, strlen(route->method));
    if (!method) {
        return;
    }
    utf8_to_lower(method);
    json_begin_object(out, method);
    json_string(out, "summary", route->summary);
    write_access(out, route->role);
    json_begin_array(out, "parameters");
    for (const char *at = strchr(route->pattern, '{'); at; at = strchr(at + 1, '{')) {
        write_parameter(out, at + 1, strcspn(at + 1, ".}"), true);
    }
    for (const char *at = route->query ? route->query : ""; *(at += strspn(at, " ")); at += strcspn(at, " ")) {
        write_parameter(out, at, strcspn(at, " "), false);
    }
    json_end_array(out);
    if (route->request_type) {
        json_begin_object(out, "requestBody");
        json_begin_object(out, "content");
        write_media(out, route->request_type);
        json_end_object(out);
        json_end_object(out);
    }
    const char *type = route->reply_type ? route->reply_type : "application/json";
    write_responses(out, route->success ? route->success : 200, *type && route->success != 204 ? type : NULL,
                    route->body == &mcp_body);
    json_end_object(out);
}

static bool is_first_with_its_pattern(size_t index) {
    size_t first = 0;
    while (strcmp(route_at(first)->pattern, route_at(index)->pattern) != 0) {
        first++;
    }
    return first == index;
}

static void write_path(struct json_writer *out, const char *pattern) {
    const char *dots = strstr(pattern, "...}");
    json_begin_object(out, dots ? arena_format(out->text.arena, "%.*s}", (int)(dots - pattern), pattern) : pattern);
    for (size_t i = 0; i < route_count(); i++) {
        if (strcmp(route_at(i)->pattern, pattern) == 0) {
            write_operation(out, route_at(i));
        }
    }
    json_end_object(out);
}

static void write_tool_path(struct json_writer *out, const struct tool *tool) {
    json_begin_object(out, arena_format(out->text.arena, "/api/%s", tool->name));
    json_begin_object(out, "post");
    json_string(out, "operationId", tool->name);
    json_optional_string(out, "summary", tool->title);
    json_string(out, "description", tool->description);
    json_raw(out, "tags", "[\"tools\"]");
    write_access(out, tool_role(tool));
    json_bool(out, "x-read-only", tool_only_reads(tool));
    json_begin_object(out, "requestBody");
    json_begin_object(out, "content");
    json_begin_object(out, "application/json");
    tool_write_input_schema(out, "schema", tool, SCHEMA_FULL);
    if (tool->example) {
        json_raw(out, "example", tool->example);
    }
    json_end_object(out);
    json_end_object(out);
    json_end_object(out);
    write_responses(out, 200, "application/json", true);
    json_end_object(out);
    json_end_object(out);
}

bool answer_openapi(struct request *request) {
    struct json_writer out = {.text.arena = &request->arena};
    json_begin_object(&out, NULL);
    json_string(&out, "openapi", "3.1.0");
    json_raw(&out, "info",
             "{\"title\":\"etwlens\",\"version\":\"" ETWLENS_VERSION "\","
             "\"description\":\"Answers questions about Windows ETW traces.\","
             "\"license\":{\"name\":\"Apache-2.0\",\"identifier\":\"Apache-2.0\"}}");
    json_begin_array(&out, "servers");
    json_begin_object(&out, NULL);
    json_string(&out, "url", request->caller.base_url);
    json_end_object(&out);
    json_end_array(&out);
    json_begin_object(&out, "paths");
    for (size_t i = 0; i < route_count(); i++) {
        if (is_first_with_its_pattern(i) && strcmp(route_at(i)->pattern, TOOL_PATTERN) != 0) {
            write_path(&out, route_at(i)->pattern);
        }
    }
    for (size_t i = 0; i < tool_count(); i++) {
        write_tool_path(&out, tool_at(i));
    }
    json_end_object(&out);
    json_raw(&out, "components", components);
    json_end_object(&out);
    return reply_json(request, 200, text_chars(&out.text));
}
