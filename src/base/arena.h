// Memory that is freed all at once: one arena per trace, per request or per task. Not thread-safe.
#pragma once

#include "base/compiler.h"

struct arena_block;

// Starts at zero. `failed` is sticky, so the owner can tell that a result is short of something even where a step
// only skipped what it could not store.
struct arena {
    struct arena_block *blocks;
    uint8_t *spare;
    size_t spare_size;
    size_t size; // bytes held
    bool failed;
};

void arena_deinit(struct arena *arena);

// Zeroed and aligned for any type. A count of 0 still gives a pointer.
MUST_USE void *arena_alloc(struct arena *arena, size_t count, size_t item_size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

// The same for a table that will be used all over, such as a hash table. A new page that is read before it is written
// faults twice and interrupts the other processors, so these are made resident at once.
MUST_USE void *arena_alloc_dense(struct arena *arena, size_t count, size_t item_size);
#define ARENA_NEW_DENSE(arena, type, count) ((type *)arena_alloc_dense(arena, count, sizeof(type)))

// New bytes are not zeroed. A large allocation is resized in place where the system can. On failure the old one stays.
MUST_USE void *arena_resize(struct arena *arena, void *memory, size_t old_size, size_t new_size);

// Gives a large allocation back early. `size` is what was asked for.
void arena_release(struct arena *arena, void *memory, size_t size);

// Moves everything in `from` to `arena`, and leaves `from` empty.
void arena_absorb(struct arena *arena, struct arena *from);

// A copy followed by a zero byte.
MUST_USE void *arena_copy(struct arena *arena, const void *bytes, size_t size);

// These two give "" and set `failed` when memory runs out.
const char *arena_string(struct arena *arena, const char *text);
const char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
