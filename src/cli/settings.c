#include "cli/settings.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text_encoding.h"
#include "base/word_list.h"
#include "cli/config_file.h"

enum { NEAR_EDITS = 3 };

bool setting_is_for(const struct setting *setting, const char *command) {
    return word_list_find(setting->commands, " ", command) != NULL;
}

bool setting_is_path(const struct setting *setting) {
    return setting->type == SETTING_PATH || (setting->value_name && strcmp(setting->value_name, "FOLDER") == 0);
}

static bool names_match(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, "-_");
        b += strspn(b, "-_");
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b) || !*a) {
            return !*a && !*b;
        }
    }
}

bool setting_find(const char *name, const char *command, struct setting *setting, struct error *err) {
    const char *nearest = NULL;
    unsigned fewest_edits = NEAR_EDITS + 1;
    for (size_t i = 0; i < setting_count(); i++) {
        *setting = setting_at(i);
        if (setting->is_flag_only && !(command && setting_is_for(setting, command))) {
            continue;
        }
        if (names_match(setting->name, name)) {
            return true;
        }
        unsigned edits = fold_edit_distance(setting->name, name);
        nearest = edits < fewest_edits ? setting->name : nearest;
        fewest_edits = MIN(edits, fewest_edits);
    }
    const char *dashes = command ? "--" : "";
    error_set(err, ERROR_CODE_INVALID_ARGUMENT, "There is no %s %s%.80s.", command ? "flag" : "setting", dashes, name);
    if (nearest) {
        error_suggest(err, "Did you mean %s%s?", dashes, nearest);
    } else {
        error_suggest(err, "'etwlens %s --help' lists them.", command ? command : "serve");
    }
    return false;
}

// Every unit is a power of 1,024, as in Windows.
static bool parse_size(const char *text, uint64_t *size) {
    static const char units[] = "KMGT";
    if (text_to_uint(text, size)) {
        return true;
    }
    char *unit;
    double number = strtod(text, &unit);
    if (unit == text || unit != text + strspn(text, "0123456789.")) {
        return false;
    }
    unit += strspn(unit, " ");
    const char *scale = *unit ? strchr(units, toupper((unsigned char)*unit)) : NULL;
    if (scale ? unit[1] && !word_list_find("B iB", " ", unit + 1) : !fold_equal(unit, "B") || strchr(text, '.')) {
        return false;
    }
    number *= scale ? (double)(UINT64_C(1024) << 10 * (scale - units)) : 1;
    *size = number < 0x1p63 ? (uint64_t)number : 0;
    return number < 0x1p63;
}

static bool refuse(const struct setting *setting, const char *value, const char *advice, struct error *err) {
    return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, advice, "%s cannot be '%.80s'.", setting->name, value);
}

static bool apply_text(struct settings *settings, const struct setting *setting, const char *value, void *field,
                       struct error *err) {
    struct arena *arena = settings->arena;
    if (setting->value_name && strchr(setting->value_name, '|')) {
        const char *choice = word_list_find(setting->value_name, "|", value);
        if (!choice) {
            return refuse(setting, value, arena_format(arena, "Give one of %s.", setting->value_name), err);
        }
        value = arena_format(arena, "%.*s", (int)strlen(value), choice);
    }
    if (!setting->is_list) {
        *(const char **)field = *value ? arena_string(arena, value) : NULL;
    } else if (*value) {
        ARRAY_PUSH(arena, (struct words *)field, arena_string(arena, value));
    }
    return !arena->failed || fail_out_of_memory(err);
}

bool setting_apply(struct settings *settings, const struct setting *setting, const char *value, struct error *err) {
    void *field = (char *)settings + setting->offset;
    bool is_on = false;
    uint64_t count;
    if (!setting->value_name && !word_to_bool(value, &is_on)) {
        return refuse(setting, value, "Give true or false.", err);
    }
    switch (setting->type) {
    case SETTING_SWITCH:
        *(bool *)field = is_on;
        return true;
    case SETTING_COUNT:
        if (!text_to_uint(value, &count) || count > setting->max) {
            return refuse(setting, value, arena_format(settings->arena, "Give a whole number up to %u.", setting->max),
                          err);
        }
        *(unsigned *)field = (unsigned)count;
        return true;
    case SETTING_SIZE:
        return parse_size(value, field) || refuse(setting, value, "Give bytes, or a size such as 512M or 1.5GB.", err);
    case SETTING_SYMBOL:
        value = setting->value_name ? value : is_on ? "true" : "false";
        return symbol_settings_set(settings->arena, &settings->symbols, setting->symbol_option, value, err);
    default:
        return apply_text(settings, setting, value, field, err);
    }
}

// Takes "--name value", "--name=value", "--switch" and "--no-switch".
static bool read_flag(struct arena *arena, const char *command, char **argv, int argc, int *at,
                      struct setting_value *flag, struct error *err) {
    const char *word = argv[*at] + strspn(argv[*at], "-");
    const char *equals = strchr(word, '=');
    const char *name = arena_format(arena, "%.*s", (int)strcspn(word, "="), word);
    struct error ignored = {0};
    if (!equals && fold_starts_with(name, "no-") && setting_find(name + 3, command, &flag->setting, &ignored) &&
        !flag->setting.value_name) {
        flag->value = "false";
        return true;
    }
    if (!setting_find(name, command, &flag->setting, err)) {
        return false;
    }
    if (equals || !flag->setting.value_name) {
        flag->value = equals ? equals + 1 : "true";
        return true;
    }
    if (*at + 1 == argc || strncmp(argv[*at + 1], "--", 2) == 0) {
        return FAIL(err, ERROR_CODE_INVALID_ARGUMENT,
                    arena_format(arena, "Write --%s %s.", flag->setting.name, flag->setting.value_name),
                    "--%s needs a value.", flag->setting.name);
    }
    flag->value = argv[++*at];
    return true;
}

static bool split_words(struct settings *settings, const char *command, int argc, char **argv, struct error *err) {
    bool has_flags = true;
    for (int at = 0; at < argc; at++) {
        struct setting_value flag;
        if (has_flags && strcmp(argv[at], "--") == 0) {
            has_flags = false;
        } else if (!has_flags || argv[at][0] != '-' || !argv[at][1]) {
            ARRAY_PUSH(settings->arena, &settings->words, argv[at]);
        } else if (read_flag(settings->arena, command, argv, argc, &at, &flag, err)) {
            ARRAY_PUSH(settings->arena, &settings->flags, flag);
            settings->config = strcmp(flag.setting.name, "config") == 0 ? flag.value : settings->config;
        } else {
            return false;
        }
    }
    return !settings->arena->failed || fail_out_of_memory(err);
}

bool settings_read(struct arena *arena, const char *command, int argc, char **argv, struct settings *settings,
                   struct error *err) {
    *settings = (struct settings){.arena = arena, .symbols = symbol_settings_default()};
    for (size_t i = 0; i < setting_count(); i++) {
        struct setting setting = setting_at(i);
        if (setting.fallback && !setting_apply(settings, &setting, setting.fallback, err)) {
            return false;
        }
    }
    if (!split_words(settings, command, argc, argv, err) ||
        (settings->config && !config_file_read(settings, settings->config, err))) {
        return false;
    }
    for (size_t i = 0; i < settings->flags.count; i++) {
        if (!setting_apply(settings, &settings->flags.items[i].setting, settings->flags.items[i].value, err)) {
            return false;
        }
    }
    return true;
}
