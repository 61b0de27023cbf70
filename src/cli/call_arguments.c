#include "cli/call_arguments.h"

#include <stdio.h>

#include "base/json_reader.h"
#include "base/whole_file.h"
#include "cli/terminal.h"

enum { ARGUMENTS_MAX_SIZE = 4 << 20 };

// Takes the value, whatever happens.
static bool put(cJSON *object, const char *name, cJSON *value) {
    cJSON_DeleteItemFromObjectCaseSensitive(object, name);
    if (!cJSON_AddItemToObject(object, name, value)) {
        cJSON_Delete(value);
        return false;
    }
    return true;
}

static bool merge(cJSON *args, struct bytes json, struct error *err) {
    cJSON *more = json_read(json, err);
    bool ok = more && (cJSON_IsObject(more) || FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Write {\"path\": \"app.etl\"}.",
                                                    "The arguments are JSON, but not an object."));
    for (const cJSON *member = ok ? more->child : NULL; member && ok; member = member->next) {
        ok = put(args, member->string, cJSON_Duplicate(member, true)) || fail_out_of_memory(err);
    }
    cJSON_Delete(more);
    return ok;
}

static bool is_assignment_to(const char *word, const char *name) {
    return strncmp(word, name, strlen(name)) == 0 && word[strlen(name)] == '=';
}

// The value of all words that assign to `name`.
static cJSON *assigned_value(const char *name, const char *const *words, size_t count) {
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; list && i < count; i++) {
        if (is_assignment_to(words[i], name) &&
            !cJSON_AddItemToArray(list, cJSON_CreateString(words[i] + strlen(name) + 1))) {
            cJSON_Delete(list);
            return NULL;
        }
    }
    if (cJSON_GetArraySize(list) != 1) {
        return list;
    }
    cJSON *only = cJSON_DetachItemFromArray(list, 0);
    cJSON_Delete(list);
    return only;
}

static bool merge_input(struct arena *arena, cJSON *args, struct error *err) {
    struct text input = {.arena = arena};
    if (terminal_read(&input, EOF, ARGUMENTS_MAX_SIZE) == INPUT_TOO_LONG) {
        return FAIL(err, ERROR_CODE_TOO_LARGE, "Name a trace with path=FILE.", "The arguments on stdin pass %d MB.",
                    ARGUMENTS_MAX_SIZE >> 20);
    }
    return merge(args, (struct bytes){(const uint8_t *)text_chars(&input), input.size}, err);
}

static bool add_word(struct arena *arena, cJSON *args, const char *const *words, size_t count, size_t index,
                     struct error *err) {
    const char *word = words[index];
    struct bytes json = {(const uint8_t *)word, strlen(word)};
    if (strcmp(word, "-") == 0) {
        return merge_input(arena, args, err);
    }
    if (*word == '@') {
        return whole_file_read(arena, word + 1, ARGUMENTS_MAX_SIZE, &json, err) && merge(args, json, err);
    }
    char first = word[strspn(word, " \t\r\n'")];
    if (first == '{' || first == '[') {
        bool ok = merge(args, json, err);
        if (!ok && !strchr(word, '"')) {
            error_suggest(err, "The shell may have stripped its quotes: write name=value words, or use @FILE.");
        }
        return ok;
    }
    size_t name_size = strcspn(word, "=");
    if (!name_size || !word[name_size]) {
        return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, arena_format(arena, "For a trace, write path=%.200s.", word),
                    "'%.200s' is not JSON, name=value, @FILE or -.", word);
    }
    const char *name = arena_format(arena, "%.*s", (int)name_size, word);
    return put(args, name, assigned_value(name, words, count)) || fail_out_of_memory(err);
}

cJSON *call_arguments_read(struct arena *arena, const char *const *words, size_t count, struct error *err) {
    cJSON *args = cJSON_CreateObject();
    bool ok = args || fail_out_of_memory(err);
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_word(arena, args, words, count, i, err);
    }
    if (!ok) {
        cJSON_Delete(args);
        return NULL;
    }
    return args;
}
