#include "trace/etl/buffers.h"

#include "trace/etl/xpress.h"
#include "trace/record.h"

enum { FLAG_EVENTS_LOST = 0x02, FLAG_BUFFER_LOST = 0x04, FLAG_WIDE_PROCESSOR = 0x20, FLAG_COMPRESSED = 0x40 };
enum { COMPRESSION_LZNT1 = 2, COMPRESSION_XPRESS_HUFFMAN = 4 };
enum { PEEK_SIZE = BUFFER_HEADER_SIZE + 2 * RECORD_PEEK_SIZE }; // literals cost a little more than a byte each

static bool parse_header(const struct buffer_search *search, const uint8_t *bytes, uint64_t offset,
                         struct found_buffer *buffer) {
    uint16_t flags = load_le16(bytes + 52);
    *buffer = (struct found_buffer){
        .place = {.file_offset = offset,
                  .stored_size = load_le32(bytes),
                  .used_size = load_le32(bytes + 48),
                  .file = search->file_number,
                  .cpu = flags & FLAG_WIDE_PROCESSOR ? load_le16(bytes + 40) : bytes[40],
                  .is_compressed = flags & FLAG_COMPRESSED},
        .sequence = offset ? (int64_t)load_le64(bytes + 24) : INT64_MIN,
        .marks_loss = flags & (FLAG_EVENTS_LOST | FLAG_BUFFER_LOST),
    };
    const struct trace_buffer *place = &buffer->place;
    uint32_t largest = search->header->buffer_size;
    uint32_t largest_stored = place->is_compressed || !offset ? BUFFER_MAX_SIZE : largest;
    return place->stored_size >= BUFFER_HEADER_SIZE && place->stored_size <= largest_stored &&
           place->used_size >= BUFFER_HEADER_SIZE && place->cpu < MAX_PROCESSORS &&
           place->used_size <= (place->is_compressed ? largest : place->stored_size);
}

static int64_t first_record_time(const struct buffer_search *search, struct bytes start, bool is_compressed) {
    uint8_t expanded[RECORD_PEEK_SIZE];
    struct bytes record = {start.data + BUFFER_HEADER_SIZE, start.size - BUFFER_HEADER_SIZE};
    if (is_compressed) {
        record = (struct bytes){expanded, xpress_expand(record, expanded, sizeof expanded)};
    }
    uint64_t ticks;
    int64_t ns = record_peek_ticks(record, &ticks) ? etl_clock_time(&search->header->clock, ticks) : 0;
    return MAX(ns, 0);
}

static void trim_to_file(const struct buffer_search *search, struct found_buffer *buffer) {
    struct trace_buffer *place = &buffer->place;
    uint64_t left = search->header->file_size - place->file_offset;
    if (place->stored_size > left) {
        search->health->is_cut = buffer->is_cut = true;
        place->stored_size = (uint32_t)left;
        place->used_size = place->is_compressed ? place->used_size : MIN(place->used_size, place->stored_size);
    }
}

static bool check_compression(const struct buffer_search *search, struct error *err) {
    uint32_t format = search->header->compression;
    return !(search->header->mode & LOG_MODE_COMPRESSED) ||
           (format != COMPRESSION_LZNT1 && format != COMPRESSION_XPRESS_HUFFMAN) ||
           FAIL(err, ERROR_CODE_BAD_TRACE, "Rewrite it without compression: xperf -merge IN.etl OUT.etl.",
                "The buffers of %s are compressed with %s, and etwlens reads only plain XPRESS.", search->file->name,
                format == COMPRESSION_LZNT1 ? "LZNT1" : "XPRESS with Huffman coding");
}

static bool has_newer_before_older(const struct found_buffer *buffers, size_t count) {
    const struct found_buffer *previous[MAX_PROCESSORS] = {0};
    for (const struct found_buffer *buffer = buffers; buffer < buffers + count; buffer++) {
        if (previous[buffer->place.cpu] && previous[buffer->place.cpu]->sequence > buffer->sequence) {
            return true;
        }
        previous[buffer->place.cpu] = buffer;
    }
    return false;
}

// The order of its buffers need not show that a circular file has wrapped: writing may have stopped at its very end.
static bool has_wrapped(const struct logfile_header *header, const struct found_buffer *buffers, size_t count) {
    const struct trace_buffer *last = &buffers[count - 1].place;
    bool is_full =
        header->size_limit && last->file_offset + last->stored_size + header->buffer_size > header->size_limit;
    return header->mode & LOG_MODE_CIRCULAR && (is_full || has_newer_before_older(buffers, count));
}

struct walk {
    uint64_t offset;
    uint64_t grid;        // where the second buffer starts; in a plain file the rest follow at fixed steps
    uint64_t seen;        // buffers, sound or not
    uint64_t blank_bytes; // since the last sound one: preallocated room if nothing follows, else damage
    uint64_t blank_count;
    bool saw_compressed;
};

static void skip_unsound(const struct buffer_search *search, struct walk *walk, bool is_blank) {
    uint64_t step = search->header->buffer_size;
    uint64_t left = search->header->file_size - walk->offset;
    // Compressed buffers have no fixed size, so nothing after a bad header can be found.
    bool can_go_on = !walk->saw_compressed && !(search->header->mode & LOG_MODE_COMPRESSED);
    uint64_t skipped = can_go_on ? MIN(step - (walk->offset - walk->grid) % step, left) : left;
    walk->offset += skipped;
    if (is_blank) {
        walk->blank_count++;
        walk->blank_bytes += skipped;
    } else {
        walk->seen++;
        search->health->damaged_buffers++;
        search->health->unread_bytes += skipped;
    }
}

static bool add_sound(const struct buffer_search *search, struct walk *walk, struct found_buffer buffer,
                      struct bytes start, struct error *err) {
    if (buffer.place.is_compressed && !check_compression(search, err)) {
        return false;
    }
    search->health->has_loss_marks |= buffer.marks_loss;
    search->health->damaged_buffers += walk->blank_count;
    search->health->unread_bytes += walk->blank_bytes;
    walk->seen += walk->blank_count + 1;
    walk->blank_count = walk->blank_bytes = 0;
    walk->saw_compressed |= buffer.place.is_compressed;
    walk->grid = walk->offset ? walk->grid : buffer.place.stored_size;
    walk->offset += buffer.place.stored_size;
    trim_to_file(search, &buffer);
    buffer.first_ns = first_record_time(search, start, buffer.place.is_compressed);
    return buffer.place.used_size == BUFFER_HEADER_SIZE || ARRAY_PUSH(search->arena, search->found, buffer) ||
           fail_out_of_memory(err);
}

static bool fail_changed(const struct trace_file *file, struct error *err) {
    return FAIL(err, ERROR_CODE_CONFLICT, "Wait until nothing is writing to it, and call again.",
                "%s shrank while it was being read.", file->name);
}

bool buffers_find(const struct buffer_search *search, struct error *err) {
    const struct logfile_header *header = search->header;
    size_t first = search->found->count;
    struct walk walk = {0};
    for (size_t step = 0; walk.offset < header->file_size; step++) {
        uint8_t start[PEEK_SIZE] = {0};
        size_t got;
        if ((step % 4096 == 0 &&
             !progress_step(search->progress, "indexing buffers", walk.offset, header->file_size, err)) ||
            !file_read_at(search->file->file, walk.offset, start, sizeof start, &got, err)) {
            return false;
        }
        if (got < MIN(sizeof start, header->file_size - walk.offset)) {
            return fail_changed(search->file, err);
        }
        struct found_buffer buffer;
        bool is_blank = !load_le32(start) && !load_le32(start + 48);
        if (header->file_size - walk.offset < BUFFER_HEADER_SIZE) {
            search->health->is_cut |= !is_blank;
            break;
        }
        if (!parse_header(search, start, walk.offset, &buffer)) {
            skip_unsound(search, &walk, is_blank);
        } else if (!add_sound(search, &walk, buffer, (struct bytes){start, got}, err)) {
            return false;
        }
    }
    size_t count = search->found->count - first;
    bool wrapped = count && has_wrapped(header, search->found->items + first, count);
    for (size_t i = first; i < first + count; i++) {
        search->found->items[i].is_in_wrapped_file = wrapped;
    }
    search->health->is_unfinished |= !header->end_filetime;
    search->health->is_cut |= !wrapped && !search->health->damaged_buffers && walk.seen < header->buffers_written;
    return true;
}

bool buffer_read(const struct trace_file *file, const struct trace_buffer *buffer, uint8_t *room, struct bytes *content,
                 struct error *err) {
    uint8_t *stored = room + (buffer->is_compressed ? buffer->used_size : BUFFER_HEADER_SIZE);
    size_t size = (buffer->is_compressed ? buffer->stored_size : buffer->used_size) - BUFFER_HEADER_SIZE;
    size_t got;
    if (!file_read_at(file->file, buffer->file_offset + BUFFER_HEADER_SIZE, stored, size, &got, err)) {
        return false;
    }
    if (got < size) {
        return fail_changed(file, err);
    }
    if (buffer->is_compressed) {
        size = xpress_expand((struct bytes){stored, size}, room + BUFFER_HEADER_SIZE,
                             buffer->used_size - BUFFER_HEADER_SIZE);
    }
    *content = (struct bytes){room, BUFFER_HEADER_SIZE + size};
    return true;
}
