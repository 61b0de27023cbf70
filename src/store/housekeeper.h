// A server's upkeep: what a crash left is cleared at the start, and what has expired every few minutes.
#pragma once

#include "store/state.h"

MUST_USE struct housekeeper *housekeeper_start(struct store *store, struct error *err);
void housekeeper_stop(struct housekeeper *housekeeper);

// One round, as if it were that time.
void housekeeping_run(struct store *store, int64_t now_us);
