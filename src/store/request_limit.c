#include "store/request_limit.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/platform/system.h"
#include "store/state.h"

#define NS_PER_SECOND INT64_C(1000000000)
#define BURST_NS (60 * NS_PER_SECOND)

// Each request moves a user's `spent_until_ns` on by its share of a minute. One that is in the past says nothing, so
// its place can go to another user.
struct allowance {
    struct allowance *next;
    int64_t spent_until_ns;
    char user[USER_NAME_SIZE];
};

struct request_limits {
    pthread_mutex_t lock;
    struct allowance *first;
};

struct request_limits *request_limits_create(void) {
    struct request_limits *limits = memory_alloc(sizeof *limits);
    if (limits) {
        pthread_mutex_init(&limits->lock, NULL);
    }
    return limits;
}

void request_limits_destroy(struct request_limits *limits) {
    if (!limits) {
        return;
    }
    while (limits->first) {
        struct allowance *allowance = limits->first;
        limits->first = allowance->next;
        memory_free(allowance);
    }
    pthread_mutex_destroy(&limits->lock);
    memory_free(limits);
}

static struct allowance *allowance_of(struct request_limits *limits, const char *user, int64_t now_ns) {
    struct allowance *vacant = NULL;
    for (struct allowance *allowance = limits->first; allowance; allowance = allowance->next) {
        if (strcmp(allowance->user, user) == 0) {
            return allowance;
        }
        vacant = allowance->spent_until_ns <= now_ns ? allowance : vacant;
    }
    if (!vacant) {
        vacant = memory_alloc(sizeof *vacant);
        if (!vacant) {
            return NULL;
        }
        vacant->next = limits->first;
        limits->first = vacant;
    }
    (void)snprintf(vacant->user, sizeof vacant->user, "%s", user);
    return vacant;
}

bool store_admit_request(struct store *store, const struct caller *caller, unsigned *retry_after_seconds,
                         struct error *err) {
    unsigned per_minute = store->options.requests_per_minute;
    if (!per_minute) {
        return true;
    }
    int64_t now_ns = system_monotonic_ns();
    pthread_mutex_lock(&store->request_limits->lock);
    struct allowance *allowance = allowance_of(store->request_limits, caller->name, now_ns);
    int64_t until_ns = (allowance ? MAX(allowance->spent_until_ns, now_ns) : now_ns) + BURST_NS / per_minute;
    int64_t excess_ns = until_ns - now_ns - BURST_NS;
    if (allowance && excess_ns <= 0) {
        allowance->spent_until_ns = until_ns;
    }
    pthread_mutex_unlock(&store->request_limits->lock);
    if (excess_ns <= 0) {
        return true;
    }
    *retry_after_seconds = (unsigned)((excess_ns + NS_PER_SECOND - 1) / NS_PER_SECOND);
    error_set(err, ERROR_CODE_RATE_LIMITED, "You have passed the limit of %u requests a minute.", per_minute);
    error_suggest(err, "Try again in %u s.", *retry_after_seconds);
    return false;
}
