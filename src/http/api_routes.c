// POST /api/TOOL: a tool's arguments in, its answer out, with no protocol around them.
#include "base/json_reader.h"
#include "base/text_encoding.h"
#include "http/access.h"
#include "http/job.h"
#include "http/routes.h"
#include "mcp/progress_meter.h"
#include "mcp/tool_runner.h"

enum { FORM_MAX_FIELDS = 128 };

struct api_state {
    const struct tool *tool;
    cJSON *args;
    struct progress_meter meter;
};

static bool begin(struct request *request) {
    const struct tool *tool = tool_find(request->parameters[0], &request->err);
    if (!tool) {
        request->err.code = ERROR_CODE_NOT_FOUND;
        return false;
    }
    request->tool_name = tool->name;
    struct api_state *state = request->state = ARENA_NEW(&request->arena, struct api_state, 1);
    if (!state) {
        return fail_out_of_memory(&request->err);
    }
    state->tool = tool;
    // An argument in the URL would otherwise be dropped, and the answer be for a wider scope than was meant.
    if (!request_check_query(request, "")) {
        error_suggest(&request->err, "Send the arguments as a JSON object in the body.");
        return false;
    }
    return access_require(request, tool_role(tool), tool->name);
}

static void release(struct request *request) {
    if (request->state) {
        cJSON_Delete(((struct api_state *)request->state)->args);
    }
}

const struct body_handler api_body = {begin, NULL, release};

static void report(void *context, const char *phase, uint64_t done, uint64_t total) {
    struct request *request = context;
    struct progress_meter *meter = &((struct api_state *)request->state)->meter;
    if (!progress_meter_step(meter, phase, done, total)) {
        return;
    }
    struct arena arena = {0};
    struct json_writer out = {.text.arena = &arena};
    json_begin_object(&out, NULL);
    progress_meter_write(meter, &out);
    json_string(&out, "phase", phase);
    json_uint(&out, "phaseDone", done);
    json_uint(&out, "phaseTotal", total);
    json_end_object(&out);
    if (!arena.failed) {
        job_send_event(request, "progress", text_chars(&out.text));
    }
    arena_deinit(&arena);
}

static bool is_cancelled(void *request) {
    return job_is_cancelled(request);
}

static const char *work(struct request *request) {
    const struct api_state *state = request->state;
    struct progress progress = {report, is_cancelled, request};
    struct tool_request call = {state->tool, state->args, &request->caller, &progress, request->start_ns};
    struct tool_answer answer;
    return tool_run_apart(request->services, &call, &request->arena, &answer, &request->err) ? answer.json : NULL;
}

static bool add_form_field(struct request *request, cJSON *args, char *field) {
    for (char *plus = strchr(field, '+'); plus; plus = strchr(plus, '+')) {
        *plus = ' ';
    }
    size_t name_size = strcspn(field, "=");
    const char *encoded = field + name_size + (field[name_size] != '\0');
    const char *name = text_from_percent(&request->arena, field, name_size);
    const char *value = text_from_percent(&request->arena, encoded, strlen(encoded));
    if (!name || !value || !field[name_size] || cJSON_GetArraySize(args) == FORM_MAX_FIELDS) {
        return FAIL(&request->err, ERROR_CODE_INVALID_ARGUMENT, "Send a JSON object, such as {\"path\": \"app.etl\"}.",
                    "The body is neither JSON nor a short form of name=value pairs in UTF-8.");
    }
    if (json_member(args, name)) {
        return FAIL(&request->err, ERROR_CODE_INVALID_ARGUMENT, "For a list, send the arguments as JSON.",
                    "The form gives %.80s twice.", name);
    }
    return cJSON_AddStringToObject(args, name, value) || fail_out_of_memory(&request->err);
}

// As from `curl -d path=app.etl`, or Invoke-RestMethod with a hashtable. Both call JSON a form too.
static bool is_form(struct request *request) {
    const char *body = text_chars(&request->body);
    size_t name_size = strspn(body, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    return name_size && body[name_size] == '=' && strlen(body) == request->body.size &&
           request_has_content_type(request, "application/x-www-form-urlencoded");
}

static bool read_form(struct request *request, struct api_state *state) {
    state->args = cJSON_CreateObject();
    bool ok = state->args || fail_out_of_memory(&request->err);
    for (char *field = request->body.chars; ok && *field;) {
        char *end = field + strcspn(field, "&\r\n");
        char *next = end + strspn(end, "&\r\n");
        *end = '\0';
        ok = add_form_field(request, state->args, field);
        field = next;
    }
    return ok;
}

static bool read_json(struct request *request, struct api_state *state) {
    const char *body = text_chars(&request->body);
    if (strspn(body, " \t\r\n") == request->body.size) {
        return true;
    }
    state->args = json_read((struct bytes){(const uint8_t *)body, request->body.size}, &request->err);
    return state->args && (cJSON_IsObject(state->args) || FAIL(&request->err, ERROR_CODE_INVALID_ARGUMENT,
                                                               "Send an object, such as {\"path\": \"app.etl\"}.",
                                                               "The arguments are JSON, but not an object."));
}

bool answer_api(struct request *request) {
    if (!(is_form(request) ? read_form : read_json)(request, request->state)) {
        return false;
    }
    return request_accepts(request, "text/event-stream") ? job_reply_stream(request, work, false, "result", true)
                                                         : job_reply_json(request, work);
}
