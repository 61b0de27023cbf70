#include "tools/arg_values.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/utf8.h"
#include "tools/spelling.h"

const char *typed_unquoted(struct arena *arena, const char *text) {
    static const char spaces[] = " \t\r\n";
    text += strspn(text, spaces);
    size_t size = strlen(text);
    while (size && strchr(spaces, text[size - 1])) {
        size--;
    }
    if (size >= 2 && text[0] == text[size - 1] && (text[0] == '"' || text[0] == '\'')) {
        text++;
        size -= 2;
    }
    const char *copy = arena_copy(arena, text, size);
    return copy ? copy : "";
}

static double microseconds_in(const char *unit) {
    unit += strspn(unit, " ");
    if (fold_equal(unit, "s")) {
        return 1e6;
    }
    if (fold_equal(unit, "ms")) {
        return 1e3;
    }
    return fold_equal(unit, "us") ? 1 : NAN;
}

bool typed_number(struct arena *arena, const struct arg *arg, const cJSON *value, double *number) {
    size_t name_size = strlen(arg->name);
    bool is_time = name_size > 2 && strcmp(arg->name + name_size - 2, "Us") == 0;
    *number = cJSON_IsNumber(value) ? value->valuedouble : NAN;
    if (cJSON_IsString(value)) {
        const char *text = typed_unquoted(arena, value->valuestring);
        char *rest = NULL;
        double parsed = strtod(text, &rest);
        if (rest != text && !*rest) {
            *number = parsed;
        } else if (rest != text && is_time) {
            *number = round(parsed * microseconds_in(rest));
        }
    }
    // A time worked out from a share of the trace seldom comes out whole.
    *number = is_time ? floor(*number) : *number;
    return isfinite(*number) && (arg->type == ARG_REAL || *number == floor(*number));
}

bool typed_bool(struct arena *arena, const cJSON *value, bool *truth) {
    const char *text = typed_text(arena, value);
    text = text ? typed_unquoted(arena, text) : "";
    *truth = spelling_in_list(text, "true $true yes on 1");
    return *truth || spelling_in_list(text, "false $false no off 0");
}

const char *typed_text(struct arena *arena, const cJSON *value) {
    if (cJSON_IsString(value)) {
        return value->valuestring;
    }
    if (cJSON_IsNumber(value)) {
        return arena_format(arena, "%.16g", value->valuedouble);
    }
    if (cJSON_IsBool(value)) {
        return cJSON_IsTrue(value) ? "true" : "false";
    }
    return NULL;
}

const char *typed_description(struct arena *arena, const cJSON *value) {
    enum { SHOWN_CHARACTERS = 60 };
    const char *text = typed_text(arena, value);
    if (cJSON_IsString(value)) {
        size_t size = utf8_prefix_size(text, SHOWN_CHARACTERS);
        return arena_format(arena, "\"%.*s%s\"", (int)size, text, text[size] ? "..." : "");
    }
    if (text) {
        return text;
    }
    if (cJSON_IsArray(value)) {
        return "a list";
    }
    return cJSON_IsObject(value) ? "an object" : "null";
}
