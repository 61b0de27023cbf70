// Wall-clock time, as microseconds since 1970 UTC, and its ISO 8601 spelling.
#pragma once

#include "base/compiler.h"

struct timestamp_text {
    char chars[48];
};

static inline int64_t timestamp_from_filetime(uint64_t filetime) {
    return (int64_t)(filetime / 10) - 11644473600000000;
}

// 2024-05-06T07:08:09.123456Z
struct timestamp_text timestamp_text(int64_t unix_us);

// Takes a date, or a date, 'T' or a space and a time with optional seconds, fraction and zone. Text with no zone is
// read as UTC, with `has_zone` false.
MUST_USE bool timestamp_parse(const char *text, int64_t *unix_us, bool *has_zone);
