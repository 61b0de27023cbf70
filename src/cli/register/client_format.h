// Edits etwlens's entry in an MCP client's configuration as text, so that all else keeps its bytes.
#pragma once

#include "base/error.h"
#include "base/text.h"

#define CLIENT_ENTRY_NAME "etwlens"

// `map` names the table of servers. An entry is a JSON value, or the lines of a TOML table. Each function gives NULL
// when it does not understand the text, and says where.
struct client_format {
    // "" when there is none.
    const char *(*get)(struct arena *arena, const char *text, const char *map, struct error *err);
    // Gives `text` itself when it has that entry already.
    const char *(*set)(struct arena *arena, const char *text, const char *map, const char *entry, struct error *err);
    const char *(*remove)(struct arena *arena, const char *text, const char *map, struct error *err);
};

// JSON may have comments and trailing commas, as VS Code allows.
extern const struct client_format client_format_json, client_format_toml;

static inline const char *client_line_end(const char *text) {
    return strstr(text, "\r\n") ? "\r\n" : "\n";
}

static inline const char *client_after_byte_order_mark(const char *text) {
    return text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
}

// Sets the error for the line that holds `at`.
static inline bool client_fail_at(const char *text, const char *at, const char *fault, struct error *err) {
    unsigned line = 1;
    for (; text < at; text++) {
        line += *text == '\n';
    }
    return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Correct it, or edit the entry by hand.", "Line %u %s.", line, fault);
}
