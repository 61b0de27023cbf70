#include "base/string_pool.h"

#include <string.h>

#include "base/hash.h"

static size_t start_of(const struct string_pool *pool, uint32_t number) {
    return number > 1 ? pool->ends.items[number - 2] : 0;
}

const char *string_pool_text(const struct string_pool *pool, uint32_t number) {
    return number ? pool->chars.items + start_of(pool, number) : "";
}

size_t string_pool_size(const struct string_pool *pool, uint32_t number) {
    return number ? pool->ends.items[number - 1] - start_of(pool, number) - 1 : 0;
}

static uint64_t *probe(const struct string_pool *pool, uint32_t tag, const void *bytes, size_t size) {
    for (size_t at = tag;; at++) {
        uint64_t *slot = &pool->slots[at & (pool->slot_count - 1)];
        uint32_t number = (uint32_t)*slot;
        if (!number || (*slot >> 32 == tag && string_pool_size(pool, number) == size &&
                        memcmp(string_pool_text(pool, number), bytes, size) == 0)) {
            return slot;
        }
    }
}

static bool grow(struct string_pool *pool) {
    size_t count = pool->slot_count ? pool->slot_count * 2 : 64;
    uint64_t *slots = ARENA_NEW_DENSE(pool->arena, uint64_t, count);
    if (!slots) {
        return false;
    }
    for (size_t i = 0; i < pool->slot_count; i++) {
        size_t at = pool->slots[i] >> 32;
        while (pool->slots[i] && slots[at & (count - 1)]) {
            at++;
        }
        slots[at & (count - 1)] |= pool->slots[i];
    }
    arena_release(pool->arena, pool->slots, pool->slot_count * sizeof *slots);
    pool->slots = slots;
    pool->slot_count = count;
    return true;
}

uint32_t string_pool_find(const struct string_pool *pool, const void *bytes, size_t size) {
    return size && pool->slots ? (uint32_t)*probe(pool, (uint32_t)hash_bytes(bytes, size), bytes, size) : 0;
}

uint32_t string_pool_add(struct string_pool *pool, const void *bytes, size_t size) {
    if (!size || (pool->ends.count >= pool->slot_count / 2 && !grow(pool))) {
        return 0;
    }
    uint32_t tag = (uint32_t)hash_bytes(bytes, size);
    uint64_t *slot = probe(pool, tag, bytes, size);
    if (*slot) {
        return (uint32_t)*slot;
    }
    if (!ARRAY_RESERVE(pool->arena, &pool->chars, size + 1) ||
        !ARRAY_PUSH(pool->arena, &pool->ends, pool->chars.count + size + 1)) {
        return 0;
    }
    memcpy(pool->chars.items + pool->chars.count, bytes, size);
    pool->chars.items[pool->chars.count + size] = '\0';
    pool->chars.count += size + 1;
    *slot = (uint64_t)tag << 32 | pool->ends.count;
    return (uint32_t)*slot;
}

uint32_t string_pool_add_text(struct string_pool *pool, const char *text) {
    return string_pool_add(pool, text, strlen(text));
}
