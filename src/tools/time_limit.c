#include "tools/time_limit.h"

#include "base/platform/system.h"

static bool has_passed(const struct time_limit *limit) {
    return limit->seconds && system_monotonic_ns() >= limit->end_ns;
}

static void report(void *context, const char *phase, uint64_t done, uint64_t total) {
    const struct progress *callers = ((const struct time_limit *)context)->callers;
    callers->report(callers->context, phase, done, total);
}

static bool is_cancelled(void *context) {
    const struct time_limit *limit = context;
    return has_passed(limit) || progress_is_cancelled(limit->callers);
}

const struct progress *time_limit_begin(struct time_limit *limit, unsigned seconds, const struct progress *callers) {
    *limit = (struct time_limit){
        .progress = {callers && callers->report ? report : NULL, is_cancelled, limit},
        .callers = callers,
        .seconds = seconds,
        .end_ns = system_monotonic_ns() + seconds * INT64_C(1000000000),
    };
    return seconds ? &limit->progress : callers;
}

void time_limit_explain(const struct time_limit *limit, struct error *err) {
    if (err->code == ERROR_CODE_CANCELLED && has_passed(limit)) {
        *err = (struct error){0};
        error_set(err, ERROR_CODE_TIMED_OUT, "The call ran past this server's limit of %u s.", limit->seconds);
        error_suggest(err, "Narrow its scope, or have --call-seconds raised.");
    }
}
