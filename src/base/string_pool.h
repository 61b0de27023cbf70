// Numbers distinct strings (or any bytes) 0, 1, 2... in the order first seen. Number 0 is always "".
#pragma once

#include "base/array.h"

// Starts at zero but for `arena`.
struct string_pool {
    struct arena *arena;
    ARRAY(char) chars;    // each string, then a zero byte
    ARRAY(uint64_t) ends; // where string n + 1 ends in `chars`, its zero byte included
    uint64_t *slots;      // the hash's top half, then the number
    size_t slot_count;
};

// 0, with the arena's `failed` set, when memory runs out.
uint32_t string_pool_add(struct string_pool *pool, const void *bytes, size_t size);
uint32_t string_pool_add_text(struct string_pool *pool, const char *text);

// 0 if absent.
uint32_t string_pool_find(const struct string_pool *pool, const void *bytes, size_t size);

// Lasts until the next addition.
const char *string_pool_text(const struct string_pool *pool, uint32_t number);
size_t string_pool_size(const struct string_pool *pool, uint32_t number);

// One more than the highest number.
static inline size_t string_pool_count(const struct string_pool *pool) {
    return pool->ends.count + 1;
}
