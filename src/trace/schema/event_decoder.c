#include "trace/schema/event_decoder.h"

bool event_decode_header(struct event_decoder *decoder, const struct event *event, struct error *err) {
    if (!decoder->reader) {
        decoder->reader = event_reader_create(decoder->arena, decoder->catalog->trace);
        decoder->payload.arena = decoder->scratch.arena = decoder->arena;
    }
    decoder->event = event;
    return decoder->reader ? event_read(decoder->reader, event, &decoder->record, err) : fail_out_of_memory(err);
}

// Volumes have ASCII names.
static bool starts_with_volume(struct bytes path, struct bytes volume) {
    for (size_t i = 0; i < volume.size; i++) {
        if (2 * i + 2 > path.size || path.data[2 * i + 1] || (path.data[2 * i] | 0x20) != (volume.data[i] | 0x20)) {
            return false;
        }
    }
    return true;
}

static void map_volume(const struct trace *trace, struct value *path) {
    size_t longest = 0;
    for (size_t i = 0; i < trace->volumes.count; i++) {
        struct bytes volume = trace_bytes(trace, trace->volumes.items[i].prefix);
        if (volume.size > longest && starts_with_volume(path->bytes, volume)) {
            longest = volume.size;
            path->prefix = trace_text(trace, trace->volumes.items[i].replacement);
        }
    }
    path->bytes.data += 2 * longest;
    path->bytes.size -= 2 * longest;
}

static void count_if(bool applies, uint64_t *count, uint32_t *first_kind, uint32_t kind) {
    if (applies && !(*count)++) {
        *first_kind = kind;
    }
}

bool event_decode(struct event_decoder *decoder, const struct event *event, struct error *err) {
    if (!event_decode_header(decoder, event, err)) {
        return false;
    }
    const struct kind_description *kind = &decoder->catalog->kinds[event->kind];
    struct payload *payload = &decoder->payload;
    struct cursor in = decoder->record.payload;
    decoder->schema = event_catalog_schema(decoder->catalog, event);
    payload_decode(payload, decoder->schema ? &decoder->schema->layout : &(struct layout){0},
                   cursor_bytes(&in, cursor_left(&in)), decoder->record.identity.pointer_size);
    for (size_t i = 0; kind->origin == ORIGIN_BUILT_IN && i < payload->values.count; i++) {
        if (payload->values.items[i].field->display == DISPLAY_PATH) {
            map_volume(decoder->catalog->trace, &payload->values.items[i]);
        }
    }
    struct decode_counts *counts = &decoder->counts;
    count_if(!decoder->schema, &counts->without_schema, &counts->kind_without_schema, event->kind);
    count_if(payload->outcome == PAYLOAD_SHORT, &counts->short_payloads, &counts->short_kind, event->kind);
    count_if(payload->outcome == PAYLOAD_UNREADABLE, &counts->unreadable, &counts->unreadable_kind, event->kind);
    count_if(kind->is_newer_version, &counts->newer_versions, &counts->newer_kind, event->kind);
    return !decoder->arena->failed || fail_out_of_memory(err);
}

void event_write_fields(struct json_writer *out, const char *key, struct event_decoder *decoder, size_t max_chars) {
    const struct payload *payload = &decoder->payload;
    json_begin_object(out, key);
    for (const struct value *value = payload_first(payload); value != payload_end(payload); value = value_next(value)) {
        value_write_json(out, value->field->name, value, max_chars, &decoder->scratch);
    }
    json_end_object(out);
}

const char *event_value_text(struct event_decoder *decoder, const struct value *value) {
    text_truncate(&decoder->scratch, 0);
    if (value) {
        value_add_text(&decoder->scratch, value);
    }
    return text_chars(&decoder->scratch);
}

const char *event_message(struct event_decoder *decoder) {
    text_truncate(&decoder->scratch, 0);
    if (decoder->schema && decoder->schema->message) {
        payload_add_message(&decoder->scratch, &decoder->payload, decoder->schema->message);
    }
    return text_chars(&decoder->scratch);
}

const char *event_mark_text(struct event_decoder *decoder) {
    const struct payload *payload = &decoder->payload;
    for (const struct value *value = payload_first(payload); value != payload_end(payload); value = value_next(value)) {
        if (decoder->catalog->kinds[decoder->event->kind].is_mark && value_is_text(value)) {
            return event_value_text(decoder, value);
        }
    }
    return "";
}
