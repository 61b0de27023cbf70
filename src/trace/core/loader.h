// The state of one load, shared by its steps.
#pragma once

#include <stdatomic.h>

#include "base/parallel.h"
#include "trace/core/decoder_list.h"
#include "trace/core/payload_queue.h"
#include "trace/core/stack_joiner.h"

struct loader;

struct outcome_counts {
    uint64_t damaged, unknown_version;
};

struct decoding_input {
    struct loader *loader;
    struct payload_queue queue;
    struct arena tables, scratch;
    struct outcome_counts *outcomes; // for each kind
    struct text text;
    unsigned pool; // the core decoders share pool 0
};

struct text_pool {
    struct arena arena;
    struct string_pool strings;
};

struct path_mapping {
    const char *prefix, *replacement;
};

struct loader {
    const struct load_request *request;
    struct trace *trace;
    struct crew *crew;
    struct arena scratch;
    atomic_bool is_abandoned;

    struct logfile_header *headers; // for each file
    const struct logfile_header *first_header;
    struct found_buffers buffers;
    uint64_t kernel_floor;

    struct event_list events; // in the trace's arena, like `kinds`
    ARRAY(struct event_kind) kinds;
    struct stack_joiner joiner;
    struct part_table parts;
    ARRAY(uint64_t) mentions; // each once

    struct process *processes;                // the trace's table, for the steps that add to its rows
    ARRAY(struct path_mapping) path_mappings; // the longest prefix first
    ARRAY(struct module) modules;             // in the trace's arena, like `regions`
    ARRAY(struct region) regions;
    struct map modules_by_path; // the first module with a path, by its text in lower case

    struct decoding_input decoders[DECODER_COUNT];
    struct text_pool pools[DECODER_COUNT];
};

// Adds to a pool. Failure shows in the pool's arena.
text_id loader_add_text(struct loader *loader, unsigned pool, const void *bytes, size_t size);

// Joins the pools into the trace's text tables.
void loader_publish_text(struct loader *loader);

#define LOADER_PUBLISH(loader, table, array) \
    DECODING_PUBLISH(&((struct decoding){(loader)->trace, &(loader)->trace->arena}), table, array)
