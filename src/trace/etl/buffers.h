// The buffers of an ETL file: finding them, and reading one.
#pragma once

#include "base/array.h"
#include "trace/etl/logfile_header.h"

enum { BUFFER_HEADER_SIZE = 72, BUFFER_MAX_SIZE = 16 << 20, MAX_PROCESSORS = 2048 };

struct found_buffer {
    struct trace_buffer place;
    int64_t first_ns; // of its first record
    int64_t sequence;
    bool is_cut;     // so its last record may be incomplete
    bool marks_loss; // Windows lost events or buffers near it
    bool is_in_wrapped_file;
};

struct found_buffers ARRAY_OF(struct found_buffer);

struct buffer_search {
    const struct trace_file *file;
    const struct logfile_header *header;
    uint16_t file_number;
    struct arena *arena;
    struct found_buffers *found; // added to, in file order
    struct trace_health *health; // told what is cut, damaged or lost
    const struct progress *progress;
};

MUST_USE bool buffers_find(const struct buffer_search *search, struct error *err);

// The room that buffer_read needs.
static inline size_t buffer_room(const struct trace_buffer *buffer) {
    return buffer->used_size + (buffer->is_compressed ? buffer->stored_size : 0);
}

// Gives the buffer from its start, so that record offsets apply; the header's bytes are not filled in. `content` is
// shorter than `used_size` if compressed data is cut or damaged.
MUST_USE bool buffer_read(const struct trace_file *file, const struct trace_buffer *buffer, uint8_t *room,
                          struct bytes *content, struct error *err);
