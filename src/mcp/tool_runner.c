#include "mcp/tool_runner.h"

#include "base/log.h"

struct tool_answer tool_answer_copy(struct arena *arena, struct tool_answer answer) {
    const char *json = arena_string(arena, answer.json);
    answer.text = answer.text == answer.json ? json : arena_string(arena, answer.text);
    answer.json = json;
    return answer;
}

bool tool_run_apart(const struct tool_services *services, const struct tool_request *request, struct arena *arena,
                    struct tool_answer *answer, struct error *err) {
    if (progress_is_cancelled(request->progress)) { // while it waited for a worker
        return FAIL(err, ERROR_CODE_CANCELLED, "Call again to start it anew.", "The call was cancelled.");
    }
    struct arena work = {0};
    bool ok = tool_run(services, request, &work, answer, err);
    if (ok) {
        *answer = tool_answer_copy(arena, *answer);
    }
    arena_deinit(&work);
    if (!ok && (err->code == ERROR_CODE_INTERNAL || err->code == ERROR_CODE_IO)) {
        log_event(LOG_LEVEL_ERROR, "A tool failed", "tool", request->tool->name, "cause", err->cause, NULL);
    }
    return ok && (!arena->failed || fail_out_of_memory(err));
}
