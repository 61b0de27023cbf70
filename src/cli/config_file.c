#include "cli/config_file.h"

#include "base/platform/path.h"
#include "base/string_pool.h"
#include "base/text_encoding.h"
#include "base/utf8.h"
#include "base/whole_file.h"

struct parser {
    struct settings *settings;
    const char *folder; // of the file: empty, or with its last slash
    struct string_pool keys_seen;
    struct error *err;
};

static size_t quote_size(const char *at) {
    static const char *const quotes[] = {"\"", "'", "\u201C", "\u201D", "\u2018", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        if (strncmp(at, quotes[i], strlen(quotes[i])) == 0) {
            return strlen(quotes[i]);
        }
    }
    return 0;
}

// Backslashes are never escapes, so that Windows paths need no care. A '#' after a space starts a comment.
static const char *read_value(char *text, struct error *err) {
    size_t opening = quote_size(text);
    if (!opening) {
        for (char *at = strchr(text, '#'); at; at = strchr(at + 1, '#')) {
            if (at == text || at[-1] == ' ' || at[-1] == '\t') {
                *at = '\0';
                break;
            }
        }
        return text_trim(text);
    }
    for (char *at = text + opening; *at; at++) {
        if (quote_size(at) != opening || (opening == 1 && *at != *text)) {
            continue;
        }
        char next = at[opening + strspn(at + opening, " \t")];
        if (!next || next == '#') {
            *at = '\0';
            return text + opening;
        }
    }
    error_set(err, ERROR_CODE_INVALID_ARGUMENT, "The value opens a quote, but does not end with one.");
    error_suggest(err, "Close the quote, or leave both out.");
    return NULL;
}

static bool apply(struct parser *parser, const char *key, const char *value) {
    struct setting setting;
    if (!setting_find(key, NULL, &setting, parser->err)) {
        return false;
    }
    if (!setting.is_list && string_pool_find(&parser->keys_seen, setting.name, strlen(setting.name))) {
        return FAIL(parser->err, ERROR_CODE_INVALID_ARGUMENT, "Keep one of the two lines.", "%s is set twice.",
                    setting.name);
    }
    string_pool_add_text(&parser->keys_seen, setting.name);
    if (!value && setting.value_name) {
        return FAIL(parser->err, ERROR_CODE_INVALID_ARGUMENT, "Write it as key = value.", "%s has no value.",
                    setting.name);
    }
    if (setting_is_path(&setting) && value && *value && !path_is_absolute(value)) {
        value = arena_format(parser->settings->arena, "%s%s", parser->folder, value);
    }
    value = value ? value : "true";
    struct arena *arena = parser->settings->arena;
    bool may_hold_secret = setting.is_secret || (strstr(value, "://") && strpbrk(value, "@?"));
    ARRAY_PUSH(arena, &parser->settings->given,
               arena_format(arena, "%s = %s", setting.name, may_hold_secret ? "(hidden)" : value));
    return setting_apply(parser->settings, &setting, value, parser->err);
}

static bool parse_line(struct parser *parser, char *line) {
    line = text_trim(line);
    if (!*line || *line == '#' || *line == ';') {
        return true;
    }
    size_t key_size = strspn(line, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
    const char *key = arena_format(parser->settings->arena, "%.*s", (int)key_size, line);
    char *rest = text_trim(line + key_size);
    bool has_sign = *rest == '=' || *rest == ':';
    if (!key_size || (*rest && !has_sign && rest == line + key_size)) {
        return FAIL(parser->err, ERROR_CODE_INVALID_ARGUMENT,
                    "Write one key = value a line, with no sections or braces; 'etwlens config example' shows them.",
                    "This line is no setting.");
    }
    if (!has_sign && (!*rest || *rest == '#')) {
        return apply(parser, key, NULL);
    }
    const char *value = read_value(text_trim(rest + has_sign), parser->err);
    return value && apply(parser, key, value);
}

bool config_file_parse(struct settings *settings, const char *path, struct bytes content, struct error *err) {
    struct arena *arena = settings->arena;
    const char *text = text_decode(arena, content);
    char *line = text ? arena_copy(arena, text, strlen(text)) : NULL;
    if (!line) {
        return arena->failed ? fail_out_of_memory(err)
                             : FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Save it as UTF-8.", "%s is not text.", path);
    }
    struct error line_err = {0};
    struct parser parser = {settings, arena_format(arena, "%.*s", (int)(path_file_name(path) - path), path),
                            .keys_seen.arena = arena, .err = &line_err};
    for (unsigned number = 1; *line; number++) {
        char *end = line + strcspn(line, "\r\n\x1A"); // old tools end a file with Ctrl+Z
        char *next = end + (*end != '\0') + (strncmp(end, "\r\n", 2) == 0);
        *end = '\0';
        if (!parse_line(&parser, line)) {
            return FAIL(err, line_err.code, line_err.next_step, "%s, line %u: %s", path, number, line_err.cause);
        }
        line = next;
    }
    return !arena->failed || fail_out_of_memory(err);
}

bool config_file_read(struct settings *settings, const char *path, struct error *err) {
    struct bytes content;
    if (!whole_file_read(settings->arena, path, CONFIG_MAX_SIZE, &content, err)) {
        error_suggest(err, "Check the path given to --config; 'etwlens config example' prints a file to start from.");
        return false;
    }
    return config_file_parse(settings, path, content, err);
}

void config_file_write_example(struct text *out) {
    text_add(out, "# Settings for etwlens. Remove the '#' before a key to set it, and then run\n"
                  "#   etwlens config check THIS-FILE\n"
                  "# Relative paths start from this file's folder. Backslashes need no doubling.\n");
    for (size_t i = 0; i < setting_count(); i++) {
        struct setting setting = setting_at(i);
        if (setting.is_flag_only) {
            continue;
        }
        const char *value = setting.value_name ? setting.value_name : "true|false";
        text_format(out, "\n# %s%s\n#%s = %s\n", setting.help, setting.is_list ? " (repeatable)" : "", setting.name,
                    setting.fallback ? setting.fallback : value);
    }
}
