// Reads the entries of one archive, whose kind is told by its bytes.
#pragma once

#include "base/platform/file.h"

enum { ARCHIVE_SIGNATURE_SIZE = 512 };

// Whether a file that begins so is a zip, 7z, cab, tar, gzip or zstd file. It takes up to ARCHIVE_SIGNATURE_SIZE bytes.
bool archive_has_signature(struct bytes start);

struct archive_reader;

struct archive_item {
    const char *name; // as stored, in any encoding; "" if it has none. It lasts until the next item
    uint64_t size;    // as declared; 0 if it is not
    bool is_regular;
};

// The file stays the caller's. `name` is for messages. Every later failure goes to `err` too.
MUST_USE struct archive_reader *archive_reader_open(struct arena *arena, struct file *file, const char *name,
                                                    struct error *err);
void archive_reader_close(struct archive_reader *reader);

// False at the end, and on failure.
MUST_USE bool archive_reader_next(struct archive_reader *reader, struct archive_item *item);

// Reads less than `size` only at the item's end.
MUST_USE bool archive_reader_read(struct archive_reader *reader, void *bytes, size_t size, size_t *got);

// How many of the archive's own bytes have been read.
uint64_t archive_reader_position(const struct archive_reader *reader);
