#include "support/json_checks.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

#include "base/json_writer.h"
#include "base/utf8.h"
#include "support/shared_files.h"

// Holding each tree keeps the leak checker quiet without a clean-up in every test.
static const cJSON *keep(cJSON *json, const char *text) {
    static cJSON *kept;
    cr_assert(json, "broken JSON: %.2000s", text);
    kept = kept ? kept : cJSON_CreateArray();
    cJSON *holder = cJSON_CreateArray();
    cJSON_AddItemToArray(holder, json);
    cJSON_AddItemToArray(kept, holder);
    return json;
}

// Inside double quotes an apostrophe stays what it is.
const cJSON *loose_json(const char *text) {
    char *copy = arena_copy(test_arena(), text, strlen(text));
    char opening = 0;
    for (char *at = copy; at && *at; at++) {
        if (*at == '\\' && at[1]) {
            at++;
        } else if ((*at == '\'' || *at == '"') && (!opening || opening == *at)) {
            opening = opening ? 0 : *at;
            *at = '"';
        }
    }
    return keep(cJSON_ParseWithOpts(copy, NULL, true), text);
}

static const char *repeated_key(const cJSON *json) {
    for (const cJSON *item = json->child; item; item = item->next) {
        if (cJSON_IsObject(json) && cJSON_GetObjectItemCaseSensitive(json, item->string) != item) {
            return item->string;
        }
        const char *inner = repeated_key(item);
        if (inner) {
            return inner;
        }
    }
    return NULL;
}

const cJSON *strict_json(const char *text) {
    cr_assert(utf8_is_valid(text, strlen(text)), "invalid UTF-8 in %.2000s", text);
    const cJSON *json = keep(cJSON_ParseWithOpts(text, NULL, true), text);
    const char *key = json ? repeated_key(json) : NULL;
    cr_assert(!key, "the key %s is repeated in %.2000s", key, text);
    return json;
}

const char *json_text(const cJSON *json) {
    char *printed = json ? cJSON_PrintUnformatted(json) : NULL;
    const char *text = arena_string(test_arena(), printed ? printed : "nothing");
    cJSON_free(printed);
    return text;
}

const char *quoted(const char *text) {
    struct json_writer out = {.text.arena = test_arena()};
    json_string(&out, NULL, text);
    return text_chars(&out.text);
}

static bool matches(const cJSON *actual, const cJSON *expected, struct text *difference);

static bool matches_inner(const cJSON *actual, const cJSON *expected, struct text *difference, int index) {
    size_t size = difference ? difference->size : 0;
    if (difference) {
        index < 0 ? text_format(difference, ".%s", expected->string) : text_format(difference, ".%d", index);
    }
    bool is_same = matches(actual, expected, difference);
    if (difference && is_same) {
        text_truncate(difference, size);
    }
    return is_same;
}

static bool matches_items(const cJSON *actual, const cJSON *expected, struct text *difference) {
    const cJSON *found = actual->child;
    int index = 0;
    for (const cJSON *wanted = expected->child; wanted; wanted = wanted->next, found = found ? found->next : NULL) {
        if (!wanted->next && cJSON_IsString(wanted) && strcmp(wanted->valuestring, "...") == 0) {
            return true;
        }
        if (!matches_inner(found, wanted, difference, index++)) {
            return false;
        }
    }
    if (found && difference) {
        text_format(difference, " has %d items, not %d", cJSON_GetArraySize(actual), index);
    }
    return !found;
}

// `difference` gets the path to the first mismatch and what it is; it may be NULL.
static bool matches(const cJSON *actual, const cJSON *expected, struct text *difference) {
    if (cJSON_IsArray(expected) && cJSON_IsArray(actual)) {
        return matches_items(actual, expected, difference);
    }
    if (cJSON_IsObject(expected) && cJSON_IsObject(actual)) {
        const cJSON *field = expected->child;
        while (field && matches_inner(cJSON_GetObjectItemCaseSensitive(actual, field->string), field, difference, -1)) {
            field = field->next;
        }
        return !field;
    }
    bool is_same = cJSON_IsNull(expected) ? !actual || (cJSON_IsNull(actual) && !actual->string)
                                          : cJSON_Compare(actual, expected, true);
    if (actual && cJSON_IsNumber(expected) && cJSON_IsNumber(actual)) {
        is_same = fabs(actual->valuedouble - expected->valuedouble) <= 0.001;
    }
    if (!is_same && difference) {
        text_format(difference, " is %.300s, not %.300s", json_text(actual), json_text(expected));
    }
    return is_same;
}

void expect_json_at(const char *file, int line, const cJSON *actual, const char *expected) {
    struct text difference = {.arena = test_arena()};
    bool is_same = matches(actual, loose_json(expected), &difference);
    cr_expect(is_same, "%s:%d: answer%s, in %.1500s", file, line, text_chars(&difference), json_text(actual));
}

const cJSON *json_at(const cJSON *json, const char *path) {
    while (json && *path) {
        size_t size = strcspn(path, ".");
        const cJSON *item = json->child;
        if (cJSON_IsArray(json)) {
            item = cJSON_GetArrayItem(json, (int)strtol(path, NULL, 10));
        }
        while (!cJSON_IsArray(json) && item && (strncmp(item->string, path, size) != 0 || item->string[size])) {
            item = item->next;
        }
        json = item;
        path += size + (path[size] == '.');
    }
    return json;
}

// An assertion that passes still costs a message to the runner, so these make one only to fail.
double real_at(const cJSON *json, const char *path) {
    const cJSON *value = json_at(json, path);
    if (!cJSON_IsNumber(value)) {
        cr_assert_fail("no number at %s in %.1500s", path, json_text(json));
    }
    return cJSON_GetNumberValue(value);
}

int64_t int_at(const cJSON *json, const char *path) {
    return (int64_t)real_at(json, path);
}

const char *string_at(const cJSON *json, const char *path) {
    const char *text = cJSON_GetStringValue(json_at(json, path));
    if (!text) {
        cr_assert_fail("no string at %s in %.1500s", path, json_text(json));
    }
    return text ? text : "";
}

const cJSON *find_row(const cJSON *rows, const char *pattern, ...) {
    struct text text = {.arena = test_arena()};
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(&text, pattern, arguments);
    va_end(arguments);
    const cJSON *expected = loose_json(text_chars(&text));
    const cJSON *row = rows ? rows->child : NULL;
    while (row && !matches(row, expected, NULL)) {
        row = row->next;
    }
    return row;
}

const cJSON *row_named(const cJSON *rows, const char *field, const char *name) {
    for (const cJSON *row = rows ? rows->child : NULL; row; row = row->next) {
        const char *text = cJSON_GetStringValue(json_at(row, field));
        if (text && strcmp(text, name) == 0) {
            return row;
        }
    }
    return NULL;
}

int64_t sum_of(const cJSON *rows, const char *field) {
    int64_t sum = 0;
    for (const cJSON *row = rows ? rows->child : NULL; row; row = row->next) {
        sum += int_at(row, field ? field : "");
    }
    return sum;
}

int64_t int_or_zero(const cJSON *json, const char *path) {
    return json && json_at(json, path) ? int_at(json, path) : 0;
}
