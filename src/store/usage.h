// When each trace was last used. Uses gather in memory, so that a question costs no write to the catalog.
#pragma once

#include "store/state.h"

struct usage *usage_create(void);
void usage_destroy(struct usage *usage);

void usage_note(struct store *store, const char *reference);

// Call it before reading `used_us`. A failure only loses those times.
void usage_save(struct store *store);
