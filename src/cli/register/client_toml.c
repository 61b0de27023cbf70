// Reads TOML only far enough to know where each statement starts and ends, and which key it sets.
#include "cli/register/client_format.h"

#define BLANK " \t"
#define BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

enum { MAX_DEPTH = 200 };

// How far a dotted key follows "MAP.etwlens".
struct key {
    unsigned parts, matching;
};

static bool is_in_entry(struct key key) {
    return key.matching == 2;
}

// Each skip_ function gives what follows, or NULL if the text is wrong.
static const char *skip_string(const char *at) {
    char quote = *at;
    bool is_long = at[1] == quote && at[2] == quote;
    for (at += is_long ? 3 : 1; *at && (is_long || *at != '\n'); at++) {
        if (*at == '\\' && quote == '"' && at[1]) {
            at++;
        } else if (*at == quote && (!is_long || (at[1] == quote && at[2] == quote))) {
            return at + (is_long ? strspn(at, (char[]){quote, '\0'}) : 1);
        }
    }
    return NULL;
}

static const char *skip_key(const char *at, const char *map, struct key *key) {
    for (;; at++) {
        at += strspn(at, BLANK);
        bool is_quoted = *at == '"' || *at == '\'';
        const char *end = is_quoted ? skip_string(at) : at + strspn(at, BARE_KEY);
        if (!end || end == at) {
            return NULL;
        }
        const char *wanted = key->parts == 0 ? map : CLIENT_ENTRY_NAME;
        bool matches = (size_t)(end - at) == strlen(wanted) + (is_quoted ? 2 : 0) &&
                       strncmp(at + is_quoted, wanted, strlen(wanted)) == 0;
        key->matching += matches && key->matching == key->parts && key->parts < 2;
        key->parts++;
        at = end + strspn(end, BLANK);
        if (*at != '.') {
            return at;
        }
    }
}

static const char *skip_brackets(const char *at) {
    char closers[MAX_DEPTH];
    size_t depth = 0;
    do {
        if (*at == '"' || *at == '\'') {
            at = skip_string(at);
        } else if (*at == '#') {
            at += strcspn(at, "\n");
        } else if ((*at == '[' || *at == '{') && depth < MAX_DEPTH) {
            closers[depth++] = *at++ == '[' ? ']' : '}';
        } else if (depth && *at == closers[depth - 1]) {
            depth--;
            at++;
        } else {
            at = *at && !strchr("[]{}", *at) ? at + 1 : NULL;
        }
    } while (at && depth);
    return at;
}

static const char *skip_value(const char *at) {
    at += strspn(at, BLANK);
    if (*at == '"' || *at == '\'') {
        return skip_string(at);
    }
    if (*at == '[' || *at == '{') {
        return skip_brackets(at);
    }
    static const char *const words[] = {"true", "false", "inf", "nan"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strncmp(at, words[i], strlen(words[i])) == 0) {
            return at + strlen(words[i]);
        }
    }
    return *at && strchr("+-0123456789", *at) ? at + strspn(at, BARE_KEY "+.: ") : NULL; // a number or a date
}

static const char *skip_line_end(const char *at) {
    at += strspn(at, BLANK "\r");
    at += *at == '#' ? strcspn(at, "\n") : 0;
    return *at == '\n' ? at + 1 : *at ? NULL : at;
}

static const char *skip_header(const char *at, const char *map, struct key *table) {
    size_t brackets = at[1] == '[' ? 2 : 1;
    *table = (struct key){0};
    at = skip_key(at + brackets, map, table);
    return at && strncmp(at, "]]", brackets) == 0 ? at + brackets : NULL;
}

struct split {
    struct text entry; // the statements of its tables, less the first header
    struct text rest;
    bool has_entry;
};

// The blank line that set_entry puts before the table goes with it.
static void drop_blank_line(struct text *text) {
    const char *line_end = client_line_end(text_chars(text));
    size_t size = strlen(line_end);
    if (text->size > size && text->chars[text->size - size - 1] == '\n' &&
        strcmp(text->chars + text->size - size, line_end) == 0) {
        text_truncate(text, text->size - size);
    }
}

static bool split_entry(struct arena *arena, const char *text, const char *map, struct split *split,
                        struct error *err) {
    *split = (struct split){.entry.arena = arena, .rest.arena = arena};
    const char *line = client_after_byte_order_mark(text);
    text_add_bytes(&split->rest, text, (size_t)(line - text));
    for (struct key table = {0}; *line;) {
        const char *at = line + strspn(line, BLANK);
        bool is_header = *at == '[';
        bool is_statement = !skip_line_end(at);
        if (is_header) {
            at = skip_header(at, map, &table);
        } else if (is_statement) {
            struct key key = table;
            at = skip_key(at, map, &key);
            at = at && *at == '=' ? skip_value(at + 1) : NULL;
            if (at && !is_in_entry(table) && (is_in_entry(key) || key.matching == key.parts)) {
                return client_fail_at(text, line, "sets the servers inline, and not as tables", err);
            }
        }
        const char *end = at ? skip_line_end(at) : NULL;
        if (!end) {
            return client_fail_at(text, line, "is not valid TOML", err);
        }
        if (is_header && is_in_entry(table) && !split->has_entry) {
            split->has_entry = true;
            drop_blank_line(&split->rest);
        } else {
            text_add_bytes(is_statement && is_in_entry(table) ? &split->entry : &split->rest, line,
                           (size_t)(end - line));
        }
        line = end;
    }
    return true;
}

static const char *with_line_ends(struct arena *arena, const char *lines, const char *line_end) {
    struct text text = {.arena = arena};
    for (; *lines; lines++) {
        if (*lines == '\n') {
            text_add(&text, line_end);
        } else if (*lines != '\r') {
            text_add_char(&text, *lines);
        }
    }
    return text_chars(&text);
}

static const char *get_entry(struct arena *arena, const char *text, const char *map, struct error *err) {
    struct split split;
    return split_entry(arena, text, map, &split, err) ? with_line_ends(arena, text_chars(&split.entry), "\n") : NULL;
}

static const char *remove_entry(struct arena *arena, const char *text, const char *map, struct error *err) {
    struct split split;
    return split_entry(arena, text, map, &split, err) ? text_chars(&split.rest) : NULL;
}

static const char *set_entry(struct arena *arena, const char *text, const char *map, const char *entry,
                             struct error *err) {
    const char *present = get_entry(arena, text, map, err);
    if (!present || strcmp(present, entry) == 0) {
        return present ? text : NULL;
    }
    const char *rest = remove_entry(arena, text, map, err);
    if (!rest) {
        return NULL;
    }
    const char *separator = !*client_after_byte_order_mark(rest) ? "" : rest[strlen(rest) - 1] == '\n' ? "\n" : "\n\n";
    const char *table = arena_format(arena, "%s[%s." CLIENT_ENTRY_NAME "]\n%s", separator, map, entry);
    return arena_format(arena, "%s%s", rest, with_line_ends(arena, table, client_line_end(text)));
}

const struct client_format client_format_toml = {get_entry, set_entry, remove_entry};
