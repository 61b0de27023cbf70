// How a tool is declared. Validation, tools/list, OpenAPI, the command line and docs/tools.md all come from its row.
//
// const struct tool file_tools[] = {
//     {
//         .name = "file_io_top_files",
//         .title = "Busiest files",
//         .description = "Ranks files by bytes read and written.",
//         .arg_groups = ARGS_TRACE | ARGS_SCOPE | ARGS_PAGING,
//         .top = 50,
//         .args = ARGS({"orderBy", ARG_CHOICE, "Ranking", .choices = CHOICES("bytes", "time"), .fallback = "bytes"}),
//         .handler = answer_top_files,
//         .example = "{\"path\": \"app.etl\", \"top\": 10}",
//         .needs = "FileIO and FileIOInit events",
//         .checked = CHECKED_ON_GENERATED,
//     },
//     {0},
// };
//
// Then list the array in a file of tools/groups/.
#pragma once

#include "store/caller.h"

enum arg_type {
    ARG_STRING,
    ARG_INT,
    ARG_REAL,
    ARG_BOOL,
    ARG_CHOICE, // one of `choices`; typed in any case, with or without '_' and '-'
    ARG_OBJECT, // with `fields`, or any object if there are none
    ARG_TRACE,  // names a trace, which is loaded before the handler runs
    ARG_SOURCE, // names a stack source, whose own arguments are then accepted too; or one of `choices`
};

struct arg {
    const char *name;
    enum arg_type type;
    const char *description; // a few words, no full stop. The default and any range are added to it
    const char *fallback;    // the default, as someone would type it: "50", "false", "cpu"
    const char *aliases;     // other names, split by spaces
    double min, max;         // of a number. A `max` of 0 means 2^53
    const char *const *choices;
    const struct arg *fields;
    bool is_required; // then a list may not be empty either, nor a string unless it `may_be_empty`
    bool may_be_empty;
    bool is_list;     // of at most ARG_MAX_ITEMS of the type. A lone value is a list of one
    bool is_unlisted; // accepted and documented, but left out of tools/list, which every agent pays for
    bool is_rare;     // the same, for the list of /mcp/core alone
};

enum { ARG_MAX_ITEMS = 1000, ARG_MAX_TEXT = 65536 };

#define ARGS(...) ((const struct arg[]){__VA_ARGS__, {0}})
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

// Arguments that many tools share, so that they cannot drift apart.
enum arg_group {
    ARGS_TRACE = 1 << 0,   // path, waitMs
    ARGS_PROCESS = 1 << 1, // pid, processName, commandLineContains, processStartUs
    ARGS_THREAD = 1 << 2,  // tid, threadStartUs, threadGeneration
    ARGS_WINDOW = 1 << 3,  // startUs, endUs, startTime, endTime
    ARGS_PAGING = 1 << 4,  // top, offset, compactStacks, summaryOnly
    ARGS_SYMBOLS = 1 << 5, // resolveSymbols
    ARGS_STACKS = 1 << 6,  // function, focusFunction, whenBuckets, groupBy, include, exclude, fold, foldRepeats
    ARGS_RANKING = 1 << 7, // sortBy
    ARGS_SOURCE = 1 << 8,  // source, "cpu" unless given
    ARGS_SCOPE = ARGS_PROCESS | ARGS_THREAD | ARGS_WINDOW,
};

// MCP's annotations. A tool with none only reads, gives the same answer twice and stays on this server.
enum tool_effect {
    EFFECT_WRITES = 1 << 0,
    EFFECT_DESTROYS = 1 << 1,
    EFFECT_NOT_IDEMPOTENT = 1 << 2,
    EFFECT_OPEN_WORLD = 1 << 3,
};

enum tool_checked { CHECKED_NOT_APPLICABLE, CHECKED_ON_GENERATED, CHECKED_ON_REAL };

struct call;
struct stack_source;

struct tool {
    const char *name;
    const char *title;
    const char *description; // for agents; at most 400 characters, and usually half that
    const char *details;     // for docs/tools.md alone: result fields and what they mean, in Markdown
    enum role role;          // ROLE_READER if left out
    unsigned effects;        // enum tool_effect
    unsigned arg_groups;     // enum arg_group
    unsigned top;            // the default of `top`; 0 means 50
    // One named like a shared argument takes its place, as for a required `pid`. A `path` of type ARG_STRING is not
    // loaded.
    const struct arg *args;
    const struct stack_source *source;
    // Writes the fields of the answer's object, which is already open. On failure it sets `call->err`.
    bool (*handler)(struct call *call);
    const char *example; // arguments as JSON. A test runs it, with a real trace in place of each trace's name
    const char *needs;   // the events, in a few words; a source's own serve if this is NULL
    enum tool_checked checked;
    const char *view;         // the web page's view for `viewUrl`, or NULL for its plain tables
    bool is_core;             // offered by /mcp/core
    bool writes_own_warnings; // the handler writes the `warnings` field itself
};

static inline bool tool_only_reads(const struct tool *tool) {
    return !(tool->effects & (EFFECT_WRITES | EFFECT_DESTROYS));
}

struct tool_group {
    const char *title; // a heading in docs/tools.md; groups with one title are listed together
    const struct tool *tools;
};
