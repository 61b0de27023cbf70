// An index file is a header that gives each table's size, a checksum, and the tables' rows.
#include "trace/index.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "base/whole_file.h"

#define COUNT_TABLE(type, name) TABLE_NUMBER_##name,
enum { TRACE_TABLES(COUNT_TABLE) TABLE_COUNT };

enum { CHUNK_SIZE = 4 << 20, TABLE_ALIGNMENT = 64 };

struct header {
    char magic[16];
    uint64_t version; // of the code that fills the tables
    uint64_t source;
    uint64_t file_count;
    uint64_t sizes[TABLE_COUNT];
    struct trace_facts facts;
    struct trace_health health;
};

// Then comes one checksum of the header and of every chunk's checksum.
enum { FIRST_TABLE_AT = sizeof(struct header) + sizeof(uint64_t) };

static const uint8_t padding[TABLE_ALIGNMENT];

struct chunk {
    struct bytes bytes;
    uint64_t checksum;
};

static struct header header_for(const char *source_key, size_t file_count) {
    struct header header;
    memset(&header, 0, sizeof header);
    memcpy(header.magic, "etwlens index\r\n", sizeof header.magic);
    header.version = XXH3_64bits(trace_code_version, strlen(trace_code_version));
    header.source = XXH3_64bits(source_key, strlen(source_key));
    header.file_count = file_count;
    return header;
}

static uint64_t aligned(uint64_t offset) {
    return (offset + TABLE_ALIGNMENT - 1) & ~(uint64_t)(TABLE_ALIGNMENT - 1);
}

static void checksum_chunk(void *context, size_t index) {
    struct chunk *chunk = (struct chunk *)context + index;
    chunk->checksum = XXH3_64bits(chunk->bytes.data, chunk->bytes.size);
}

static bool checksum_all(const struct header *header, const struct bytes tables[TABLE_COUNT], unsigned threads,
                         uint64_t *checksum, struct error *err) {
    size_t count = 0;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        count += (tables[i].size + CHUNK_SIZE - 1) / CHUNK_SIZE;
    }
    struct chunk *chunks = memory_alloc(count * sizeof *chunks);
    if (!chunks) {
        return fail_out_of_memory(err);
    }
    struct chunk *next = chunks;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        for (size_t at = 0; at < tables[i].size; at += CHUNK_SIZE) {
            (next++)->bytes = (struct bytes){tables[i].data + at, MIN(tables[i].size - at, CHUNK_SIZE)};
        }
    }
    struct crew *crew = crew_create(threads);
    crew_run(crew, count, checksum_chunk, chunks);
    crew_destroy(crew);
    *checksum = XXH3_64bits(header, sizeof *header);
    for (size_t i = 0; i < count; i++) {
        *checksum = XXH3_64bits_withSeed(&chunks[i].checksum, sizeof chunks[i].checksum, *checksum);
    }
    memory_free(chunks);
    return true;
}

static bool write_content(struct file *file, const struct trace *trace, const char *source_key,
                          const struct progress *progress, struct error *err) {
#define TABLE_BYTES(type, name) {(const uint8_t *)trace->name.items, trace->name.count * sizeof(type)},
    const struct bytes tables[TABLE_COUNT] = {TRACE_TABLES(TABLE_BYTES)};
    struct header header = header_for(source_key, trace->facts.file_count);
    header.facts = trace->facts;
    header.health = trace->health;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        header.sizes[i] = tables[i].size;
    }
    uint64_t checksum;
    bool written = checksum_all(&header, tables, 1, &checksum, err) && file_write(file, &header, sizeof header, err) &&
                   file_write(file, &checksum, sizeof checksum, err);
    uint64_t offset = FIRST_TABLE_AT;
    for (size_t i = 0; i < TABLE_COUNT && written; i++) {
        written = file_write(file, padding, aligned(offset) - offset, err);
        offset = aligned(offset) + tables[i].size;
        for (size_t at = 0; at < tables[i].size && written; at += CHUNK_SIZE) {
            written = progress_step(progress, "writing the index", i, TABLE_COUNT, err) &&
                      file_write(file, tables[i].data + at, MIN(tables[i].size - at, CHUNK_SIZE), err);
        }
    }
    return written;
}

// It is not synced: what a power cut tears fails the checksum, and is rebuilt.
bool trace_index_write(const struct trace *trace, const char *path, const char *source_key,
                       const struct progress *progress, struct error *err) {
    struct arena arena = {0};
    const char *temporary = temporary_path_beside(&arena, path);
    struct file *file =
        !arena.failed || fail_out_of_memory(err) ? file_open(temporary, FILE_MODE_CREATE_NEW, err) : NULL;
    bool written = file && write_content(file, trace, source_key, progress, err);
    file_close(file);
    written = written && path_rename(temporary, path, err);
    if (file && !written) {
        (void)path_remove(temporary, &(struct error){0});
    }
    arena_deinit(&arena);
    return written;
}

static bool fail_unusable(struct error *err, const char *reason) {
    return FAIL(err, ERROR_CODE_CONFLICT, "Load the trace to rebuild it.", "The index is %s.", reason);
}

static bool adopt_tables(struct trace *trace, const char *source_key, const struct load_request *request,
                         struct error *err) {
    struct cursor in = cursor_over(trace->index.data, trace->index.size);
    const struct header *header = (const void *)cursor_take(&in, sizeof *header);
    uint64_t stored_checksum = cursor_u64(&in);
    struct header expected = header_for(source_key, request->file_count);
    if (!header || in.failed || memcmp(header, &expected, offsetof(struct header, sizes)) != 0) {
        return fail_unusable(err, in.failed ? "cut short" : "from another file or another version of etwlens");
    }
    struct bytes tables[TABLE_COUNT];
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        struct bytes gap = cursor_bytes(&in, aligned(in.at) - in.at);
        if (gap.size && memcmp(gap.data, padding, gap.size) != 0) {
            return fail_unusable(err, "damaged");
        }
        tables[i] = cursor_bytes(&in, header->sizes[i]);
    }
    uint64_t checksum;
    if (in.failed || cursor_left(&in)) {
        return fail_unusable(err, "not of the size that it states");
    }
    if (!checksum_all(header, tables, request->threads, &checksum, err)) {
        return false;
    }
    if (checksum != stored_checksum) {
        return fail_unusable(err, "damaged");
    }
    trace->facts = header->facts;
    trace->health = header->health;
#define ADOPT_TABLE(type, name)                                         \
    trace->name.items = (const void *)tables[TABLE_NUMBER_##name].data; \
    trace->name.count = tables[TABLE_NUMBER_##name].size / sizeof(type);
    TRACE_TABLES(ADOPT_TABLE)
    return true;
}

struct trace *trace_index_open(const char *path, const char *source_key, const struct load_request *request,
                               struct error *err) {
    struct trace *trace = memory_alloc(sizeof *trace);
    struct file *file = trace || fail_out_of_memory(err) ? file_open(path, FILE_MODE_READ, err) : NULL;
    bool opened = file && file_map(file, &trace->index, err) && adopt_tables(trace, source_key, request, err) &&
                  trace_take_files(trace, request, err);
    file_close(file);
    if (!opened) {
        trace_destroy(trace);
        return NULL;
    }
    return trace;
}
