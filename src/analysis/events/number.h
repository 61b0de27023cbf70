// A field's number, kept exact whether it is signed, unsigned or real.
#pragma once

#include "trace/schema/payload.h"

struct number {
    __int128 integer;
    double real; // the same value, as near as a double comes
    bool is_real;
};

static inline struct number number_of_integer(__int128 integer) {
    return (struct number){integer, (double)integer};
}

// False for text, bytes, an array, a structure, an infinity and NaN.
bool number_of_value(const struct value *value, struct number *number);

// Decimal, real, or hex after "0x". False for anything else.
bool number_parse(const char *text, struct number *number);

static inline int number_compare(const struct number *a, const struct number *b) {
    return a->is_real || b->is_real ? COMPARE(a->real, b->real) : COMPARE(a->integer, b->integer);
}

static inline struct number number_add(struct number a, struct number b) {
    return a.is_real || b.is_real ? (struct number){.real = a.real + b.real, .is_real = true}
                                  : number_of_integer(a.integer + b.integer);
}
