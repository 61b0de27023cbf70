// A growable array in an arena. Growing may move the items, so keep indexes and not pointers.
#pragma once

#include "base/arena.h"

// `ARRAY(struct row) rows = {0};`, or `struct rows ARRAY_OF(struct row);` for a type that functions can take.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define ARRAY_OF(type)   \
    {                    \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define ARRAY(type) struct ARRAY_OF(type)

// Each of these is false, with the arena's `failed` set, when memory runs out. `array` is a pointer.

// Makes room for `extra` more items, which are not zeroed.
#define ARRAY_RESERVE(arena, array, extra)                                                          \
    (((size_t)(extra) <= (array)->capacity - (array)->count && (array)->items) ||                   \
     ((array)->items = array_grow(arena, (array)->items, &(array)->capacity, (array)->count, extra, \
                                  sizeof(__typeof__(*(array)->items))),                             \
      (size_t)(extra) <= (array)->capacity - (array)->count && (array)->items))

#define ARRAY_PUSH(arena, array, ...)                                                                                \
    (ARRAY_RESERVE(arena, array, 1) ? ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, array_ok()) \
                                    : array_full())

#define ARRAY_RELEASE(arena, array)                                                                 \
    (arena_release(arena, (array)->items, (array)->capacity * sizeof(__typeof__(*(array)->items))), \
     (array)->items = NULL, (array)->count = (array)->capacity = 0)

// Returns the items, moved if need be. On failure they and `capacity` stay as they were.
void *array_grow(struct arena *arena, void *items, size_t *capacity, size_t count, size_t extra, size_t item_size);

// Gives back the room beyond `count`.
void *array_shrink(struct arena *arena, void *items, size_t *capacity, size_t count, size_t item_size);

// Calls and not constants, so that ARRAY_PUSH can also stand as a statement.
static inline bool array_ok(void) {
    return true;
}

static inline bool array_full(void) {
    return false;
}
