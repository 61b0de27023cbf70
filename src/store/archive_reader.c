#include "store/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <zlib.h>

enum { BLOCK_SIZE = 1 << 17, GZIP_WINDOW_BITS = 16 + MAX_WBITS, MAX_TAR_PADDING = 16 << 20 };

enum archive_kind { KIND_NONE, KIND_ZIP, KIND_7Z, KIND_CAB, KIND_TAR, KIND_GZIP, KIND_ZSTD };

struct archive_reader {
    struct archive *archive;
    struct file *file;
    const char *name;
    struct error *err;
    uint64_t size, offset, bytes_read;
    // libarchive's own gzip filter checks no CRC, so it would pass damaged bytes on.
    z_stream gzip;
    bool is_gzip, is_in_member;
    uint8_t block[BLOCK_SIZE], inflated[BLOCK_SIZE];
};

static enum archive_kind kind_of(struct bytes start) {
    static const struct {
        enum archive_kind kind;
        size_t offset, size;
        const char *magic;
    } signatures[] = {
        {KIND_ZIP, 0, 4, "PK\3\4"},
        {KIND_ZIP, 0, 4, "PK\5\6"},
        {KIND_7Z, 0, 6, "7z\xBC\xAF\x27\x1C"},
        {KIND_CAB, 0, 8, "MSCF\0\0\0\0"},
        {KIND_GZIP, 0, 3, "\x1F\x8B\x08"},
        {KIND_ZSTD, 0, 4, "\x28\xB5\x2F\xFD"},
        {KIND_ZSTD, 0, 4, "\x50\x2A\x4D\x18"}, // the skippable frame with which pzstd begins
        {KIND_TAR, 257, 5, "ustar"},
    };
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (start.size >= signatures[i].offset + signatures[i].size &&
            memcmp(start.data + signatures[i].offset, signatures[i].magic, signatures[i].size) == 0) {
            return signatures[i].kind;
        }
    }
    return KIND_NONE;
}

bool archive_has_signature(struct bytes start) {
    return kind_of(start) != KIND_NONE;
}

static bool fail_damaged(struct archive_reader *reader, const char *detail) {
    if (reader->err->code != ERROR_CODE_NONE) {
        return false;
    }
    if (archive_read_has_encrypted_entries(reader->archive) > 0) {
        return FAIL(reader->err, ERROR_CODE_BAD_TRACE, "Pack the trace again without a password.",
                    "The archive %s is encrypted.", reader->name);
    }
    return FAIL(reader->err, ERROR_CODE_BAD_TRACE, "Copy or pack it again, or unpack it and give the .etl file.",
                "The archive %s is cut short, damaged or packed in a way that cannot be read (%s).", reader->name,
                detail ? detail : "no detail");
}

static bool fail_in_library(struct archive_reader *reader) {
    return fail_damaged(reader, archive_error_string(reader->archive));
}

static la_ssize_t read_block(struct archive_reader *reader) {
    size_t got;
    if (!file_read_at(reader->file, reader->offset, reader->block, BLOCK_SIZE, &got, reader->err)) {
        return ARCHIVE_FATAL;
    }
    reader->offset += got;
    reader->bytes_read += got;
    return (la_ssize_t)got;
}

static la_ssize_t inflate_block(struct archive_reader *reader) {
    z_stream *gzip = &reader->gzip;
    gzip->next_out = reader->inflated;
    gzip->avail_out = BLOCK_SIZE;
    while (gzip->avail_out == BLOCK_SIZE) {
        la_ssize_t got = gzip->avail_in ? (la_ssize_t)gzip->avail_in : read_block(reader);
        gzip->next_in = gzip->avail_in ? gzip->next_in : reader->block;
        if (got < 0) {
            return ARCHIVE_FATAL;
        }
        if (!reader->is_in_member && (!got || !*gzip->next_in)) { // zeros may pad the file
            return 0;
        }
        gzip->avail_in = (uInt)got;
        int status = inflate(gzip, Z_NO_FLUSH);
        reader->is_in_member = status != Z_STREAM_END;
        if ((status == Z_STREAM_END ? inflateReset(gzip) : status) != Z_OK) {
            (void)fail_damaged(reader, gzip->msg ? gzip->msg : "it ends early");
            return ARCHIVE_FATAL;
        }
    }
    return (la_ssize_t)(BLOCK_SIZE - gzip->avail_out);
}

static la_ssize_t on_read(UNUSED struct archive *archive, void *context, const void **bytes) {
    struct archive_reader *reader = context;
    *bytes = reader->is_gzip ? reader->inflated : reader->block;
    return reader->is_gzip ? inflate_block(reader) : read_block(reader);
}

static la_int64_t on_seek(UNUSED struct archive *archive, void *context, la_int64_t offset, int whence) {
    struct archive_reader *reader = context;
    uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? reader->offset : reader->size;
    uint64_t target = base + (uint64_t)offset;
    if (target > INT64_MAX) {
        return ARCHIVE_FATAL;
    }
    reader->offset = target;
    return (la_int64_t)target;
}

// A zip is read by its directory alone, so that one cut between two entries is not taken for whole.
// Anything but ARCHIVE_OK for a filter would mean running another program.
static bool enable_kind(struct archive_reader *reader, enum archive_kind kind) {
    struct archive *archive = reader->archive;
    if (kind == KIND_ZIP || kind == KIND_7Z) {
        return archive_read_set_seek_callback(archive, on_seek) == ARCHIVE_OK &&
               (kind == KIND_ZIP ? archive_read_support_format_zip_seekable(archive)
                                 : archive_read_support_format_7zip(archive)) == ARCHIVE_OK;
    }
    if (kind == KIND_CAB) {
        return archive_read_support_format_cab(archive) == ARCHIVE_OK;
    }
    reader->is_gzip = reader->is_in_member = kind == KIND_GZIP && inflateInit2(&reader->gzip, GZIP_WINDOW_BITS) == Z_OK;
    return archive_read_support_format_tar(archive) == ARCHIVE_OK &&
           (kind == KIND_TAR || archive_read_support_format_raw(archive) == ARCHIVE_OK) &&
           (kind != KIND_GZIP || reader->is_gzip) &&
           (kind != KIND_ZSTD || archive_read_support_filter_zstd(archive) == ARCHIVE_OK);
}

struct archive_reader *archive_reader_open(struct arena *arena, struct file *file, const char *name,
                                           struct error *err) {
    struct archive_reader *reader = ARENA_NEW(arena, struct archive_reader, 1);
    struct archive *archive = reader ? archive_read_new() : NULL;
    if (!archive) {
        error_set_out_of_memory(err);
        return NULL;
    }
    reader->archive = archive;
    reader->file = file;
    reader->name = name;
    reader->err = err;
    struct file_info info = {0};
    struct bytes start = {reader->block, 0};
    bool ok = file_get_info(file, &info, err) &&
              file_read_at(file, 0, reader->block, ARCHIVE_SIGNATURE_SIZE, &start.size, err);
    reader->size = info.size;
    ok = ok && ((enable_kind(reader, kind_of(start)) &&
                 archive_read_open(archive, reader, NULL, on_read, NULL) == ARCHIVE_OK) ||
                fail_in_library(reader));
    if (!ok) {
        archive_reader_close(reader);
    }
    return ok ? reader : NULL;
}

void archive_reader_close(struct archive_reader *reader) {
    if (reader) {
        archive_read_free(reader->archive);
        if (reader->is_gzip) {
            inflateEnd(&reader->gzip);
        }
    }
}

// A tar ends before its gzip stream does, and the CRC comes last.
static void check_gzip_trailer(struct archive_reader *reader) {
    for (size_t size = 0; reader->is_gzip && size < MAX_TAR_PADDING; size += BLOCK_SIZE) {
        if (inflate_block(reader) <= 0) {
            break;
        }
    }
}

bool archive_reader_next(struct archive_reader *reader, struct archive_item *item) {
    struct archive_entry *entry;
    int status = archive_read_next_header(reader->archive, &entry);
    if (status == ARCHIVE_EOF) {
        check_gzip_trailer(reader);
        return false;
    }
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) { // a warning is about a name's encoding
        return fail_in_library(reader);
    }
    const char *name = archive_entry_pathname_utf8(entry);
    name = name ? name : archive_entry_pathname(entry);
    *item = (struct archive_item){
        .name = name && archive_format(reader->archive) != ARCHIVE_FORMAT_RAW ? name : "",
        .size = (uint64_t)MAX(0, archive_entry_size(entry)),
        .is_regular = archive_entry_filetype(entry) == AE_IFREG,
    };
    return true;
}

bool archive_reader_read(struct archive_reader *reader, void *bytes, size_t size, size_t *got) {
    for (*got = 0; *got < size;) {
        la_ssize_t count = archive_read_data(reader->archive, (uint8_t *)bytes + *got, size - *got);
        if (count <= 0) {
            return count == 0 || fail_in_library(reader);
        }
        *got += (size_t)count;
    }
    return true;
}

uint64_t archive_reader_position(const struct archive_reader *reader) {
    return MIN(reader->bytes_read, reader->size);
}
