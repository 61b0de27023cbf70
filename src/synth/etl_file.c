// Packs a builder's records into per-processor buffers, and puts the file's header before them.
#include "base/platform/file.h"
#include "base/sort.h"
#include "synth/builder_state.h"
#include "synth/xpress_encoder.h"

enum { FLAG_WIDE_PROCESSOR = 0x20, FLAG_COMPRESSED = 0x40, TYPE_FILE_HEADER = 4, FORMAT_XPRESS = 3 };

struct open_buffer {
    uint8_t *bytes;
    uint32_t used;
};

struct packing {
    const struct etl_builder *etl;
    struct arena *arena;
    unsigned processors;
    int64_t end_ticks;
    struct open_buffer *open;   // one for each processor
    ARRAY(struct bytes) sealed; // in file order
    uint64_t sequence;
};

static void store_field(uint8_t *bytes, size_t offset, uint64_t value, size_t size) {
    memcpy(bytes + offset, &value, size);
}

static void write_buffer_header(uint8_t *bytes, size_t size, uint32_t used) {
    memset(bytes, 0, BUFFER_HEADER_SIZE);
    store_field(bytes, 0, size, 4);
    store_field(bytes, 4, used, 4);
    store_field(bytes, 8, used, 4);
    store_field(bytes, 48, used, 4);
}

static void seal_buffer(struct packing *packing, unsigned cpu) {
    const struct etl_options *options = &packing->etl->options;
    struct open_buffer *open = &packing->open[cpu];
    struct bytes records = {open->bytes + BUFFER_HEADER_SIZE, open->used - BUFFER_HEADER_SIZE};
    size_t size =
        options->is_compressed ? BUFFER_HEADER_SIZE + xpress_encoded_limit(records.size) : options->buffer_size;
    uint8_t *bytes = arena_alloc(packing->arena, size, 1);
    if (!bytes) {
        return;
    }
    if (options->is_compressed) {
        size = BUFFER_HEADER_SIZE + xpress_encode(records, bytes + BUFFER_HEADER_SIZE);
    } else {
        memcpy(bytes + BUFFER_HEADER_SIZE, records.data, records.size);
        memset(bytes + open->used, 0xFF, size - open->used);
    }
    write_buffer_header(bytes, size, open->used);
    store_field(bytes, 24, packing->sequence + 1, 8);
    store_field(bytes, 40, cpu, 2);
    store_field(bytes, 52, FLAG_WIDE_PROCESSOR | (options->is_compressed ? FLAG_COMPRESSED : 0), 2);
    if (options->circular_buffers && packing->sequence >= options->circular_buffers) {
        packing->sealed.items[packing->sequence % options->circular_buffers] = (struct bytes){bytes, size};
    } else {
        ARRAY_PUSH(packing->arena, &packing->sealed, (struct bytes){bytes, size});
    }
    packing->sequence++;
    open->used = BUFFER_HEADER_SIZE;
}

static void pack_record(struct packing *packing, const struct stored_record *record) {
    const struct etl_options *options = &packing->etl->options;
    struct open_buffer *open = &packing->open[record->cpu];
    uint32_t padded_size = (record->size + 7U) & ~7U;
    if (!open->bytes) {
        *open = (struct open_buffer){arena_alloc(packing->arena, options->buffer_size, 1), BUFFER_HEADER_SIZE};
    } else if (open->used + padded_size > options->buffer_size) {
        seal_buffer(packing, record->cpu);
    }
    if (!open->bytes || packing->arena->failed) {
        return;
    }
    uint8_t *bytes = open->bytes + open->used;
    memcpy(bytes, packing->etl->record_bytes.items + record->offset, record->size);
    memset(bytes + record->size, 0, padded_size - record->size);
    if (record->time_at) {
        store_field(bytes, record->time_at, options->start_ticks + (uint64_t)MIN(record->ticks, packing->end_ticks), 8);
    }
    open->used += padded_size;
}

static int compare_ticks(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct stored_record *)a)->ticks, ((const struct stored_record *)b)->ticks);
}

static void pack_records(struct packing *packing) {
    const struct etl_builder *etl = packing->etl;
    packing->processors = MAX(etl->options.processors, 1);
    packing->end_ticks = builder_ticks_from_start(etl, etl->options.duration_us, 0);
    for (size_t i = 0; i < etl->records.count; i++) {
        const struct stored_record *record = &etl->records.items[i];
        packing->processors = MAX(packing->processors, record->cpu + 1U);
        packing->end_ticks = MAX(packing->end_ticks, record->ticks == ETL_AT_END ? 0 : record->ticks);
    }
    packing->open = ARENA_NEW(packing->arena, struct open_buffer, packing->processors);
    for (size_t i = 0; i < etl->records.count && !packing->arena->failed; i++) {
        pack_record(packing, &etl->records.items[i]);
    }
    for (unsigned cpu = 0; cpu < packing->processors && !packing->arena->failed; cpu++) {
        if (packing->open[cpu].bytes) {
            seal_buffer(packing, cpu);
        }
    }
}

static uint32_t logfile_mode(const struct etl_options *options) {
    return (options->circular_buffers ? 0x2002 : 0x1) | (options->is_unmerged ? 0 : 0x10000) |
           (options->is_compressed ? 0x4000000 : 0);
}

static void put_logfile_header(const struct packing *packing, struct etl_payload *out) {
    const struct etl_options *options = &packing->etl->options;
    uint64_t start = builder_filetime(options->start_unix_us);
    __extension__ uint64_t duration = (uint64_t)((unsigned __int128)packing->end_ticks * 10000000 / options->frequency);
    bool counts_cycles = options->clock == ETL_CLOCK_CYCLES;

    etl_put_bytes(out, (uint8_t[]){2, 0, options->is_32_bit ? 1 : 2, 0xC0}, 4);
    etl_put_u32(out, 0);          // size and hook
    etl_put_u64(out, UINT64_MAX); // no thread or process
    etl_put_u64(out, options->start_ticks);
    etl_put_u64(out, 0);

    etl_put_u32(out, options->buffer_size);
    etl_put_bytes(out, (uint8_t[]){10, 0, options->is_compressed ? 2 : 1, options->is_compressed ? 0 : 5}, 4);
    etl_put_u32(out, 20348); // Windows Server 2022
    etl_put_u32(out, packing->processors);
    etl_put_u64(out, options->is_unfinished ? 0 : start + duration);
    etl_put_u32(out, 156250); // the timer's resolution
    etl_put_u32(out,
                options->circular_buffers ? (options->circular_buffers + 1) * (options->buffer_size >> 10) : 0); // KB
    etl_put_u32(out, logfile_mode(options));
    etl_put_u32(out, options->is_unfinished ? 0 : packing->sealed.count + 1);
    etl_put_u32(out, 1);
    etl_put_u32(out, out->pointer_size);
    etl_put_u32(out, options->events_lost);
    etl_put_u32(out, counts_cycles ? options->frequency / 1000000 : 3000);
    etl_put_zeros(out, 2 * out->pointer_size);
    etl_put_u32(out, (uint32_t)-options->utc_offset_minutes);
    etl_put_zeros(out, 172);
    etl_put_u64(out, start - UINT64_C(36000000000)); // booted an hour before
    etl_put_u64(out, counts_cycles ? 10000000 : options->frequency);
    etl_put_u64(out, start);
    etl_put_u32(out, options->clock + 1);
    etl_put_u32(out, options->buffers_lost);
    etl_put_wide(out, options->is_unmerged ? "NT Kernel Logger" : "Relogger");
    etl_put_wide(out, "generated.etl");
}

static struct bytes header_buffer(const struct packing *packing) {
    const struct etl_options *options = &packing->etl->options;
    struct etl_payload record = {.bytes.arena = packing->arena, .pointer_size = options->is_32_bit ? 4 : 8};
    put_logfile_header(packing, &record);
    uint32_t used = BUFFER_HEADER_SIZE + ((record.bytes.size + 7) & ~(size_t)7);
    size_t size = options->is_compressed ? used : MAX(used, options->buffer_size);
    uint8_t *bytes = arena_alloc(packing->arena, size, 1);
    if (!bytes || packing->arena->failed) {
        return (struct bytes){0};
    }
    write_buffer_header(bytes, size, used);
    store_field(bytes, 44, options->is_compressed ? FORMAT_XPRESS : 0, 4);
    store_field(bytes, 52, FLAG_WIDE_PROCESSOR, 2);
    store_field(bytes, 54, TYPE_FILE_HEADER, 2);
    memcpy(bytes + BUFFER_HEADER_SIZE, text_chars(&record.bytes), record.bytes.size);
    store_field(bytes, BUFFER_HEADER_SIZE + 4, record.bytes.size, 2);
    memset(bytes + used, 0xFF, size - used);
    return (struct bytes){bytes, size};
}

bool etl_builder_write(struct etl_builder *etl, struct arena *arena, struct bytes *file, struct error *err) {
    if (etl->fault.code) {
        return FAIL(err, etl->fault.code, etl->fault.next_step, "%s", etl->fault.cause);
    }
    struct arena scratch = {0};
    struct packing packing = {.etl = etl, .arena = &scratch};
    if (!etl->options.keeps_order) {
        SORT_ARRAY(&scratch, &etl->records, compare_ticks, NULL);
    }
    pack_records(&packing);
    struct bytes header = header_buffer(&packing);
    struct text out = {.arena = arena};
    if (!scratch.failed) {
        text_add_bytes(&out, header.data, header.size);
        for (size_t i = 0; i < packing.sealed.count; i++) {
            text_add_bytes(&out, packing.sealed.items[i].data, packing.sealed.items[i].size);
        }
    }
    bool is_whole = !scratch.failed && !arena->failed && !etl->arena.failed;
    arena_deinit(&scratch);
    *file = (struct bytes){(const uint8_t *)out.chars, out.size};
    return is_whole || fail_out_of_memory(err);
}

bool etl_builder_save(struct etl_builder *etl, const char *path, struct error *err) {
    struct arena arena = {0};
    struct bytes bytes = {0};
    struct file *file = etl_builder_write(etl, &arena, &bytes, err) ? file_open(path, FILE_MODE_REPLACE, err) : NULL;
    bool is_saved = file && file_write(file, bytes.data, bytes.size, err);
    if (file) {
        file_close(file);
    }
    arena_deinit(&arena);
    return is_saved;
}
