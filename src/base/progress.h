// How long work reports where it is, and learns that nobody wants it any more.
#pragma once

#include "base/error.h"

// Either function may be NULL, and so may a pointer to the whole. Both are called on the thread that was given it.
struct progress {
    // `done` of `total` is within the phase, which is a short fixed phrase such as "reading". `total` may be 0.
    void (*report)(void *context, const char *phase, uint64_t done, uint64_t total);
    bool (*is_cancelled)(void *context);
    void *context;
};

static inline bool progress_is_cancelled(const struct progress *progress) {
    return progress && progress->is_cancelled && progress->is_cancelled(progress->context);
}

// Reports, and fails if the work was cancelled.
MUST_USE static inline bool progress_step(const struct progress *progress, const char *phase, uint64_t done,
                                          uint64_t total, struct error *err) {
    if (progress && progress->report) {
        progress->report(progress->context, phase, done, total);
    }
    return !progress_is_cancelled(progress) ||
           FAIL(err, ERROR_CODE_CANCELLED, "Call again to start it anew.", "The work was cancelled.");
}
