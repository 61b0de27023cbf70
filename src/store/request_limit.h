// Each user's allowance of requests: a minute's worth at once, refilled evenly.
#pragma once

#include "store/caller.h"
#include "store/store.h"

// Counts one request. Fails with ERROR_CODE_RATE_LIMITED and the seconds to wait.
MUST_USE bool store_admit_request(struct store *store, const struct caller *caller, unsigned *retry_after_seconds,
                                  struct error *err);
