// An error with a code for programs, and a cause and a next step for the reader.
#pragma once

#include "base/compiler.h"

enum error_code {
    ERROR_CODE_NONE,
    ERROR_CODE_INVALID_ARGUMENT,
    ERROR_CODE_UNAUTHENTICATED,
    ERROR_CODE_FORBIDDEN,
    ERROR_CODE_NOT_FOUND,
    ERROR_CODE_CONFLICT,
    ERROR_CODE_TOO_LARGE, // input passed a stated limit
    ERROR_CODE_BAD_TRACE,
    ERROR_CODE_BAD_SYMBOLS,
    ERROR_CODE_RATE_LIMITED,
    ERROR_CODE_CANCELLED,
    ERROR_CODE_TIMED_OUT,
    ERROR_CODE_OUT_OF_MEMORY,
    ERROR_CODE_NO_SPACE,
    ERROR_CODE_UNAVAILABLE, // worth trying again later
    ERROR_CODE_IO,
    ERROR_CODE_INTERNAL,
};

enum { ERROR_TEXT_SIZE = 768 };

// The caller owns it and starts it at zero, so reporting needs no allocation.
// Both texts are whole sentences in valid UTF-8.
struct error {
    enum error_code code;
    char cause[ERROR_TEXT_SIZE];
    char next_step[ERROR_TEXT_SIZE];
};

struct error_message {
    char chars[2 * ERROR_TEXT_SIZE];
};

// The first cause stays: this does nothing to an error that is already set.
void error_set(struct error *err, enum error_code code, const char *format, ...) PRINTF_LIKE(3, 4);

// The last suggestion wins, since a higher layer knows the flags and tools.
void error_suggest(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

// `return FAIL(err, code, "Do this next.", "Cause %s.", name);` in a function that returns bool.
#define FAIL(err, code, next_step, ...) (error_set(err, code, __VA_ARGS__), error_suggest(err, "%s", next_step), false)

void error_set_out_of_memory(struct error *err);

static inline bool fail_out_of_memory(struct error *err) {
    error_set_out_of_memory(err);
    return false;
}

// The cause and then the next step.
struct error_message error_message(const struct error *err);

// The public spelling, such as "invalid_argument".
const char *error_code_name(enum error_code code);
