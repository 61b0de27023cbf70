#include "store/unpack.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/byte_size.h"
#include "base/sort.h"
#include "base/text.h"
#include "base/utf8.h"
#include "store/archive_reader.h"
#include "symbols/service.h"
#include "trace/load.h"

enum {
    COPY_SIZE = 1 << 18,
    SPACE_CHECK_INTERVAL = 32 << 20,
    MAX_NAME_SIZE = 200,
    MAX_WARNINGS = 8,
    MAX_NAMES_SHOWN = 5
};

struct unpacking {
    const struct unpack_request *request;
    struct arena *arena;
    struct error *err;
    struct unpacked *result;
    struct archive_reader *outermost;
    uint64_t archive_size, allowance, expanded, space_checked_until;
    size_t entries;
    struct text first_names; // for saying what an archive with no trace does hold
    XXH128_hash_t etl_hashes[TRACE_MAX_FILES];
    uint8_t *block;
    size_t block_size;
};

static bool unpack_file(struct unpacking *job, struct file *file, const char *name, unsigned depth);

bool is_manifest_name(const char *name) {
    return fold_ends_with(name, ".man") || fold_ends_with(name, ".manifest.xml");
}

const char *safe_file_name(struct arena *arena, const char *name) {
    name = path_file_name(name);
    size_t size = strlen(name);
    char *safe = arena_copy(arena, name + size - MIN(size, MAX_NAME_SIZE), MIN(size, MAX_NAME_SIZE));
    if (!safe) {
        return "";
    }
    utf8_repair(safe);
    for (char *c = safe; *c; c++) {
        *c = (unsigned char)*c < ' ' || strchr("<>:\"|?*\x7F", *c) ? '_' : *c;
    }
    return safe;
}

static void warn(struct unpacking *job, const char *name, const char *reason) {
    size_t count = job->result->warnings.count;
    if (count <= MAX_WARNINGS) {
        ARRAY_PUSH(job->arena, &job->result->warnings,
                   count < MAX_WARNINGS ? arena_format(job->arena, "%s in the archive was left out: %s.", name, reason)
                                        : "More of the archive's files were left out.");
    }
}

static bool check_expansion(struct unpacking *job, uint64_t more) {
    return more <= job->allowance - job->expanded ||
           FAIL(job->err, ERROR_CODE_TOO_LARGE, "Unpack it yourself and give the .etl file.",
                "The archive %s expands to more than %s, the limit for one of its size.", job->request->name,
                byte_size_text(job->allowance).chars);
}

static bool read_block(struct unpacking *job, struct archive_reader *reader, size_t size) {
    if (!progress_step(job->request->progress, "unpacking", archive_reader_position(job->outermost), job->archive_size,
                       job->err) ||
        !archive_reader_read(reader, job->block, size, &job->block_size) || !check_expansion(job, job->block_size)) {
        return false;
    }
    job->expanded += job->block_size;
    return true;
}

static bool write_block(struct unpacking *job, struct file *file) {
    if (job->expanded >= job->space_checked_until) {
        job->space_checked_until = job->expanded + SPACE_CHECK_INTERVAL;
        if (!store_check_space(job->request->store, SPACE_CHECK_INTERVAL, job->err)) {
            return false;
        }
    }
    return file_write(file, job->block, job->block_size, job->err);
}

static const char *target_path(struct unpacking *job, const char *path) {
    const char *full = arena_format(job->arena, "%s/%s", job->request->target, path);
    return job->arena->failed ? "" : full;
}

// Writes the block at hand and the rest of the entry.
static bool copy_entry(struct unpacking *job, struct archive_reader *reader, struct file *file, uint64_t *size,
                       XXH128_hash_t *hash) {
    while (job->block_size) {
        *size += job->block_size;
        *hash = XXH3_128bits_withSeed(job->block, job->block_size, hash->low64 ^ hash->high64);
        if (!write_block(job, file) || !read_block(job, reader, COPY_SIZE)) {
            return false;
        }
    }
    return true;
}

static bool keep_etl(struct unpacking *job, struct archive_reader *reader, const char *name) {
    struct unpacked_files *kept = &job->result->etl_files;
    if (kept->count == TRACE_MAX_FILES) {
        return FAIL(job->err, ERROR_CODE_TOO_LARGE, "Pack only the files of one recording.",
                    "The archive %s holds more than %d ETL files.", job->request->name, TRACE_MAX_FILES);
    }
    struct unpacked_file etl = {.path = arena_format(job->arena, "etl/%zu", kept->count), .name = name};
    XXH128_hash_t *hash = &job->etl_hashes[kept->count];
    *hash = (XXH128_hash_t){0};
    struct file *file = file_open(target_path(job, etl.path), FILE_MODE_CREATE_NEW, job->err);
    bool copied = file && copy_entry(job, reader, file, &etl.size, hash) && file_sync(file, job->err);
    file_close(file);
    for (size_t i = 0; copied && i < kept->count; i++) {
        if (XXH128_isEqual(job->etl_hashes[i], *hash)) { // merged, every event would count twice
            warn(job, name, arena_format(job->arena, "it is a copy of %s", kept->items[i].name));
            return path_remove(target_path(job, etl.path), job->err);
        }
    }
    return copied && ARRAY_PUSH(job->arena, kept, etl);
}

static bool keep_other(struct unpacking *job, struct archive_reader *reader, const char *name) {
    const char *folder = arena_format(job->arena, "files/%zu", job->entries);
    struct unpacked_file other = {.path = arena_format(job->arena, "%s/%s", folder, name), .name = name};
    if (!folder_create(target_path(job, folder), job->err)) {
        return false;
    }
    if (!path_normalize(job->arena, target_path(job, other.path), &(struct error){0})) {
        warn(job, name, "this system allows no such file name");
        return !job->arena->failed;
    }
    struct file *file = file_open(target_path(job, other.path), FILE_MODE_CREATE_NEW, job->err);
    bool copied = file && copy_entry(job, reader, file, &other.size, &(XXH128_hash_t){0}) && file_sync(file, job->err);
    file_close(file);
    return copied && ARRAY_PUSH(job->arena, &job->result->other_files, other);
}

static bool unpack_nested(struct unpacking *job, struct archive_reader *reader, const char *name, unsigned depth) {
    if (depth == UNPACK_MAX_DEPTH) {
        return FAIL(job->err, ERROR_CODE_TOO_LARGE, "Unpack it yourself and give the .etl file.",
                    "In %s, archives are nested more than %d deep.", job->request->name, UNPACK_MAX_DEPTH);
    }
    const char *path = target_path(job, arena_format(job->arena, "nested-%u", depth));
    struct file *file = file_open(path, FILE_MODE_CREATE_NEW, job->err);
    bool ok = file && copy_entry(job, reader, file, &(uint64_t){0}, &(XXH128_hash_t){0}) &&
              unpack_file(job, file, name, depth + 1);
    file_close(file);
    return ok && path_remove(path, job->err);
}

// A compressed file has no entry name: app.etl.gz holds app.etl.
static const char *entry_name(struct unpacking *job, const struct archive_item *item, const char *archive_name) {
    const char *dot = strrchr(archive_name, '.');
    int stem_size = (int)(dot ? (size_t)(dot - archive_name) : strlen(archive_name));
    return safe_file_name(job->arena,
                          item->name[0] ? item->name : arena_format(job->arena, "%.*s", stem_size, archive_name));
}

// Reading what is not kept is what lets a cancel, and the limit, act on an entry that must be decompressed anyway.
static bool pass_over(struct unpacking *job, struct archive_reader *reader) {
    while (job->block_size) {
        if (!read_block(job, reader, COPY_SIZE)) {
            return false;
        }
    }
    return true;
}

static bool unpack_entry(struct unpacking *job, struct archive_reader *reader, const char *name, unsigned depth) {
    if (!read_block(job, reader, COPY_SIZE)) {
        return false;
    }
    struct bytes start = {job->block, job->block_size};
    bool is_resource_fork = strncmp(name, "._", 2) == 0; // macOS adds one beside each file
    if (start.size >= ETL_SIGNATURE_SIZE && etl_has_signature(start)) {
        return keep_etl(job, reader, name);
    }
    if (!is_resource_fork && (symbol_file_name_is_wanted(name) || is_manifest_name(name))) {
        return keep_other(job, reader, name);
    }
    if (archive_has_signature(start)) {
        return unpack_nested(job, reader, name, depth);
    }
    if (!is_resource_fork && fold_ends_with(name, ".etl")) {
        warn(job, name, start.size ? "it is not an ETL file" : "it is empty");
    }
    return pass_over(job, reader);
}

static bool unpack_entries(struct unpacking *job, struct archive_reader *reader, const char *archive_name,
                           unsigned depth) {
    for (struct archive_item item; archive_reader_next(reader, &item);) {
        if (++job->entries > UNPACK_MAX_ENTRIES) {
            return FAIL(job->err, ERROR_CODE_TOO_LARGE, "Pack only the trace and its symbols.",
                        "The archive %s has more than %d entries.", job->request->name, UNPACK_MAX_ENTRIES);
        }
        if (!check_expansion(job, item.size)) {
            return false;
        }
        const char *name = entry_name(job, &item, archive_name);
        if (item.is_regular && job->entries <= MAX_NAMES_SHOWN) {
            text_format(&job->first_names, "%s%.60s", job->first_names.size ? ", " : " It holds ", name);
        }
        if (job->arena->failed || !(item.is_regular ? unpack_entry(job, reader, name, depth)
                                                    : read_block(job, reader, 1) && pass_over(job, reader))) {
            return false;
        }
    }
    return job->err->code == ERROR_CODE_NONE;
}

static bool unpack_file(struct unpacking *job, struct file *file, const char *name, unsigned depth) {
    struct arena scratch = {0};
    struct archive_reader *reader = archive_reader_open(&scratch, file, name, job->err);
    job->outermost = depth == 1 ? reader : job->outermost;
    bool ok = reader && unpack_entries(job, reader, name, depth);
    archive_reader_close(reader);
    arena_deinit(&scratch);
    return ok;
}

static int compare_names(const void *a, const void *b, UNUSED const void *context) {
    return strcmp(((const struct unpacked_file *)a)->name, ((const struct unpacked_file *)b)->name);
}

bool unpack_archive(struct arena *arena, const struct unpack_request *request, struct unpacked *unpacked,
                    struct error *err) {
    *unpacked = (struct unpacked){0};
    struct file_info info;
    if (!file_get_info(request->file, &info, err)) {
        return false;
    }
    struct unpacking job = {
        .request = request,
        .arena = arena,
        .err = err,
        .result = unpacked,
        .archive_size = info.size,
        .allowance = MAX(UNPACK_MIN_ALLOWANCE, info.size * UNPACK_MAX_EXPANSION),
        .first_names.arena = arena,
        .block = ARENA_NEW(arena, uint8_t, COPY_SIZE),
    };
    bool ok = job.block && folder_create(target_path(&job, "etl"), err) &&
              unpack_file(&job, request->file, request->name, 1) &&
              SORT_ARRAY(arena, &unpacked->etl_files, compare_names, NULL);
    if (arena->failed) {
        *err = (struct error){0}; // it may be about a path that could not be made
        return fail_out_of_memory(err);
    }
    arena_release(arena, job.block, COPY_SIZE);
    const char *ending = job.entries > MAX_NAMES_SHOWN ? " and more." : ".";
    return ok && (unpacked->etl_files.count ||
                  FAIL(err, ERROR_CODE_BAD_TRACE, "Give an archive with an .etl file in it, or that file itself.",
                       "The archive %s holds no ETL trace.%s%s", request->name, text_chars(&job.first_names),
                       job.first_names.size ? ending : ""));
}
