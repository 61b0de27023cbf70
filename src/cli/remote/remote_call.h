// A tool call through a server's /api.
#pragma once

#include "cli/remote/remote.h"

// Waits to the end. The answer is in `arena`.
MUST_USE bool remote_call(const struct remote *remote, struct arena *arena, const char *tool, const cJSON *args,
                          const struct progress *progress, struct tool_answer *answer, struct error *err);
