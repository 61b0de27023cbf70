// Runs a tool for a client that is still owed a reply afterwards.
#pragma once

#include "tools/dispatch.h"

// As tool_run, but the work has an arena of its own and only the answer is copied to `arena`. So a slow reader holds no
// working memory, and a tool that ran out of memory leaves enough to say so.
MUST_USE bool tool_run_apart(const struct tool_services *services, const struct tool_request *request,
                             struct arena *arena, struct tool_answer *answer, struct error *err);

struct tool_answer tool_answer_copy(struct arena *arena, struct tool_answer answer);
