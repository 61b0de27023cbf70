// What one place answered when it was asked for a file.
#pragma once

#include "base/array.h"
#include "base/error.h"

// From the least to the most telling: a search is summed up by its highest.
enum attempt_result {
    ATTEMPT_NOT_FOUND,
    ATTEMPT_OFFLINE,
    ATTEMPT_UNAVAILABLE, // worth trying again
    ATTEMPT_DENIED,
    ATTEMPT_NOT_ALLOWED,
    ATTEMPT_BAD_FILE,
    ATTEMPT_MISMATCH,
    ATTEMPT_PENDING,
    ATTEMPT_FOUND,
};

struct attempt {
    enum attempt_result result;
    const char *place;              // a path or an address, without secrets
    const char *detail, *next_step; // sentences, or NULL
    bool is_remembered;             // the place was not asked this time
    bool is_fallback;               // about the second choice of file
};
struct attempts ARRAY_OF(struct attempt);

// The public spelling, such as "not_found".
const char *attempt_result_name(enum attempt_result result);

struct attempt attempt_failed(struct arena *arena, enum attempt_result result, const char *place,
                              const struct error *err);

// For an error of opening, verifying or reading a file.
struct attempt attempt_at_file(struct arena *arena, const char *place, const struct error *err);

struct attempt attempt_copy(struct arena *arena, struct attempt attempt);

// The first of the most telling among those about the first choice of file; NULL if there is none.
const struct attempt *attempts_verdict(const struct attempts *attempts);
