// What each user may store: their uploads, finished or resumable, their symbols, their exports and their handoffs.
#pragma once

#include "store/catalog.h"

// How many more bytes they may store; UINT64_MAX with no quota.
uint64_t quota_left(const struct store *store, struct transaction *tx, const char *user);

// Fails with ERROR_CODE_TOO_LARGE.
MUST_USE bool quota_check(const struct store *store, uint64_t size, uint64_t left, struct error *err);
