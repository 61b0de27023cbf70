#include "base/json_reader.h"

#include "base/text_encoding.h"

enum { EXCERPT_SIZE = 24 };

// cJSON would recurse 1,000 deep, take 80 bytes for each value outside our budget, and silently cut a string at \u0000.
static bool check_limits(const char *json, struct error *err) {
    int depth = 0, commas = 0;
    bool in_string = false;
    for (const char *at = json; *at; at++) {
        if (in_string && *at == '\\' && at[1]) {
            if (strncmp(++at, "u0000", 5) == 0) {
                return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Remove it.", "A JSON string holds a zero character.");
            }
        } else if (*at == '"') {
            in_string = !in_string;
        } else if (!in_string) {
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
            commas += *at == ',';
        }
        if (commas >= JSON_MAX_VALUES) {
            return FAIL(err, ERROR_CODE_TOO_LARGE, "Send shorter lists.", "The JSON holds more than %d values.",
                        JSON_MAX_VALUES);
        }
        if (depth > JSON_MAX_DEPTH) {
            return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Send a flatter value.",
                        "The JSON is nested more than %d deep.", JSON_MAX_DEPTH);
        }
    }
    return true;
}

static void explain_fault(const char *json, const char *fault, struct error *err) {
    const char *advice = "Put names and strings in double quotes, close each bracket, and leave no last comma.";
    if (strchr(json, '\\')) {
        advice = "Inside JSON a backslash is written twice; a path may use forward slashes instead.";
    } else if (strchr(json, ':') && !strchr(json, '"')) {
        advice = "JSON needs double quotes. PowerShell 5.1 and cmd strip them from a command line: put it in a file.";
    }
    if (fault && *fault) {
        error_set(err, ERROR_CODE_INVALID_ARGUMENT, "The JSON is not valid at byte %zu, near '%.*s'.",
                  (size_t)(fault - json), EXCERPT_SIZE, fault);
    }
    error_set(err, ERROR_CODE_INVALID_ARGUMENT, "The JSON is not valid: it ends too early.");
    error_suggest(err, "%s", advice);
}

cJSON *json_read(struct bytes bytes, struct error *err) {
    struct arena arena = {0};
    const char *json = text_decode(&arena, bytes);
    cJSON *value = NULL;
    if (arena.failed) {
        error_set_out_of_memory(err);
    } else if (!json) {
        error_set(err, ERROR_CODE_INVALID_ARGUMENT, "JSON was expected, but this is binary data.");
        error_suggest(err, "Upload a trace with PUT /traces/NAME, and name it by its id.");
    } else if (check_limits(json, err)) {
        const char *fault = NULL;
        value = cJSON_ParseWithOpts(json, &fault, true);
        if (!value) {
            explain_fault(json, fault, err);
        }
    }
    arena_deinit(&arena);
    return value;
}

const cJSON *json_member(const cJSON *object, const char *name) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

const char *json_member_string(const cJSON *object, const char *name) {
    return cJSON_GetStringValue(json_member(object, name));
}
