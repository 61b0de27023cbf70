#include "tools/dispatch.h"

#include "base/platform/system.h"
#include "store/audit.h"
#include "tools/arg_values.h"
#include "tools/call_state.h"
#include "tools/spelling.h"
#include "tools/time_limit.h"

enum { MAX_CALL_DEPTH = 3 };

bool tool_read_wait_ms(struct arena *arena, const cJSON *args, int64_t *wait_ms) {
    static const struct arg declared = {"waitMs", ARG_INT};
    const cJSON *given = args ? args->child : NULL;
    while (given && !spelling_equal(given->string, declared.name)) {
        given = given->next;
    }
    double ms = DEFAULT_WAIT_MS;
    bool is_valid =
        !given || cJSON_IsNull(given) || (typed_number(arena, &declared, given, &ms) && ms >= 0 && ms <= INT32_MAX);
    *wait_ms = is_valid ? (int64_t)ms : DEFAULT_WAIT_MS;
    return is_valid;
}

void tool_write_loading(struct json_writer *out, const char *phase, uint64_t done, uint64_t total,
                        const char *next_step) {
    json_string(out, "status", "loading");
    json_begin_object(out, "progress");
    json_string(out, "phase", phase);
    json_uint(out, "done", done);
    json_uint(out, "total", total);
    json_real(out, "pct", pct_of(done, total));
    json_end_object(out);
    json_string(out, "nextStep", next_step);
}

static void release_trace(void *loaded) {
    loaded_trace_release(loaded);
}

static bool load_traces(struct call *call, bool *is_loading) {
    for (const struct arg *arg = call->state->declared.items; arg->name; arg++) {
        const char *name = arg->type == ARG_TRACE ? arg_string(call, arg->name) : NULL;
        if (!name) {
            continue;
        }
        struct load_wait wait = {.progress = call->progress,
                                 .deadline_ns = call->state->is_patient ? call->deadline_ns : 0};
        struct loaded_trace *loaded = store_load_trace(call->services->store, call->caller, name, &wait, call->err);
        if (!loaded && call->err->code == ERROR_CODE_TIMED_OUT && wait.deadline_ns) {
            *call->err = (struct error){0};
            *is_loading = true;
            tool_write_loading(call->out, wait.phase ? wait.phase : "starting", wait.done, wait.total,
                               "The trace is still loading. Make the same call again to join the load.");
            return true;
        }
        if (!loaded || !call_defer(call, release_trace, loaded)) {
            return false;
        }
        if (!ARRAY_PUSH(call->arena, &call->state->traces, (struct held_trace){arg->name, loaded})) {
            return fail_out_of_memory(call->err);
        }
        for (size_t i = 0; i < loaded->warning_count; i++) {
            call_warn(call, "archive", "%s", loaded->warnings[i]);
        }
    }
    call->loaded = arg_loaded_trace(call, "path");
    call->trace = call->loaded ? call->loaded->trace : NULL;
    return true;
}

// The warnings go first, where a client that cuts a long answer keeps them.
static bool compose(struct call *call, struct arena *arena, struct tool_answer *answer) {
    struct json_writer out = {.text.arena = arena};
    json_begin_object(&out, NULL);
    if (!answer->is_loading && !call->tool->writes_own_warnings) {
        write_warnings(call, &out);
    }
    if (call->out->text.size > 1) {
        json_raw(&out, NULL, call->out->text.chars + 1);
    }
    if (call->exit_code) {
        json_int(&out, "exitCode", call->exit_code);
    }
    json_optional_string(&out, "viewUrl", answer->is_loading ? NULL : call_view_url(call));
    json_end_object(&out);
    answer->json = text_chars(&out.text);
    answer->text = call->text ? arena_string(arena, call->text) : answer->json;
    answer->exit_code = call->exit_code;
    answer->start_ns = call->scope.start_ns;
    answer->end_ns = call->scope.end_ns;
    return (!arena->failed && !call->arena->failed) || fail_out_of_memory(call->err);
}

static bool answer_call(struct call *call, const cJSON *args, int64_t received_ns, bool *is_loading) {
    if (!caller_require(call->caller, tool_role(call->tool), call->tool->name, call->err) ||
        !call_validate(call, args)) {
        return false;
    }
    if (!call->deadline_ns && (call->state->is_patient || arg_has(call, "waitMs"))) {
        int64_t wait_ms = arg_has(call, "waitMs") ? arg_int(call, "waitMs") : DEFAULT_WAIT_MS;
        call->deadline_ns = received_ns + wait_ms * 1000000;
    }
    json_begin_object(call->out, NULL);
    if (!call_continues(call) || !load_traces(call, is_loading)) {
        return false;
    }
    return *is_loading || ((!call->trace || call_resolve_scope(call)) && call->tool->handler(call));
}

// `outer` is the call that makes this one, or NULL.
static bool run(const struct tool_services *services, const struct tool_request *request, const struct call *outer,
                struct arena *arena, struct tool_answer *answer, struct error *err) {
    struct arena work = {0};
    struct json_writer out = {.text.arena = &work};
    struct call_state state = {.is_patient = request->is_patient, .depth = outer ? outer->state->depth + 1 : 0};
    struct call call = {
        .tool = request->tool,
        .services = services,
        .caller = request->caller,
        .progress = request->progress,
        .deadline_ns = outer ? outer->deadline_ns : 0,
        .arena = &work,
        .err = err,
        .scope = SCOPE_ALL,
        .out = &out,
        .state = &state,
    };
    *answer = (struct tool_answer){0};
    int64_t received_ns = request->received_ns ? request->received_ns : system_monotonic_ns();
    bool ok = answer_call(&call, request->args, received_ns, &answer->is_loading) && compose(&call, arena, answer);
    if (!ok && work.failed) {
        *err = (struct error){0}; // any other complaint may be about text that could not be stored
        error_set_out_of_memory(err);
    } else if (!ok && !err->code) {
        (void)FAIL(err, ERROR_CODE_INTERNAL, "Report this as a fault in etwlens.", "%s failed without a reason.",
                   request->tool->name);
    }
    if (!outer) {
        audit_record(services->store, request->caller, "call", "tool", request->tool->name, "trace",
                     call.loaded ? call.loaded->reference : NULL, "error", ok ? NULL : error_code_name(err->code),
                     NULL);
    }
    while (state.deferred.count) {
        struct deferred last = state.deferred.items[--state.deferred.count];
        last.release(last.object);
    }
    arena_deinit(&work);
    return ok;
}

bool tool_run(const struct tool_services *services, const struct tool_request *request, struct arena *arena,
              struct tool_answer *answer, struct error *err) {
    struct time_limit limit;
    struct tool_request limited = *request;
    limited.progress = time_limit_begin(&limit, services->call_seconds, request->progress);
    bool ok = run(services, &limited, NULL, arena, answer, err);
    if (!ok) {
        time_limit_explain(&limit, err);
    }
    return ok;
}

bool call_continues(struct call *call) {
    if (call->arena->failed) {
        return fail_out_of_memory(call->err);
    }
    return !progress_is_cancelled(call->progress) ||
           FAIL(call->err, ERROR_CODE_CANCELLED, "Call again to start it anew.", "The call was cancelled.");
}

static bool lacks_trace(const struct tool *tool, const cJSON *args) {
    return (tool->arg_groups & ARGS_TRACE) && (!args || cJSON_IsObject(args)) && !cJSON_HasObjectItem(args, "path") &&
           !cJSON_HasObjectItem(args, "traceId") && !cJSON_HasObjectItem(args, "tracePath");
}

bool call_tool(struct call *call, const char *tool, const cJSON *args, struct tool_answer *answer, struct error *err) {
    struct tool_request request = {.tool = tool_find(tool, err),
                                   .args = args,
                                   .caller = call->caller,
                                   .progress = call->progress,
                                   .is_patient = call->state->is_patient};
    if (!request.tool) {
        return false;
    }
    if (call->state->depth >= MAX_CALL_DEPTH) {
        return FAIL(err, ERROR_CODE_TOO_LARGE, "Call the inner tool directly.", "Calls may nest only %d deep.",
                    MAX_CALL_DEPTH);
    }
    cJSON path = {.type = cJSON_String, .string = "path", .next = args ? args->child : NULL};
    cJSON with_path = {.type = cJSON_Object, .child = &path};
    if (call->loaded && lacks_trace(request.tool, args)) {
        path.valuestring = (char *)call->loaded->reference;
        request.args = &with_path;
    }
    return run(call->services, &request, call, call->arena, answer, err);
}
