#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/platform/system.h"

uint64_t hash_seed;

__attribute__((constructor)) static void choose_seed(void) {
    if (!system_random(&hash_seed, sizeof hash_seed)) {
        hash_seed = (uint64_t)system_monotonic_ns();
    }
}

uint64_t hash_bytes(const void *bytes, size_t size) {
    return XXH3_64bits_withSeed(bytes, size, hash_seed);
}
