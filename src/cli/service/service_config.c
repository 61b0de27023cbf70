#include "cli/service/service_config.h"

#include "cli/config_file.h"

static bool is_replaced(struct arena *arena, const char *line, const struct setting_values *values) {
    line += strspn(line, " \t");
    struct setting setting;
    const char *key = arena_format(arena, "%.*s", (int)strcspn(line, " \t=:\r\n"), line);
    if (!setting_find(key, NULL, &setting, &(struct error){0})) {
        return false;
    }
    for (size_t i = 0; i < values->count; i++) {
        if (strcmp(values->items[i].setting.name, setting.name) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_overridden(const struct setting_values *values, size_t index) {
    const struct setting *setting = &values->items[index].setting;
    for (size_t later = index + 1; !setting->is_list && later < values->count; later++) {
        if (strcmp(values->items[later].setting.name, setting->name) == 0) {
            return true;
        }
    }
    return false;
}

// The file has no escapes: a quote ends a value where a comment follows it.
static bool fits_in_quotes(const char *value) {
    for (const char *at = value; *at; at++) {
        if ((unsigned char)*at < ' ' || (*at == '"' && at[1 + strspn(at + 1, " ")] == '#')) {
            return false;
        }
    }
    return true;
}

const char *service_config_set(struct arena *arena, const char *text, const struct setting_values *values,
                               struct error *err) {
    struct text edited = {.arena = arena};
    while (*text) {
        size_t size = strcspn(text, "\n");
        if (!is_replaced(arena, text, values)) {
            text_add_bytes(&edited, text, size);
            text_add(&edited, text[size] ? "\n" : "\r\n");
        }
        text += size + (text[size] != '\0');
    }
    for (size_t i = 0; i < values->count; i++) {
        const struct setting_value *item = &values->items[i];
        if (!fits_in_quotes(item->value)) {
            (void)FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Leave out line breaks, and any quote before a '#'.",
                       "This value of %s cannot be written to the configuration file.", item->setting.name);
            return NULL;
        }
        if (*item->value && !is_overridden(values, i)) {
            text_format(&edited, "%s = \"%s\"\r\n", item->setting.name, item->value);
        }
    }
    if (arena->failed) {
        error_set_out_of_memory(err);
        return NULL;
    }
    return text_chars(&edited);
}

bool service_config_parse(struct arena *arena, const char *path, const char *text, struct settings *settings,
                          struct error *err) {
    return settings_read(arena, "serve", 0, NULL, settings, err) &&
           config_file_parse(settings, path, (struct bytes){(const uint8_t *)text, strlen(text)}, err);
}
