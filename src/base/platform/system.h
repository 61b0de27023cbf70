// Clocks, randomness and facts about the machine.
#pragma once

#include "base/arena.h"

int64_t system_monotonic_ns(void);
int64_t system_unix_us(void);
void system_sleep_ms(unsigned milliseconds);

static inline int64_t system_monotonic_ms(void) {
    return system_monotonic_ns() / 1000000;
}

// Fit for secrets.
MUST_USE bool system_random(void *bytes, size_t size);

unsigned system_processor_count(void);
uint64_t system_memory_size(void);
uint32_t system_process_id(void);

// UTF-8, or NULL if it is not set.
const char *system_environment(struct arena *arena, const char *name);
