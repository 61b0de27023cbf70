#include "base/arena.h"

#include <stdarg.h>
#include <string.h>

#include "base/memory.h"
#include "base/platform/pages.h"
#include "base/text.h"

// Under ASan every allocation is a block of its own, so that an overrun is still seen.
#if HAS_ADDRESS_SANITIZER
enum { OWN_BLOCK_FROM = 1 };
#else
enum { OWN_BLOCK_FROM = 4096 };
#endif
enum { SHARED_BLOCK_SIZE = 32 * 1024, ALIGNMENT = 16 };

struct arena_block {
    _Alignas(ALIGNMENT) struct arena_block *previous;
    struct arena_block *next;
};

static void *out_of_memory(struct arena *arena) {
    arena->failed = true;
    return NULL;
}

static void *link_block(struct arena *arena, struct arena_block *block) {
    *block = (struct arena_block){.next = arena->blocks};
    if (block->next) {
        block->next->previous = block;
    }
    arena->blocks = block;
    return block + 1;
}

static struct arena_block *unlink_block(struct arena *arena, void *memory) {
    struct arena_block *block = (struct arena_block *)memory - 1;
    *(block->previous ? &block->previous->next : &arena->blocks) = block->next;
    if (block->next) {
        block->next->previous = block->previous;
    }
    return block;
}

static void *add_block(struct arena *arena, size_t size) {
    struct arena_block *block = size < SIZE_MAX / 2 ? memory_alloc(sizeof *block + size) : NULL;
    if (!block) {
        return out_of_memory(arena);
    }
    arena->size += size;
    return link_block(arena, block);
}

void arena_deinit(struct arena *arena) {
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        memory_free(arena->blocks);
        arena->blocks = next;
    }
    *arena = (struct arena){0};
}

void *arena_alloc(struct arena *arena, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size)) {
        return out_of_memory(arena);
    }
    if (size >= OWN_BLOCK_FROM) {
        return add_block(arena, size);
    }
    size = (MAX(size, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size > arena->spare_size) {
        uint8_t *shared = add_block(arena, SHARED_BLOCK_SIZE);
        if (!shared) {
            return NULL;
        }
        arena->spare = shared;
        arena->spare_size = SHARED_BLOCK_SIZE;
    }
    arena->spare += size;
    arena->spare_size -= size;
    return arena->spare - size;
}

void *arena_alloc_dense(struct arena *arena, size_t count, size_t item_size) {
    enum { WORTH_A_CALL = 128 * 1024 };
    void *memory = arena_alloc(arena, count, item_size);
    if (memory && count * item_size >= WORTH_A_CALL) {
        pages_populate(memory, count * item_size);
    }
    return memory;
}

void *arena_resize(struct arena *arena, void *memory, size_t old_size, size_t new_size) {
    if (new_size >= SIZE_MAX / 2) {
        return out_of_memory(arena);
    }
    if (memory && old_size >= OWN_BLOCK_FROM && new_size >= OWN_BLOCK_FROM) {
        struct arena_block *old = unlink_block(arena, memory);
        struct arena_block *block = memory_resize(old, sizeof *block + new_size);
        void *resized = link_block(arena, block ? block : old);
        if (!block) {
            return out_of_memory(arena);
        }
        arena->size += new_size - old_size;
        return resized;
    }
    void *moved = arena_alloc(arena, new_size, 1);
    if (moved && memory) {
        memcpy(moved, memory, MIN(old_size, new_size));
        arena_release(arena, memory, old_size);
    }
    return moved;
}

void arena_release(struct arena *arena, void *memory, size_t size) {
    if (memory && size >= OWN_BLOCK_FROM) {
        memory_free(unlink_block(arena, memory));
        arena->size -= size;
    }
}

void arena_absorb(struct arena *arena, struct arena *from) {
    while (from->blocks) {
        (void)link_block(arena, unlink_block(from, from->blocks + 1));
    }
    arena->size += from->size;
    arena->failed |= from->failed;
    *from = (struct arena){0};
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    void *copy = size < SIZE_MAX ? arena_alloc(arena, size + 1, 1) : out_of_memory(arena);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

const char *arena_string(struct arena *arena, const char *text) {
    const char *copy = arena_copy(arena, text, strlen(text));
    return copy ? copy : "";
}

const char *arena_format(struct arena *arena, const char *format, ...) {
    struct text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    return text_chars(&text);
}
