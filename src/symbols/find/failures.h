// Failed downloads, kept as one small file each, so that a restart or a second process does not repeat them.
#pragma once

#include "symbols/attempt.h"
#include "symbols/service.h"

enum { FAILURES_MAX = 100000 };

struct failure {
    struct attempt attempt;
    int64_t until_unix_us;
};
struct failures ARRAY_OF(struct failure);

// `subject` is any text that stands for the request. It may hold secrets, and only its hash is stored.
bool failure_recall(struct arena *arena, const struct symbol_service *service, const char *subject,
                    struct attempt *attempt);
void failure_remember(struct symbol_service *service, const char *subject, const struct attempt *attempt);

// Those still in force, by place. The others are removed.
struct failures failures_list(struct arena *arena, const struct symbol_service *service);

MUST_USE bool failures_clear(const struct symbol_service *service, struct error *err);
