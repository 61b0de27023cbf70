#include "symbols/attempt.h"

const char *attempt_result_name(enum attempt_result result) {
    static const char *const names[] = {
        [ATTEMPT_NOT_FOUND] = "not_found", [ATTEMPT_OFFLINE] = "offline",         [ATTEMPT_UNAVAILABLE] = "unavailable",
        [ATTEMPT_DENIED] = "denied",       [ATTEMPT_NOT_ALLOWED] = "not_allowed", [ATTEMPT_BAD_FILE] = "bad_file",
        [ATTEMPT_MISMATCH] = "mismatch",   [ATTEMPT_PENDING] = "pending",         [ATTEMPT_FOUND] = "found",
    };
    return names[result];
}

struct attempt attempt_failed(struct arena *arena, enum attempt_result result, const char *place,
                              const struct error *err) {
    return attempt_copy(arena, (struct attempt){result, place, err->cause, err->next_step});
}

struct attempt attempt_at_file(struct arena *arena, const char *place, const struct error *err) {
    switch (err->code) {
    case ERROR_CODE_NOT_FOUND:
        return attempt_failed(arena, ATTEMPT_NOT_FOUND, place, err);
    case ERROR_CODE_CONFLICT:
        return attempt_failed(arena, ATTEMPT_MISMATCH, place, err);
    case ERROR_CODE_FORBIDDEN:
        return attempt_failed(arena, ATTEMPT_DENIED, place, err);
    case ERROR_CODE_BAD_SYMBOLS:
    case ERROR_CODE_TOO_LARGE:
    case ERROR_CODE_INVALID_ARGUMENT:
        return attempt_failed(arena, ATTEMPT_BAD_FILE, place, err);
    default:
        return attempt_failed(arena, ATTEMPT_UNAVAILABLE, place, err);
    }
}

static const char *copy_text(struct arena *arena, const char *text) {
    return text && *text ? arena_string(arena, text) : NULL;
}

struct attempt attempt_copy(struct arena *arena, struct attempt attempt) {
    attempt.place = arena_string(arena, attempt.place ? attempt.place : "");
    attempt.detail = copy_text(arena, attempt.detail);
    attempt.next_step = copy_text(arena, attempt.next_step);
    return attempt;
}

const struct attempt *attempts_verdict(const struct attempts *attempts) {
    const struct attempt *verdict = NULL;
    for (size_t i = 0; i < attempts->count; i++) {
        const struct attempt *attempt = &attempts->items[i];
        if (!attempt->is_fallback && (!verdict || attempt->result > verdict->result)) {
            verdict = attempt;
        }
    }
    return verdict;
}
