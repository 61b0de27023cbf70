#include "base/array.h"

void *array_grow(struct arena *arena, void *items, size_t *capacity, size_t count, size_t extra, size_t item_size) {
    size_t most = SIZE_MAX / 4 / item_size;
    if (extra > most - MIN(count, most)) {
        arena->failed = true;
        return items;
    }
    size_t wanted = MAX(count + extra, *capacity + *capacity / 2 + 8);
    void *grown = arena_resize(arena, items, *capacity * item_size, wanted * item_size);
    if (!grown) {
        return items;
    }
    *capacity = wanted;
    return grown;
}

void *array_shrink(struct arena *arena, void *items, size_t *capacity, size_t count, size_t item_size) {
    void *shrunk = count < *capacity ? arena_resize(arena, items, *capacity * item_size, count * item_size) : NULL;
    if (!shrunk) {
        return items;
    }
    *capacity = count;
    return shrunk;
}
