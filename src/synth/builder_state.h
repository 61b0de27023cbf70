// What a builder remembers. Only the writer's own files include this.
#pragma once

#include "base/map.h"
#include "base/string_pool.h"
#include "synth/etl_builder.h"

enum { BUFFER_HEADER_SIZE = 72 };

static inline uint64_t builder_filetime(int64_t unix_us) {
    return (uint64_t)(unix_us + 11644473600000000) * 10;
}

struct stored_record {
    int64_t ticks; // from the trace's start, or ETL_AT_END
    size_t offset; // in `record_bytes`
    uint16_t size;
    uint16_t time_at; // where the timestamp goes; 0 if it has none
    uint16_t cpu;
};

// A process or a thread. Those with one id form a list, the latest added first.
struct known_lifetime {
    int64_t start_us, end_us; // 0 if not recorded
    uint32_t pid;
    uint32_t previous; // its number, counted from 1
};

struct known_lifetimes {
    ARRAY(struct known_lifetime) rows;
    struct map latest; // by id
};

struct etl_builder {
    struct arena arena;
    struct etl_options options; // with the defaults filled in
    struct error fault;
    ARRAY(uint8_t) record_bytes;
    ARRAY(struct stored_record) records;
    struct etl_payload *spare_payloads;
    struct etl_payload last_resort; // handed out when memory has run out
    struct known_lifetimes processes, threads;
    struct string_pool module_names, method_names;
    ARRAY(uint64_t) image_bases;
    struct map images;              // by process and module name: the row in `image_bases`
    struct map assemblies, methods; // by process and name: whether it was announced
};

// Stores a whole record, whose size field is at `size_at`. The timestamp is filled in when the file is written.
void builder_store(struct etl_builder *etl, struct etl_payload *record, size_t size_at, struct stored_record where);
void builder_take_payload(struct etl_builder *etl, struct etl_payload *payload);
int64_t builder_ticks_from_start(const struct etl_builder *etl, int64_t us, int64_t ns);

void builder_note_lifetime(struct etl_builder *etl, struct known_lifetimes *known, uint32_t id,
                           struct known_lifetime lifetime);
// The number of the lifetime that had the id at that time, or 0.
uint32_t builder_find_lifetime(const struct known_lifetimes *known, uint32_t id, int64_t us);

// Remembers an image for the stacks that name it, and returns its base: `base`, or a free one if that is 0.
uint64_t builder_note_image(struct etl_builder *etl, uint32_t pid, int64_t us, const char *path, uint64_t base);

// When a process's code is listed: as it ends, or as it starts in a trace that was never stopped.
struct rundown_time {
    int64_t us;
    bool is_start;
};

// Lists an image that only a stack names, and returns its base.
uint64_t builder_map_image(struct etl_builder *etl, uint32_t pid, struct rundown_time when, const char *path);
