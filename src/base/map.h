// A hash map from a pair of integers to a 32-bit value, usually a row number in an array beside it.
// It cannot be iterated, because its order differs from run to run.
#pragma once

#include "base/arena.h"

struct map_slot;

// Starts at zero.
struct map {
    struct map_slot *slots;
    size_t capacity;
    size_t count;
};

// NULL if the key is absent. The pointer lasts until the next insertion or removal.
uint32_t *map_find(const struct map *map, uint64_t a, uint64_t b);

// The key's value, which is 0 if it was just added. NULL when memory runs out.
MUST_USE uint32_t *map_insert(struct arena *arena, struct map *map, uint64_t a, uint64_t b);

// False when memory runs out.
bool map_put(struct arena *arena, struct map *map, uint64_t a, uint64_t b, uint32_t value);

void map_remove(struct map *map, uint64_t a, uint64_t b);
void map_release(struct arena *arena, struct map *map);

static inline uint32_t map_get(const struct map *map, uint64_t a, uint64_t b, uint32_t absent) {
    const uint32_t *value = map_find(map, a, b);
    return value ? *value : absent;
}
