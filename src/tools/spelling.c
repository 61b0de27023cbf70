#include "tools/spelling.h"

#include "base/text.h"
#include "base/utf8.h"

static bool is_separator(char c) {
    return c == '_' || c == '-' || c == ' ';
}

static bool equal_up_to(const char *typed, const char *name, const char *name_end) {
    for (;; typed++, name++) {
        while (is_separator(*typed)) {
            typed++;
        }
        while (name < name_end && is_separator(*name)) {
            name++;
        }
        if (!*typed || name == name_end) {
            return !*typed && name == name_end;
        }
        if (utf8_lower((uint8_t)*typed) != utf8_lower((uint8_t)*name)) {
            return false;
        }
    }
}

bool spelling_equal(const char *typed, const char *name) {
    return equal_up_to(typed, name, name + strlen(name));
}

bool spelling_in_list(const char *typed, const char *names) {
    while (names && *names) {
        size_t size = strcspn(names, " ");
        if (equal_up_to(typed, names, names + size)) {
            return true;
        }
        names += size + (names[size] == ' ');
    }
    return false;
}

void nearest_offer(struct nearest *nearest, const char *name) {
    enum { SHORTEST_PART = 3, PART_DISTANCE = 2 };
    const char *typed = nearest->typed;
    unsigned distance = fold_edit_distance(typed, name);
    if ((strlen(typed) >= SHORTEST_PART && fold_contains(name, typed)) ||
        (strlen(name) >= SHORTEST_PART && fold_contains(typed, name))) {
        distance = MIN(distance, PART_DISTANCE);
    }
    size_t at = nearest->count;
    for (size_t i = nearest->count; i-- > 0;) {
        if (strcmp(nearest->names[i], name) == 0) {
            return;
        }
        at = distance < nearest->distances[i] ? i : at;
    }
    if (at == NEAREST_COUNT) {
        return;
    }
    nearest->count = MIN(nearest->count + 1, NEAREST_COUNT);
    for (size_t i = nearest->count - 1; i > at; i--) {
        nearest->names[i] = nearest->names[i - 1];
        nearest->distances[i] = nearest->distances[i - 1];
    }
    nearest->names[at] = name;
    nearest->distances[at] = distance;
}

const char *list_separator(size_t index, size_t count) {
    if (index == 0) {
        return "";
    }
    return index + 1 == count ? " and " : ", ";
}

const char *nearest_text(struct arena *arena, const struct nearest *nearest) {
    struct text text = {.arena = arena};
    for (size_t i = 0; i < nearest->count; i++) {
        text_format(&text, "%s%.200s", list_separator(i, nearest->count), nearest->names[i]);
    }
    return text_chars(&text);
}
