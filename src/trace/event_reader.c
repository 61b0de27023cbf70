#include "trace/event_reader.h"

#include "base/map.h"
#include "trace/etl/buffers.h"

struct held_buffer {
    uint32_t row;
    struct bytes content;
    ARRAY(uint8_t) room;
};

struct event_reader {
    struct arena *arena;
    const struct trace *trace;
    struct map streams; // (file, processor) to its place in `held`, plus 1
    ARRAY(struct held_buffer) held;
};

struct event_reader *event_reader_create(struct arena *arena, const struct trace *trace) {
    struct event_reader *reader = ARENA_NEW(arena, struct event_reader, 1);
    if (reader) {
        *reader = (struct event_reader){.arena = arena, .trace = trace};
    }
    return reader;
}

static struct held_buffer *holder_for(struct event_reader *reader, const struct trace_buffer *buffer) {
    uint32_t *place = map_insert(reader->arena, &reader->streams, buffer->file, buffer->cpu);
    if (place && !*place && ARRAY_PUSH(reader->arena, &reader->held, (struct held_buffer){.row = NO_ROW})) {
        *place = (uint32_t)reader->held.count;
    }
    return place && *place ? &reader->held.items[*place - 1] : NULL;
}

bool event_read(struct event_reader *reader, const struct event *event, struct record *record, struct error *err) {
    const struct trace_buffer *buffer = &reader->trace->buffers.items[event->buffer];
    const struct trace_file *file = &reader->trace->files[buffer->file];
    struct held_buffer *held = holder_for(reader, buffer);
    if (!held || !ARRAY_RESERVE(reader->arena, &held->room, buffer_room(buffer))) {
        return fail_out_of_memory(err);
    }
    if (held->row != event->buffer) {
        held->row = NO_ROW;
        if (!buffer_read(file, buffer, held->room.items, &held->content, err)) {
            return false;
        }
        held->row = event->buffer;
    }
    struct cursor in = cursor_over(held->content.data, held->content.size);
    cursor_seek(&in, event->offset);
    const struct event_identity *expected = &reader->trace->kinds.items[event->kind].identity;
    return (record_parse(cursor_bytes(&in, cursor_left(&in)), record) == RECORD_STATUS_OK &&
            record->identity.id == expected->id && guid_equal(&record->identity.provider, &expected->provider)) ||
           FAIL(err, ERROR_CODE_CONFLICT, "Call again, and it will be loaded anew.",
                "%s has changed since it was loaded.", file->name);
}
