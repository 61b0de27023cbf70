#include "analysis/events/number.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/utf8.h"

bool number_of_value(const struct value *value, struct number *number) {
    if (value->kind == VALUE_REAL) {
        *number = (struct number){.real = value->real, .is_real = true};
        return isfinite(value->real);
    }
    if (value->kind <= VALUE_SIGNED) {
        *number = number_of_integer(value->kind == VALUE_SIGNED ? (__int128)(int64_t)value->number : value->number);
    }
    return value->kind <= VALUE_SIGNED;
}

bool number_parse(const char *text, struct number *number) {
    bool is_negative = *text == '-';
    const char *digits = text + is_negative;
    if (*digits != '.' && (*digits < '0' || *digits > '9')) {
        return false;
    }
    char *end;
    errno = 0;
    __int128 magnitude = strtoull(digits, &end, fold_starts_with(digits, "0x") ? 16 : 10);
    if (!*end && !errno) {
        *number = number_of_integer(is_negative ? -magnitude : magnitude);
        return true;
    }
    *number = (struct number){.real = strtod(text, &end), .is_real = true};
    return !*end && isfinite(number->real);
}
