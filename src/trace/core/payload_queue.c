#include "trace/core/payload_queue.h"

#include "base/memory.h"
#include "base/platform/pages.h"

enum { ITEM_HEADER_SIZE = sizeof(uint32_t) + sizeof(uint16_t), SMALLEST_CHUNK = 128 << 10, LARGEST_CHUNK = 512 << 10 };
enum { LOOKAHEAD = 8 };

struct payload_chunk {
    struct payload_chunk *next;
    size_t used, capacity;
    uint8_t bytes[];
};

bool payload_queue_put(struct payload_queue *queue, uint32_t event_row, const uint8_t *bytes, uint16_t size) {
    struct payload_chunk *chunk = queue->last;
    if (!chunk || chunk->used + ITEM_HEADER_SIZE + size > chunk->capacity) {
        size_t capacity = chunk ? MIN(2 * chunk->capacity, LARGEST_CHUNK) : SMALLEST_CHUNK;
        chunk = memory_resize(NULL, sizeof *chunk + capacity);
        if (!chunk) {
            return false;
        }
        if (queue->last) {
            pages_populate(chunk, sizeof *chunk + capacity);
        }
        *chunk = (struct payload_chunk){.capacity = capacity};
        *(queue->last ? &queue->last->next : &queue->first) = chunk;
        queue->last = chunk;
    }
    uint8_t *item = chunk->bytes + chunk->used;
    memcpy(item, &event_row, sizeof event_row);
    memcpy(item + sizeof event_row, &size, sizeof size);
    memcpy(item + ITEM_HEADER_SIZE, bytes, size);
    chunk->used += ITEM_HEADER_SIZE + size;
    return true;
}

static void drop_first(struct payload_queue *queue) {
    struct payload_chunk *next = queue->first->next;
    memory_free(queue->first);
    *queue = (struct payload_queue){.first = next, .last = next ? queue->last : NULL};
}

bool payload_queue_take(struct payload_queue *queue, uint32_t *event_row, struct cursor *payload) {
    if (queue->first && queue->read_at == queue->first->used) {
        drop_first(queue);
    }
    if (!queue->first) {
        return false;
    }
    const uint8_t *item = queue->first->bytes + queue->read_at;
    *event_row = load_le32(item);
    *payload = cursor_over(item + ITEM_HEADER_SIZE, load_le16(item + sizeof *event_row));
    queue->read_at += ITEM_HEADER_SIZE + payload->size;
    return true;
}

bool payload_queue_look_ahead(struct payload_queue *queue, uint32_t *event_row) {
    for (unsigned skipped = 0; queue->look_at < queue->read_at || (skipped && skipped < LOOKAHEAD); skipped++) {
        if (queue->look_at == queue->first->used) {
            return false;
        }
        queue->look_at += ITEM_HEADER_SIZE + load_le16(queue->first->bytes + queue->look_at + sizeof *event_row);
    }
    if (queue->look_at == queue->first->used) {
        return false;
    }
    const uint8_t *item = queue->first->bytes + queue->look_at;
    *event_row = load_le32(item);
    queue->look_at += ITEM_HEADER_SIZE + load_le16(item + sizeof *event_row);
    return true;
}

void payload_queue_deinit(struct payload_queue *queue) {
    while (queue->first) {
        drop_first(queue);
    }
}
