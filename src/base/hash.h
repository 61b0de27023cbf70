// Hashes for tables whose keys come from untrusted input. The seed differs in each run, so a file cannot be built to
// collide, and no result may depend on a hash's value.
#pragma once

#include "base/compiler.h"

extern uint64_t hash_seed;

uint64_t hash_bytes(const void *bytes, size_t size);

// Wide enough to stand for the bytes themselves.
struct wide_hash {
    uint64_t low, high;
};

struct wide_hash hash_bytes_wide(const void *bytes, size_t size);

static inline uint64_t hash_fold(uint64_t a, uint64_t b) {
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_pair(uint64_t a, uint64_t b) {
    return hash_fold(hash_fold(a ^ hash_seed, 0x9e3779b97f4a7c15) ^ b, 0xbf58476d1ce4e5b9);
}
