// The tools as a server or a command line sees them: find one, describe it, run it.
#pragma once

#include <cjson/cJSON.h>

#include "base/json_writer.h"
#include "base/progress.h"
#include "tools/tool.h"

// What lasts as long as the program.
struct tool_services {
    struct store *store;
    struct symbol_service *symbols;
    struct schema_library *schemas; // manifests from --manifest-dir; may be NULL
    unsigned call_seconds;          // after which a call is stopped; 0 for no limit
};

// In a fixed order.
size_t tool_count(void);
const struct tool *tool_at(size_t index);

static inline enum role tool_role(const struct tool *tool) {
    return MAX(tool->role, ROLE_READER);
}

// Takes any letter case, and '-' for '_'. NULL, with the nearest names in `err`, if there is none.
const struct tool *tool_find(const char *name, struct error *err);

enum schema_detail {
    SCHEMA_CORE,  // for the tools/list of /mcp/core
    SCHEMA_BRIEF, // for tools/list
    SCHEMA_FULL,  // with the unlisted arguments too, for OpenAPI
};

void tool_write_input_schema(struct json_writer *out, const char *key, const struct tool *tool,
                             enum schema_detail detail);

// One item of MCP's tools/list: name, title, description, inputSchema and annotations.
void tool_write_listing(struct json_writer *out, const struct tool *tool, enum schema_detail detail);

// Markdown: one tool's reference, as for `call TOOL --help`, and the whole of docs/tools.md.
void tool_write_help(struct text *out, const struct tool *tool);
void tools_write_reference(struct text *out);

struct tool_request {
    const struct tool *tool;
    const cJSON *args; // NULL for none. Strings are taken for numbers, booleans, lists and objects
    const struct caller *caller;
    const struct progress *progress;
    int64_t received_ns; // by system_monotonic_ns, so that time in a queue counts toward `waitMs`; 0 for now
    bool is_patient;     // answer {status: "loading"} after `waitMs`, and do not wait to the end
};

struct tool_answer {
    const char *json;         // an object
    const char *text;         // for MCP's text content: the same, but for a few tools
    int64_t start_ns, end_ns; // the window that the arguments gave, as in a scope
    bool is_loading;
    int exit_code; // for `etwlens call`: 0, or a comparison's 2 or 3. It is also the answer's `exitCode`
};

// Checks the role and the arguments, waits for the trace and runs the handler, all on this thread. A server calls it
// from a job of its worker pool; a wait for a load lends the worker away. The answer is in `arena`.
MUST_USE bool tool_run(const struct tool_services *services, const struct tool_request *request, struct arena *arena,
                       struct tool_answer *answer, struct error *err);

// The `waitMs` of arguments that are not yet checked, or its default. False if the one given is not valid.
bool tool_read_wait_ms(struct arena *arena, const cJSON *args, int64_t *wait_ms);

// The fields of an answer that asks for the same call again, into an open object.
void tool_write_loading(struct json_writer *out, const char *phase, uint64_t done, uint64_t total,
                        const char *next_step);
