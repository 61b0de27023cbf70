#include "synth/etl_builder.h"

#include <stdio.h>

#include "base/memory.h"
#include "synth/builder_state.h"
#include "synth/etl_records.h"

static struct etl_options with_defaults(struct etl_options options) {
    options.start_unix_us = options.start_unix_us ? options.start_unix_us : ETL_DEFAULT_START_UNIX_US;
    options.buffer_size = options.buffer_size ? options.buffer_size : 64 << 10;
    if (options.clock == ETL_CLOCK_SYSTEM_TIME) {
        options.frequency = 10000000;
        options.start_ticks = builder_filetime(options.start_unix_us);
    }
    if (!options.frequency) {
        options.frequency = options.clock == ETL_CLOCK_CYCLES ? 3000000000 : 10000000;
    }
    options.start_ticks = options.start_ticks ? options.start_ticks : 3600 * options.frequency;
    return options;
}

static void add_kernel_masks(struct etl_builder *etl) {
    static const uint32_t none[COUNT_OF(etl->options.kernel_masks)];
    if (memcmp(etl->options.kernel_masks, none, sizeof none) != 0) {
        struct etl_payload *payload = etl_payload_begin(etl);
        etl_put_bytes(payload, etl->options.kernel_masks, sizeof none);
        etl_put_u32(payload, 0);
        etl_add_kernel_record(etl,
                              (struct etl_kernel_record){
                                  .header = ETL_HEADER_PERFINFO, .hook = 0x0005, .version = 2, .payload = payload});
    }
}

struct etl_builder *etl_builder_create_with(struct etl_options options) {
    struct etl_builder *etl = memory_alloc(sizeof *etl);
    if (etl) {
        etl->options = with_defaults(options);
        etl->module_names.arena = &etl->arena;
        etl->method_names.arena = &etl->arena;
        add_kernel_masks(etl);
    }
    return etl;
}

struct etl_builder *etl_builder_create(void) {
    return etl_builder_create_with((struct etl_options){0});
}

void etl_builder_destroy(struct etl_builder *etl) {
    if (etl) {
        arena_deinit(&etl->arena);
        memory_free(etl);
    }
}

struct arena *etl_arena(struct etl_builder *etl) {
    return &etl->arena;
}

void etl_refuse(struct etl_builder *etl, const char *format, ...) {
    char cause[ERROR_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(&etl->fault, ERROR_CODE_INVALID_ARGUMENT, "%s", cause);
    error_suggest(&etl->fault, "Change the scenario.");
}

// Rounded up, so that a reader that rounds down finds the same microsecond.
int64_t builder_ticks_from_start(const struct etl_builder *etl, int64_t us, int64_t ns) {
    if (us == ETL_AT_END) {
        return ETL_AT_END;
    }
    __extension__ __int128 scaled = ((__int128)us * 1000 + ns) * etl->options.frequency;
    return (int64_t)(scaled / 1000000000 + (scaled % 1000000000 > 0));
}

uint64_t etl_ticks_at(const struct etl_builder *etl, int64_t us) {
    return etl->options.start_ticks + etl_ticks_in(etl, us);
}

uint64_t etl_ticks_in(const struct etl_builder *etl, int64_t us) {
    return (uint64_t)builder_ticks_from_start(etl, us, 0);
}

struct etl_payload *etl_payload_begin(struct etl_builder *etl) {
    struct etl_payload *payload = etl->spare_payloads;
    if (payload) {
        etl->spare_payloads = payload->next_spare;
    } else {
        payload = ARENA_NEW(&etl->arena, struct etl_payload, 1);
        payload = payload ? payload : &etl->last_resort;
    }
    payload->bytes.arena = &etl->arena;
    text_truncate(&payload->bytes, 0);
    payload->pointer_size = etl->options.is_32_bit ? 4 : 8;
    return payload;
}

void builder_take_payload(struct etl_builder *etl, struct etl_payload *payload) {
    if (payload && payload != &etl->last_resort) {
        payload->next_spare = etl->spare_payloads;
        etl->spare_payloads = payload;
    }
}

void builder_store(struct etl_builder *etl, struct etl_payload *record, size_t size_at, struct stored_record where) {
    size_t size = record->bytes.size;
    if (size > UINT16_MAX || size + 7 + BUFFER_HEADER_SIZE > etl->options.buffer_size) {
        etl_refuse(etl, "A record of %zu bytes fits no buffer.", size);
    } else if (!etl->arena.failed && ARRAY_RESERVE(&etl->arena, &etl->record_bytes, size)) {
        where.offset = etl->record_bytes.count;
        where.size = (uint16_t)size;
        memcpy(etl->record_bytes.items + where.offset, record->bytes.chars, size);
        memcpy(etl->record_bytes.items + where.offset + size_at, &where.size, sizeof where.size);
        etl->record_bytes.count += size;
        ARRAY_PUSH(&etl->arena, &etl->records, where);
    }
    builder_take_payload(etl, record);
}

void builder_note_lifetime(struct etl_builder *etl, struct known_lifetimes *known, uint32_t id,
                           struct known_lifetime lifetime) {
    lifetime.previous = map_get(&known->latest, id, 0, 0);
    if (ARRAY_PUSH(&etl->arena, &known->rows, lifetime)) {
        map_put(&etl->arena, &known->latest, id, 0, (uint32_t)known->rows.count);
    }
}

uint32_t builder_find_lifetime(const struct known_lifetimes *known, uint32_t id, int64_t us) {
    uint32_t number = map_get(&known->latest, id, 0, 0);
    while (number && known->rows.items[number - 1].start_us > us && known->rows.items[number - 1].previous) {
        number = known->rows.items[number - 1].previous;
    }
    return number;
}

uint32_t etl_pid_of(const struct etl_builder *etl, uint32_t pid, uint32_t tid, int64_t us) {
    uint32_t number = pid ? 0 : builder_find_lifetime(&etl->threads, tid, us);
    return number ? etl->threads.rows.items[number - 1].pid : pid;
}
