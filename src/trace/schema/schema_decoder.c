// Keeps the manifests and schemas that a trace carries, so that naming its events reads none of the file.
#include "base/map.h"
#include "base/text.h"
#include "trace/decoder.h"
#include "trace/providers.h"
#include "trace/schema/manifest.h"

enum { OPCODE_EVENT_INFO = 32, OPCODE_MAP_INFO = 33, MANIFEST_FORMAT_XML = 1, MANIFEST_MAGIC = 0x5B };

struct assembly {
    struct text xml;
    unsigned next_chunk, chunk_count;
};

struct text_ids ARRAY_OF(text_id);

struct collecting {
    struct decoding *job;
    struct map providers, manifest_rows, assembly_rows, seen_payloads;
    ARRAY(struct logged_manifest) manifests;
    ARRAY(struct assembly) assemblies;
    struct text_ids schemas, maps;
};

static bool is_merged_schema(const struct event_identity *identity) {
    return is_from(identity, &embedded_schema_class) &&
           (identity->opcode == OPCODE_EVENT_INFO || identity->opcode == OPCODE_MAP_INFO);
}

static bool wants(const struct event_identity *identity) {
    return is_merged_schema(identity) || is_manifest_chunk(identity);
}

// Numbers keys from 1, in the order first seen. 0 when memory runs out.
static uint32_t number_of(struct collecting *all, struct map *map, uint64_t a, uint64_t b) {
    uint32_t *number = map_insert(all->job->scratch, map, a, b);
    if (number && !*number) {
        *number = (uint32_t)map->count;
    }
    return number ? *number : 0;
}

static enum record_outcome add_chunk(struct collecting *all, struct decoded_record *record) {
    struct cursor *in = &record->payload;
    unsigned format = cursor_u8(in);
    cursor_skip(in, 2);
    unsigned magic = cursor_u8(in);
    unsigned chunk_count = cursor_u16(in);
    unsigned chunk = cursor_u16(in);
    if (in->failed || format != MANIFEST_FORMAT_XML || magic != MANIFEST_MAGIC || chunk >= chunk_count) {
        return RECORD_DAMAGED;
    }
    uint32_t provider = number_of(all, &all->providers, GUID_KEY(&record->identity->provider));
    uint32_t row = number_of(all, &all->manifest_rows, provider, record->event.process);
    uint32_t slot = number_of(all, &all->assembly_rows, row, record->event.thread);
    struct logged_manifest manifest = {record->identity->provider, record->event.process};
    if (!row || !slot || (row > all->manifests.count && !ARRAY_PUSH(all->job->tables, &all->manifests, manifest)) ||
        (slot > all->assemblies.count && !ARRAY_PUSH(all->job->scratch, &all->assemblies, (struct assembly){0}))) {
        return RECORD_DECODED;
    }
    struct assembly *assembly = &all->assemblies.items[slot - 1];
    if (chunk == 0) {
        text_truncate(&assembly->xml, 0);
        assembly->xml.arena = all->job->scratch;
        assembly->next_chunk = 0;
        assembly->chunk_count = chunk_count;
    }
    if (chunk != assembly->next_chunk || chunk_count != assembly->chunk_count ||
        assembly->xml.size > MANIFEST_MAX_SIZE) {
        assembly->chunk_count = 0;
        return RECORD_DECODED;
    }
    text_add_bytes(&assembly->xml, in->bytes + in->at, cursor_left(in));
    if (++assembly->next_chunk == chunk_count) {
        all->manifests.items[row - 1].xml = decoding_bytes(all->job, text_chars(&assembly->xml), assembly->xml.size);
        arena_release(all->job->scratch, assembly->xml.chars, assembly->xml.capacity);
        *assembly = (struct assembly){0};
    }
    return RECORD_DECODED;
}

static void add_merged(struct collecting *all, struct decoded_record *record) {
    struct bytes bytes = cursor_bytes(&record->payload, cursor_left(&record->payload));
    text_id id = decoding_bytes(all->job, bytes.data, bytes.size);
    size_t seen = all->seen_payloads.count;
    if (number_of(all, &all->seen_payloads, id, record->identity->opcode) > seen) {
        struct text_ids *list = record->identity->opcode == OPCODE_MAP_INFO ? &all->maps : &all->schemas;
        ARRAY_PUSH(all->job->tables, list, id);
    }
}

static void run(struct decoding *job) {
    struct collecting all = {.job = job};
    for (struct decoded_record record; !job->scratch->failed && !job->tables->failed && decoding_next(job, &record);) {
        if (is_merged_schema(record.identity)) {
            add_merged(&all, &record);
        } else {
            decoding_count(job, &record, add_chunk(&all, &record));
        }
    }
    DECODING_PUBLISH(job, logged_manifests, &all.manifests);
    DECODING_PUBLISH(job, merged_schemas, &all.schemas);
    DECODING_PUBLISH(job, merged_maps, &all.maps);
}

const struct decoder schema_decoder = {wants, run};
