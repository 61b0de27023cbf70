#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/platform/system.h"

uint64_t hash_seed;
static uint8_t secret[XXH3_SECRET_DEFAULT_SIZE]; // XXH3 would derive it from the seed for each long input

__attribute__((constructor)) static void choose_seed(void) {
    if (!system_random(&hash_seed, sizeof hash_seed)) {
        hash_seed = (uint64_t)system_monotonic_ns();
    }
    XXH3_generateSecret_fromSeed(secret, hash_seed);
}

uint64_t hash_bytes(const void *bytes, size_t size) {
    return XXH3_64bits_withSeed(bytes, size, hash_seed);
}

struct wide_hash hash_bytes_wide(const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits_withSecretandSeed(bytes, size, secret, sizeof secret, hash_seed);
    return (struct wide_hash){hash.low64, hash.high64};
}
