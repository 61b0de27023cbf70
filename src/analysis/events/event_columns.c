#include "analysis/events/event_columns.h"

#include "base/utf8.h"

enum header_part {
    TIME,
    PROVIDER,
    EVENT_NAME,
    EVENT_ID,
    VERSION,
    OPCODE,
    LEVEL,
    KEYWORDS,
    PID,
    PROCESS_NAME,
    TID,
    CPU,
    ACTIVITY, // from here on they need the record
    RELATED_ACTIVITY,
    MESSAGE,
    HEADER_PARTS,
};

static const struct header_column {
    struct field field;
} header_columns[HEADER_PARTS] = {
    [TIME] = {{"timeUs", .type = FIELD_INT64}},
    [PROVIDER] = {{"provider", .type = FIELD_ANSI}},
    [EVENT_NAME] = {{"eventName", .type = FIELD_ANSI}},
    [EVENT_ID] = {{"eventId", .type = FIELD_UINT16}},
    [VERSION] = {{"version", .type = FIELD_UINT16}},
    [OPCODE] = {{"opcode", .type = FIELD_UINT8}},
    [LEVEL] = {{"level", .type = FIELD_UINT8}},
    [KEYWORDS] = {{"keywords", .type = FIELD_HEX64}},
    [PID] = {{"pid", .type = FIELD_UINT32}},
    [PROCESS_NAME] = {{"processName", .type = FIELD_ANSI}},
    [TID] = {{"tid", .type = FIELD_UINT32}},
    [CPU] = {{"cpu", .type = FIELD_UINT16}},
    [ACTIVITY] = {{"activityId", .type = FIELD_GUID}},
    [RELATED_ACTIVITY] = {{"relatedActivityId", .type = FIELD_GUID}},
    [MESSAGE] = {{"message", .type = FIELD_ANSI}},
};

const char *header_column_name(size_t index) {
    return index < HEADER_PARTS ? header_columns[index].field.name : NULL;
}

static bool is_field(const struct event_catalog *catalog, const bool *kinds, const char *name) {
    for (size_t i = 0; i < catalog->trace->kinds.count; i++) {
        if (kinds[i] && event_catalog_has_field(catalog, i, name)) {
            return true;
        }
    }
    return false;
}

bool column_find(const struct event_catalog *catalog, const bool *kinds, const char *name, struct column *column) {
    bool is_header = *name == '$';
    bool has_field = !is_header && is_field(catalog, kinds, name);
    *column = (struct column){name + is_header};
    for (const struct header_column *header = header_columns; header < header_columns + HEADER_PARTS; header++) {
        if (!has_field && fold_equal(column->name, header->field.name)) {
            column->header = header;
        }
    }
    return has_field || column->header;
}

bool column_needs_record(const struct column *column) {
    return !column->header || column->header - header_columns >= ACTIVITY;
}

static const struct value *as_number(struct value *room, uint64_t number) {
    room->kind = room->field->type == FIELD_INT64 ? VALUE_SIGNED : VALUE_UNSIGNED;
    room->number = number;
    return room;
}

static const struct value *as_bytes(struct value *room, const void *bytes, size_t size) {
    room->kind = VALUE_BYTES;
    room->bytes = (struct bytes){bytes, size};
    return size ? room : NULL;
}

static const struct value *as_text(struct value *room, const char *text) {
    return as_bytes(room, text, strlen(text));
}

static const struct value *as_id(struct value *room, const uint8_t *id) {
    return id && (load_le64(id) | load_le64(id + 8)) ? as_bytes(room, id, sizeof(struct guid)) : NULL;
}

const struct value *column_value(struct event_decoder *decoder, const struct column *column, struct value *room) {
    if (!column->header) {
        return payload_find(&decoder->payload, column->name);
    }
    const struct trace *trace = decoder->catalog->trace;
    const struct event *event = decoder->event;
    const struct event_identity *identity = &trace->kinds.items[event->kind].identity;
    *room = (struct value){.field = &column->header->field};
    switch ((enum header_part)(column->header - header_columns)) {
    case TIME:
        return as_number(room, (uint64_t)ns_to_us(event->ns));
    case PROVIDER:
        return as_text(room, decoder->catalog->kinds[event->kind].provider);
    case EVENT_NAME:
        return as_text(room, decoder->catalog->kinds[event->kind].name);
    case EVENT_ID:
        return as_number(room, event_public_id(identity));
    case VERSION:
        return as_number(room, identity->version);
    case OPCODE:
        return as_number(room, identity->opcode);
    case LEVEL:
        return as_number(room, identity->level);
    case KEYWORDS:
        return as_number(room, identity->keywords);
    case PID:
        return event->process ? as_number(room, trace->processes.items[event->process].pid) : NULL;
    case PROCESS_NAME:
        return as_text(room, trace_text(trace, trace->processes.items[event->process].name));
    case TID:
        return event->thread ? as_number(room, trace->threads.items[event->thread].tid) : NULL;
    case CPU:
        return as_number(room, trace_event_cpu(trace, event));
    case ACTIVITY:
        return as_id(room, decoder->record.activity_id);
    case RELATED_ACTIVITY:
        return as_id(room, decoder->record.related_activity_id);
    default:
        return as_text(room, event_message(decoder));
    }
}
