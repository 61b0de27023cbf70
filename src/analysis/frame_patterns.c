#include "analysis/frame_patterns.h"

#include <string.h>

#include "base/utf8.h"

// The next character in lower case, and its size; a byte that is not UTF-8 stands for itself.
static size_t next_lower(const char *text, uint32_t *lower) {
    *lower = (uint8_t)*text;
    if (*lower < 0x80) {
        *lower += *lower >= 'A' && *lower <= 'Z' ? 'a' - 'A' : 0;
        return 1;
    }
    size_t available = 1;
    while (available < UTF8_MAX_SIZE && text[available]) {
        available++;
    }
    size_t size = utf8_decode(text, available, lower);
    *lower = size ? utf8_lower(*lower) : (uint8_t)*text;
    return size ? size : 1;
}

// Each run between stars is matched at its first place, so the work never grows beyond the product of the lengths.
static bool matches(const char *pattern, const char *name) {
    const char *run = pattern;
    const char *run_at = name;
    while (*pattern) {
        if (*pattern == '*') {
            run = ++pattern;
            run_at = name;
            continue;
        }
        if (!*name) {
            return false;
        }
        uint32_t wanted, found;
        pattern += next_lower(pattern, &wanted);
        name += next_lower(name, &found);
        if (wanted != found) {
            run_at += next_lower(run_at, &found);
            pattern = run;
            name = run_at;
        }
    }
    return true;
}

bool frame_patterns_match(const struct frame_patterns *patterns, const char *name) {
    for (size_t i = 0; i < patterns->count; i++) {
        if (*patterns->items[i] && matches(patterns->items[i], name)) {
            return true;
        }
    }
    return false;
}
