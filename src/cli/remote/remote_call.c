#include "cli/remote/remote_call.h"

#include <string.h>

#include "base/json_reader.h"
#include "cli/remote/event_reader.h"
#include "net/url.h"

struct awaited_call {
    struct arena *arena;
    const struct progress *progress;
    struct tool_answer *answer;
};

static uint64_t count_in(const cJSON *object, const char *name) {
    double value = cJSON_GetNumberValue(json_member(object, name));
    return value > 0 && value < 0x1p63 ? (uint64_t)value : 0;
}

static bool take_event(void *context, const char *name, const char *data, struct error *err) {
    const struct awaited_call *call = context;
    cJSON *json = remote_read_json(data, err);
    const char *phase = json_member_string(json, "phase");
    bool ok = json != NULL;
    if (ok && strcmp(name, "progress") == 0) {
        ok = progress_step(call->progress, phase ? phase : "", count_in(json, "phaseDone"),
                           count_in(json, "phaseTotal"), err);
    } else if (ok) {
        ok = !remote_read_error(json, err);
        call->answer->json = arena_string(call->arena, data);
        call->answer->exit_code = (int)MIN(count_in(json, "exitCode"), UINT8_MAX);
    }
    cJSON_Delete(json);
    return ok;
}

bool remote_call(const struct remote *remote, struct arena *arena, const char *tool, const cJSON *args,
                 const struct progress *progress, struct tool_answer *answer, struct error *err) {
    static const char *const headers[] = {"Content-Type: application/json", "Accept: text/event-stream", NULL};
    char *body = cJSON_PrintUnformatted(args);
    if (!body) {
        return fail_out_of_memory(err);
    }
    struct text path = {.arena = arena};
    text_add(&path, "/api/");
    text_add_url_encoded(&path, tool, "");
    *answer = (struct tool_answer){0};
    struct awaited_call call = {arena, progress, answer};
    struct event_reader reader = {arena, take_event, &call};
    struct net_request request = {.headers = headers,
                                  .body = {(const uint8_t *)body, strlen(body)},
                                  .stream = event_reader_feed,
                                  .context = &reader};
    struct net_response response;
    bool ok = remote_ask(remote, arena, text_chars(&path), request, &response, err) &&
              event_reader_finish(&reader, &response, err);
    cJSON_free(body);
    return ok && (!arena->failed || fail_out_of_memory(err)) &&
           (answer->json ||
            FAIL(err, ERROR_CODE_UNAVAILABLE, "Call again.", "The server ended its reply without an answer."));
}
