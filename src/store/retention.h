// Keeps the data folder within its limits of age and size.
#pragma once

#include "store/state.h"

// With no --retention-size, indexes and unpacked archives still have these limits.
enum { DERIVED_MAX_IDLE_DAYS = 30 };
#define DERIVED_DEFAULT_MAX_SIZE (UINT64_C(20) << 30)

// Removes what can be rebuilt first, and then the uploads used longest ago. It spares those that are pinned, a
// baseline or cited by a handoff, and `spared`, which may be NULL. Only a server removes uploads.
void retention_apply(struct store *store, const char *spared);

// The same, as if it were that time.
void retention_apply_at(struct store *store, const char *spared, int64_t now_us);

// Removes the files of deleted uploads, with all that was derived from them. What cannot go now goes next time.
void discards_remove(struct store *store);
