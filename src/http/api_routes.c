// POST /api/TOOL: a tool's arguments in, its answer out, with no protocol around them.
#include "base/json_reader.h"
#include "http/access.h"
#include "http/job.h"
#include "http/routes.h"
#include "mcp/progress_meter.h"
#include "mcp/tool_runner.h"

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
    struct tool_request call = {state->tool, state->args, &request->caller, &progress};
    struct tool_answer answer;
    return tool_run_apart(request->services, &call, &request->arena, &answer, &request->err) ? answer.json : NULL;
}

bool answer_api(struct request *request) {
    struct api_state *state = request->state;
    const char *body = text_chars(&request->body);
    if (strspn(body, " \t\r\n") < request->body.size) {
        state->args = json_read((struct bytes){(const uint8_t *)body, request->body.size}, &request->err);
        if (!state->args) {
            return false;
        }
        if (!cJSON_IsObject(state->args)) {
            return FAIL(&request->err, ERROR_CODE_INVALID_ARGUMENT, "Send an object, such as {\"path\": \"app.etl\"}.",
                        "The arguments are JSON, but not an object.");
        }
    }
    return request_accepts(request, "text/event-stream") ? job_reply_stream(request, work, false, "result", true)
                                                         : job_reply_json(request, work);
}
