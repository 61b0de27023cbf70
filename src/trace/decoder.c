#include "trace/decoder.h"

#include "base/prefetch.h"
#include "base/utf8.h"
#include "trace/core/loader.h"

enum { TEXT_NUMBER_BITS = 32 - TEXT_POOL_BITS };

bool decoding_next(struct decoding *job, struct decoded_record *record) {
    const struct loader *loader = job->input->loader;
    if (job->tables->failed || job->scratch->failed ||
        atomic_load_explicit(&loader->is_abandoned, memory_order_relaxed) ||
        !payload_queue_take(&job->input->queue, &record->event_row, &record->payload)) {
        return false;
    }
    uint32_t later_row;
    if (payload_queue_look_ahead(&job->input->queue, &later_row)) {
        prefetch(&loader->events.items[later_row]);
    }
    record->event = loader->events.items[record->event_row];
    record->identity = &loader->kinds.items[record->event.kind].identity;
    record->cpu = loader->buffers.items[record->event.buffer].place.cpu;
    record->pointer_size = record->identity->pointer_size;
    return true;
}

void decoding_count(struct decoding *job, const struct decoded_record *record, enum record_outcome outcome) {
    struct decoding_input *input = job->input;
    if (outcome == RECORD_DECODED) {
        return;
    }
    if (!input->outcomes) {
        input->outcomes = ARENA_NEW(&input->scratch, struct outcome_counts, input->loader->kinds.count);
    }
    if (input->outcomes) {
        input->outcomes[record->event.kind].damaged += outcome == RECORD_DAMAGED;
        input->outcomes[record->event.kind].unknown_version += outcome == RECORD_UNKNOWN_VERSION;
    }
}

static const struct etl_clock *clock_of(const struct decoding *job, const struct decoded_record *record) {
    const struct loader *loader = job->input->loader;
    return &loader->headers[loader->buffers.items[record->event.buffer].place.file].clock;
}

int64_t decoding_time(const struct decoding *job, const struct decoded_record *record, uint64_t ticks) {
    return etl_clock_time(clock_of(job, record), ticks);
}

int64_t decoding_duration(const struct decoding *job, const struct decoded_record *record, uint64_t ticks) {
    return etl_clock_span(clock_of(job, record), (int64_t)MIN(ticks, INT64_MAX));
}

text_id loader_add_text(struct loader *loader, unsigned pool, const void *bytes, size_t size) {
    uint32_t number = string_pool_add(&loader->pools[pool].strings, bytes, size);
    loader->pools[pool].arena.failed |= number >> TEXT_NUMBER_BITS != 0;
    return number && !loader->pools[pool].arena.failed ? pool << TEXT_NUMBER_BITS | number : 0;
}

text_id decoding_bytes(struct decoding *job, const void *bytes, size_t size) {
    return loader_add_text(job->input->loader, job->input->pool, bytes, size);
}

text_id decoding_text(struct decoding *job, const char *utf8) {
    return decoding_bytes(job, utf8, strlen(utf8));
}

static struct text *as_utf8(struct decoding *job, struct bytes utf16) {
    struct text *text = &job->input->text;
    text_truncate(text, 0);
    text_add_utf16(text, utf16);
    return text;
}

text_id decoding_utf16(struct decoding *job, struct bytes utf16) {
    const struct text *text = as_utf8(job, utf16);
    return decoding_bytes(job, text->chars, text->size);
}

text_id decoding_path(struct decoding *job, struct bytes utf16) {
    const struct loader *loader = job->input->loader;
    struct text *text = as_utf8(job, utf16);
    for (size_t i = 0; i < loader->path_mappings.count && text->size && text->chars[0] == '\\'; i++) {
        const struct path_mapping *mapping = &loader->path_mappings.items[i];
        if (!fold_starts_with(text->chars, mapping->prefix)) {
            continue;
        }
        size_t prefix_size = strlen(mapping->prefix);
        size_t replacement_size = strlen(mapping->replacement);
        size_t rest_size = text->size - prefix_size;
        text_add(text, mapping->replacement); // only to make room
        if (job->scratch->failed) {
            return 0;
        }
        memmove(text->chars + replacement_size, text->chars + prefix_size, rest_size);
        memcpy(text->chars, mapping->replacement, replacement_size);
        return decoding_bytes(job, text->chars, replacement_size + rest_size);
    }
    return decoding_bytes(job, text->chars, text->size);
}

const char *decoding_stored_text(const struct decoding *job, text_id id) {
    return string_pool_text(&job->input->loader->pools[id >> TEXT_NUMBER_BITS].strings,
                            id & ((1U << TEXT_NUMBER_BITS) - 1));
}

void loader_publish_text(struct loader *loader) {
    struct trace *trace = loader->trace;
    size_t char_count = 0;
    size_t string_count = 0;
    for (size_t pool = 0; pool < DECODER_COUNT; pool++) {
        char_count += loader->pools[pool].strings.chars.count;
        string_count += loader->pools[pool].strings.ends.count;
    }
    char *chars = ARENA_NEW(&trace->arena, char, char_count);
    uint64_t *starts = ARENA_NEW(&trace->arena, uint64_t, string_count + 1);
    uint32_t *pools = ARENA_NEW(&trace->arena, uint32_t, DECODER_COUNT);
    if (!chars || !starts || !pools) {
        return;
    }
    size_t done = 0;
    for (size_t pool = 0; pool < DECODER_COUNT; pool++) {
        const struct string_pool *strings = &loader->pools[pool].strings;
        uint64_t base = starts[done];
        pools[pool] = (uint32_t)done;
        for (size_t i = 0; i < strings->ends.count; i++) {
            starts[++done] = base + strings->ends.items[i];
        }
        if (strings->chars.count) {
            memcpy(chars + base, strings->chars.items, strings->chars.count);
        }
        trace->arena.failed |= loader->pools[pool].arena.failed;
        arena_deinit(&loader->pools[pool].arena);
    }
    trace->text_chars.items = chars;
    trace->text_chars.count = char_count;
    trace->text_starts.items = starts;
    trace->text_starts.count = string_count + 1;
    trace->text_pools.items = pools;
    trace->text_pools.count = DECODER_COUNT;
}

struct bytes trace_bytes(const struct trace *trace, text_id id) {
    if (!id) {
        return (struct bytes){(const uint8_t *)"", 0};
    }
    const uint64_t *end =
        &trace->text_starts
             .items[trace->text_pools.items[id >> TEXT_NUMBER_BITS] + (id & ((1U << TEXT_NUMBER_BITS) - 1))];
    return (struct bytes){(const uint8_t *)trace->text_chars.items + end[-1], end[0] - end[-1] - 1};
}

const char *trace_text(const struct trace *trace, text_id id) {
    return (const char *)trace_bytes(trace, id).data;
}
