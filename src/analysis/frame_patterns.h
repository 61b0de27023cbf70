// Patterns that pick frames by name.
#pragma once

#include "base/compiler.h"

// Parts of frame names, in any letter case, where '*' stands for any text.
struct frame_patterns {
    const char *const *items;
    size_t count;
};

bool frame_patterns_match(const struct frame_patterns *patterns, const char *name);
