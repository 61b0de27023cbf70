#include "base/map.h"

#include "base/hash.h"

struct map_slot {
    uint64_t a, b;
    uint32_t value;
    bool used;
};

static size_t home_of(const struct map *map, uint64_t a, uint64_t b) {
    return hash_pair(a, b) & (map->capacity - 1);
}

// The key's slot, or the free one where it belongs.
static struct map_slot *probe(const struct map *map, uint64_t a, uint64_t b) {
    size_t at = home_of(map, a, b);
    while (map->slots[at].used && (map->slots[at].a != a || map->slots[at].b != b)) {
        at = (at + 1) & (map->capacity - 1);
    }
    return &map->slots[at];
}

static bool grow(struct arena *arena, struct map *map) {
    struct map grown = {.capacity = map->capacity ? map->capacity * 2 : 16, .count = map->count};
    grown.slots = ARENA_NEW_DENSE(arena, struct map_slot, grown.capacity);
    if (!grown.slots) {
        return false;
    }
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].used) {
            *probe(&grown, map->slots[i].a, map->slots[i].b) = map->slots[i];
        }
    }
    map_release(arena, map);
    *map = grown;
    return true;
}

uint32_t *map_find(const struct map *map, uint64_t a, uint64_t b) {
    struct map_slot *slot = map->count ? probe(map, a, b) : NULL;
    return slot && slot->used ? &slot->value : NULL;
}

uint32_t *map_insert(struct arena *arena, struct map *map, uint64_t a, uint64_t b) {
    if (map->count >= map->capacity - map->capacity / 4 && !grow(arena, map)) {
        return NULL;
    }
    struct map_slot *slot = probe(map, a, b);
    if (!slot->used) {
        *slot = (struct map_slot){.a = a, .b = b, .used = true};
        map->count++;
    }
    return &slot->value;
}

bool map_put(struct arena *arena, struct map *map, uint64_t a, uint64_t b, uint32_t value) {
    uint32_t *stored = map_insert(arena, map, a, b);
    if (stored) {
        *stored = value;
    }
    return stored != NULL;
}

// Later keys of the run move back into the hole, so that no tombstone is needed.
void map_remove(struct map *map, uint64_t a, uint64_t b) {
    struct map_slot *slot = map->count ? probe(map, a, b) : NULL;
    if (!slot || !slot->used) {
        return;
    }
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(slot - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].used; at = (at + 1) & mask) {
        size_t home = home_of(map, map->slots[at].a, map->slots[at].b);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].used = false;
    map->count--;
}

void map_release(struct arena *arena, struct map *map) {
    arena_release(arena, map->slots, map->capacity * sizeof *map->slots);
    *map = (struct map){0};
}
