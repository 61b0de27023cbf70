#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

PRINTF_LIKE(2, 0) static void write_sentence(char *out, const char *format, va_list arguments) {
    (void)vsnprintf(out, ERROR_TEXT_SIZE, format, arguments);
    utf8_repair(out);
}

void error_set(struct error *err, enum error_code code, const char *format, ...) {
    if (err->code != ERROR_CODE_NONE) {
        return;
    }
    err->code = code;
    va_list arguments;
    va_start(arguments, format);
    write_sentence(err->cause, format, arguments);
    va_end(arguments);
}

void error_suggest(struct error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_sentence(err->next_step, format, arguments);
    va_end(arguments);
}

void error_set_out_of_memory(struct error *err) {
    if (err->code != ERROR_CODE_NONE) {
        return;
    }
    error_set(err, ERROR_CODE_OUT_OF_MEMORY, "There is not enough memory for this request.");
    error_suggest(err, "Narrow the scope, unload other traces, or raise --memory-limit.");
}

struct error_message error_message(const struct error *err) {
    struct error_message message;
    (void)snprintf(message.chars, sizeof message.chars, "%s%s%s", err->cause, err->next_step[0] ? " " : "",
                   err->next_step);
    return message;
}

const char *error_code_name(enum error_code code) {
    static const char *const names[] = {
        [ERROR_CODE_NONE] = "none",
        [ERROR_CODE_INVALID_ARGUMENT] = "invalid_argument",
        [ERROR_CODE_UNAUTHENTICATED] = "unauthenticated",
        [ERROR_CODE_FORBIDDEN] = "forbidden",
        [ERROR_CODE_NOT_FOUND] = "not_found",
        [ERROR_CODE_CONFLICT] = "conflict",
        [ERROR_CODE_TOO_LARGE] = "too_large",
        [ERROR_CODE_BAD_TRACE] = "bad_trace",
        [ERROR_CODE_BAD_SYMBOLS] = "bad_symbols",
        [ERROR_CODE_RATE_LIMITED] = "rate_limited",
        [ERROR_CODE_CANCELLED] = "cancelled",
        [ERROR_CODE_TIMED_OUT] = "timed_out",
        [ERROR_CODE_OUT_OF_MEMORY] = "out_of_memory",
        [ERROR_CODE_NO_SPACE] = "no_space",
        [ERROR_CODE_UNAVAILABLE] = "unavailable",
        [ERROR_CODE_IO] = "io_error",
        [ERROR_CODE_INTERNAL] = "internal_error",
    };
    return names[code];
}
