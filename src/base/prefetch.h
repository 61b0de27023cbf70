// Asks the processor to fetch memory that will be needed soon.
#pragma once

// GCC takes a function that only prefetches to have no effect, and drops the calls to it. The empty statement is one.
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}
