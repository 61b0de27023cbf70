#include "tools/store/store_tools.h"

const struct tool handoff_tools[] = {
    {
        .name = "create_handoff",
        .title = "Hand off a finding",
        .description = "Saves a finding with the calls that show it, their rows, and the trace's identity, so that the "
                       "next engineer reaches the same rows.",
        .details = "`handoffId`, `sha256`, `callCount`, and on a server `url` and `markdownUrl`. Each call inherits "
                   "`path`. See [Handoff](handoff.md).",
        .role = ROLE_WRITER,
        .effects = EFFECT_WRITES | EFFECT_NOT_IDEMPOTENT,
        .arg_groups = ARGS_TRACE,
        .args = ARGS({"observation", ARG_STRING, "What you found", .is_required = true},
                     {"calls", ARG_OBJECT, "The calls that show it", .is_required = true, .is_list = true,
                      .fields = ARGS({"tool", ARG_STRING, "Tool name", .is_required = true},
                                     {"arguments", ARG_OBJECT, "Its arguments, without path", .aliases = "args"})}),
        .handler = answer_create_handoff,
        .example = "{\"path\": \"app.etl\", \"observation\": \"One module takes most of the CPU.\", \"calls\": "
                   "[{\"tool\": \"cpu_top_functions\", \"arguments\": {\"groupBy\": \"module\", \"top\": 5}}]}",
    },
    {
        .name = "verify_handoff",
        .title = "Check a handoff",
        .description = "Runs a handoff's calls again. Says whether the rows are the same, or which differ and whether "
                       "the file, the symbols or the version changed.",
        .details = "`reproduced`, `fileChanged`, `symbolsChanged`, `versionChanged`, `path`, `observation`, "
                   "`calls[]{tool, arguments, reproduced, error?}` and `differences[]{call, tool, field, expected?, "
                   "actual?}`, where `call` counts from 0. See [Handoff](handoff.md).",
        .arg_groups = ARGS_PAGING,
        .top = 20,
        .args = ARGS({"handoffId", ARG_STRING, "From create_handoff", .aliases = "id", .is_required = true},
                     {"waitMs", ARG_INT, "How long to wait for a load", .is_unlisted = true}),
        .handler = answer_verify_handoff,
        .example = "{\"handoffId\": \"3b5d5c3712955042212316173ccf37be\"}",
    },
    {0},
};
