// Every allocation of ours, counted against one budget. Running out fails one request, never the process.
#pragma once

#include "base/compiler.h"

// Zeroed. NULL when the budget or the system refuses.
MUST_USE void *memory_alloc(size_t size);

// As realloc: new bytes are not zeroed, and on failure the old block stays.
MUST_USE void *memory_resize(void *block, size_t size);

void memory_free(void *block);

MUST_USE char *memory_copy_string(const char *text);

// In bytes; 0 means no limit.
void memory_set_limit(size_t limit);
size_t memory_limit(void);
size_t memory_in_use(void);

// Called, on the allocating thread, when a request would pass the limit. It frees something that can be rebuilt and
// returns whether it did. It must not allocate, nor wait for a lock that is held while allocating.
void memory_set_reclaimer(bool (*reclaim)(void *context), void *context);

// For tests: the allocation that many from now fails, once. 0 turns this off. Returns how many were still to go.
uint64_t memory_fail_at(uint64_t countdown);
