#include "symbols/find/packed_file.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/memory.h"

enum { BLOCK_SIZE = 1 << 17, MAX_EXPANSION = 200, MIN_ALLOWANCE = 1 << 30 };

struct unpacking {
    struct file *file;
    uint64_t offset;
    struct error *err;
    uint8_t packed[BLOCK_SIZE], plain[BLOCK_SIZE];
};

bool packed_file_has_signature(struct file *file) {
    char start[4] = "";
    return file_read_at(file, 0, start, sizeof start, &(size_t){0}, &(struct error){0}) &&
           (memcmp(start, "MSCF", sizeof start) == 0 || memcmp(start, "PK\3\4", sizeof start) == 0);
}

static la_ssize_t read_block(UNUSED struct archive *archive, void *context, const void **bytes) {
    struct unpacking *job = context;
    size_t got = 0;
    *bytes = job->packed;
    bool ok = file_read_at(job->file, job->offset, job->packed, BLOCK_SIZE, &got, job->err);
    job->offset += got;
    return ok ? (la_ssize_t)got : ARCHIVE_FATAL;
}

static bool fail_in_library(struct archive *archive, struct error *err) {
    const char *detail = archive_error_string(archive);
    return FAIL(err, ERROR_CODE_BAD_SYMBOLS, "Get a whole copy of it from the build.",
                "The compressed file is cut or damaged (%s).", detail ? detail : "it holds no file");
}

static bool copy_first_file(struct unpacking *job, struct archive *archive, struct staged_file *to,
                            const struct progress *progress) {
    for (struct archive_entry *entry = NULL; !entry || archive_entry_filetype(entry) != AE_IFREG;) {
        int status = archive_read_next_header(archive, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
            return fail_in_library(archive, job->err);
        }
    }
    for (uint64_t size = 0;;) {
        la_ssize_t count = archive_read_data(archive, job->plain, BLOCK_SIZE);
        if (count <= 0) {
            return count == 0 || fail_in_library(archive, job->err);
        }
        size += count;
        if (size > MIN(SYMBOL_FILE_MAX_SIZE, MAX(MIN_ALLOWANCE, job->offset * MAX_EXPANSION))) {
            return FAIL(job->err, ERROR_CODE_TOO_LARGE, "Store it without compression.",
                        "The compressed file grows beyond 32 GB, or to more than %d times its size.", MAX_EXPANSION);
        }
        if (!progress_step(progress, "unpacking symbols", size, 0, job->err) ||
            !file_write(to->file, job->plain, count, job->err)) {
            return false;
        }
    }
}

bool packed_file_unpack(struct file *file, struct staged_file *to, const struct progress *progress, struct error *err) {
    struct unpacking *job = memory_alloc(sizeof *job);
    struct archive *archive = job ? archive_read_new() : NULL;
    bool ok = archive || fail_out_of_memory(err);
    if (ok) {
        job->file = file;
        job->err = err;
        archive_read_support_format_cab(archive);
        archive_read_support_format_zip_streamable(archive);
        ok = (archive_read_open(archive, job, NULL, read_block, NULL) == ARCHIVE_OK || fail_in_library(archive, err)) &&
             copy_first_file(job, archive, to, progress);
    }
    archive_read_free(archive);
    memory_free(job);
    return ok;
}
