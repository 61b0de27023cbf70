#include <cjson/cJSON.h>

#include "cli/register/client_format.h"

enum { MAX_DEPTH = 200 };

#define SPACE " \t\r\n"

// `at` is NULL once the text has proved wrong.
struct scanner {
    const char *at;
    const char *fault_at;
};

// One object, and the member of it that was looked for.
struct object {
    const char *open;      // its '{'
    const char *first_key; // NULL if it is empty
    const char *key, *value, *value_end;
    const char *comma_before, *comma_after;
    bool has_key_twice;
};

static bool stop(struct scanner *in) {
    in->fault_at = in->at ? in->at : in->fault_at;
    in->at = NULL;
    return false;
}

// Gives the next character that is no space or comment.
static char peek(struct scanner *in) {
    while (in->at) {
        in->at += strspn(in->at, SPACE);
        if (strncmp(in->at, "//", 2) == 0) {
            in->at += strcspn(in->at, "\r\n");
        } else if (strncmp(in->at, "/*", 2) == 0 && strstr(in->at + 2, "*/")) {
            in->at = strstr(in->at + 2, "*/") + 2;
        } else {
            return *in->at;
        }
    }
    return '\0';
}

static bool take(struct scanner *in, char c) {
    if (peek(in) != c || !in->at) {
        return false;
    }
    in->at++;
    return true;
}

static bool skip_string(struct scanner *in) {
    if (!take(in, '"')) {
        return stop(in);
    }
    for (; *in->at != '"'; in->at++) {
        bool is_escape = *in->at == '\\';
        in->at += is_escape;
        if ((unsigned char)*in->at < ' ' || (is_escape && !strchr("\"\\/bfnrtu", *in->at))) {
            return stop(in);
        }
    }
    in->at++;
    return true;
}

static bool skip_word(struct scanner *in) {
    size_t size = in->at ? strcspn(in->at, SPACE ",]}/") : 0;
    const char *end = NULL;
    cJSON *word = size && !strchr("[{", *in->at) ? cJSON_ParseWithLengthOpts(in->at, size, &end, false) : NULL;
    cJSON_Delete(word);
    if (!word || end != in->at + size) {
        return stop(in);
    }
    in->at = end;
    return true;
}

static bool skip_value(struct scanner *in, unsigned depth);

static bool scan_object(struct scanner *in, const char *wanted, unsigned depth, struct object *found) {
    if (!take(in, '{')) {
        return stop(in);
    }
    *found = (struct object){.open = in->at - 1};
    for (const char *comma = NULL; !take(in, '}');) {
        const char *key = in->at;
        if ((found->first_key && !comma) || !skip_string(in)) {
            return stop(in);
        }
        bool is_wanted =
            wanted && (size_t)(in->at - key) == strlen(wanted) + 2 && !strncmp(key + 1, wanted, strlen(wanted));
        found->first_key = found->first_key ? found->first_key : key;
        const char *value = take(in, ':') && peek(in) ? in->at : NULL;
        if (!value || !skip_value(in, depth + 1)) {
            return stop(in);
        }
        const char *value_end = in->at;
        const char *comma_after = take(in, ',') ? in->at - 1 : NULL;
        if (is_wanted) {
            *found = (struct object){found->open, found->first_key,  key, value, value_end, comma,
                                     comma_after, found->key != NULL};
        }
        comma = comma_after;
    }
    return true;
}

static bool skip_value(struct scanner *in, unsigned depth) {
    if (depth > MAX_DEPTH) {
        return stop(in);
    }
    if (peek(in) == '{') {
        return scan_object(in, NULL, depth, &(struct object){0});
    }
    if (!take(in, '[')) {
        return peek(in) == '"' ? skip_string(in) : skip_word(in);
    }
    while (!take(in, ']')) {
        if (!skip_value(in, depth + 1) || (!take(in, ',') && peek(in) != ']')) {
            return stop(in);
        }
    }
    return true;
}

// Both stay zero for a file with nothing but comments, and `servers` for one without the map.
struct document {
    struct object root, servers;
};

static bool scan(const char *text, const char *map, struct document *document, struct error *err) {
    *document = (struct document){0};
    struct scanner in = {.at = client_after_byte_order_mark(text)};
    if (peek(&in) && (!scan_object(&in, map, 0, &document->root) || (peek(&in) && !stop(&in)))) {
        return client_fail_at(text, in.fault_at, "is not valid JSON", err);
    }
    in.at = document->root.value;
    if (in.at && !scan_object(&in, CLIENT_ENTRY_NAME, 0, &document->servers)) {
        return client_fail_at(text, document->root.value, "should hold an object of servers", err);
    }
    const struct object *repeated = document->root.has_key_twice ? &document->root : &document->servers;
    return !repeated->has_key_twice || client_fail_at(text, repeated->key, "repeats a key", err);
}

static const char *splice(struct arena *arena, const char *text, const char *from, const char *to, const char *added) {
    return arena_format(arena, "%.*s%s%s", (int)(from - text), text, added, to);
}

static const char *get_entry(struct arena *arena, const char *text, const char *map, struct error *err) {
    struct document document;
    if (!scan(text, map, &document, err)) {
        return NULL;
    }
    const struct object *servers = &document.servers;
    return servers->key ? arena_format(arena, "%.*s", (int)(servers->value_end - servers->value), servers->value) : "";
}

static bool means_the_same(const char *value, const char *value_end, const char *entry) {
    cJSON *present = cJSON_ParseWithLength(value, (size_t)(value_end - value));
    cJSON *wanted = cJSON_Parse(entry);
    bool is_same = cJSON_Compare(present, wanted, true);
    cJSON_Delete(present);
    cJSON_Delete(wanted);
    return is_same;
}

// The indentation of the outermost members.
static const char *indent_of(struct arena *arena, const struct object *root) {
    const char *start = root->first_key;
    while (start && (start[-1] == ' ' || start[-1] == '\t')) {
        start--;
    }
    return start && start[-1] == '\n' ? arena_format(arena, "%.*s", (int)(root->first_key - start), start) : "  ";
}

// A first member with its own comma leaves every other line as it was.
static const char *insert_first(struct arena *arena, const char *text, const struct object *object, const char *member,
                                const char *closing_line) {
    const char *after = object->first_key ? "," : object->open[1] == '}' ? closing_line : "";
    return splice(arena, text, object->open + 1, object->open + 1, arena_format(arena, "%s%s", member, after));
}

static const char *set_entry(struct arena *arena, const char *text, const char *map, const char *entry,
                             struct error *err) {
    struct document document;
    if (!scan(text, map, &document, err)) {
        return NULL;
    }
    const struct object *servers = &document.servers;
    if (servers->key) {
        return means_the_same(servers->value, servers->value_end, entry)
                   ? text
                   : splice(arena, text, servers->value, servers->value_end, entry);
    }
    const char *line_end = client_line_end(text);
    const char *indent = indent_of(arena, &document.root);
    const char *new_line = arena_format(arena, "%s%s", line_end, indent);
    const char *member = arena_format(arena, "%s%s\"" CLIENT_ENTRY_NAME "\": %s", new_line, indent, entry);
    if (servers->open) {
        return insert_first(arena, text, servers, member, new_line);
    }
    member = arena_format(arena, "%s\"%s\": {%s%s}", new_line, map, member, new_line);
    if (document.root.open) {
        return insert_first(arena, text, &document.root, member, line_end);
    }
    const char *separator = *client_after_byte_order_mark(text) ? line_end : "";
    return arena_format(arena, "%s%s{%s%s}%s", text, separator, member, line_end, line_end);
}

static const char *remove_entry(struct arena *arena, const char *text, const char *map, struct error *err) {
    struct document document;
    if (!scan(text, map, &document, err)) {
        return NULL;
    }
    const struct object *servers = &document.servers;
    if (!servers->key) {
        return text;
    }
    const char *comma = servers->comma_after ? servers->comma_after : servers->comma_before;
    const char *start = servers->key;
    while (strchr(SPACE, start[-1])) {
        start--;
    }
    // The line end before the member may be what ends a comment.
    if (start - 1 != servers->open && start - 1 != servers->comma_before) {
        start = servers->key;
    }
    struct text edited = {.arena = arena};
    for (const char *at = text; *at; at++) {
        if (at != comma && (at < start || at >= servers->value_end)) {
            text_add_char(&edited, *at);
        }
    }
    return text_chars(&edited);
}

const struct client_format client_format_json = {get_entry, set_entry, remove_entry};
