// The payloads that wait for one decoder. Memory is given back as they are taken.
#pragma once

#include "base/cursor.h"

struct payload_chunk;

// Starts at zero.
struct payload_queue {
    struct payload_chunk *first, *last;
    size_t read_at, look_at;
};

MUST_USE bool payload_queue_put(struct payload_queue *queue, uint32_t event_row, const uint8_t *bytes, uint16_t size);

// False when it is empty. The payload lasts until the next call.
bool payload_queue_take(struct payload_queue *queue, uint32_t *event_row, struct cursor *payload);

// After each take, gives the row of an item some way ahead, so that its event can be fetched in time.
bool payload_queue_look_ahead(struct payload_queue *queue, uint32_t *event_row);

void payload_queue_deinit(struct payload_queue *queue);
