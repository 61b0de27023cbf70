// Every record, with its decoded payload.
#include "base/hex.h"
#include "tools/sql/sql_facts.h"
#include "tools/sql/sql_table.h"

static bool complete_event(struct sql_row *row, UNUSED size_t number) {
    return sql_event_catalog(row->facts) != NULL;
}

#define DESCRIPTION (&row->facts->decoder.catalog->kinds[event->kind])
#define IDENTITY (&row->trace->kinds.items[event->kind].identity)

GETTER(get_provider, event, event, sql_string(DESCRIPTION->provider))
GETTER(get_name, event, event, sql_string(DESCRIPTION->name))
GETTER(get_provider_guid, event, event, sql_format(row, "%s", guid_text(&IDENTITY->provider).chars))
GETTER(get_id, event, event, sql_integer(IDENTITY->id))
GETTER(get_version, event, event, sql_integer(IDENTITY->version))
GETTER(get_opcode, event, event, sql_integer(IDENTITY->opcode))
GETTER(get_level, event, event, sql_integer(IDENTITY->level))
GETTER(get_keywords, event, event, sql_hex(row, IDENTITY->keywords))
GETTER(get_cpu, event, event, sql_integer(trace_event_cpu(row->trace, event)))

static struct sql_value activity(const struct sql_row *row, const uint8_t *bytes) {
    struct cursor in = cursor_over(bytes, bytes ? sizeof(struct guid) : 0);
    struct guid guid = cursor_guid(&in);
    return guid_is_zero(&guid) ? SQL_NO_VALUE : sql_format(row, "%s", guid_text(&guid).chars);
}

static struct sql_value get_activity(const struct sql_row *row) {
    const struct record *record = sql_event_record(row->facts, row->item);
    return activity(row, record ? record->activity_id : NULL);
}

static struct sql_value get_related_activity(const struct sql_row *row) {
    const struct record *record = sql_event_record(row->facts, row->item);
    return activity(row, record ? record->related_activity_id : NULL);
}

static struct sql_value get_fields(const struct sql_row *row) {
    struct event_decoder *decoder = sql_decode_event(row->facts, row->item);
    if (!decoder || !decoder->schema) {
        return SQL_NO_VALUE;
    }
    struct json_writer out = {row->facts->scratch};
    text_truncate(&out.text, 0);
    event_write_fields(&out, NULL, decoder, 0);
    row->facts->scratch = out.text;
    return sql_string(text_chars(&out.text));
}

static struct sql_value get_message(const struct sql_row *row) {
    struct event_decoder *decoder = sql_decode_event(row->facts, row->item);
    return sql_string(decoder ? event_message(decoder) : "");
}

static struct sql_value get_undecoded(const struct sql_row *row) {
    struct event_decoder *decoder = sql_decode_event(row->facts, row->item);
    text_truncate(&row->facts->scratch, 0);
    if (decoder) {
        text_add_hex(&row->facts->scratch, decoder->payload.rest);
    }
    return sql_string(text_chars(&row->facts->scratch));
}

#define COLUMN_IS_DECODED (COLUMN_IS_TEXT | COLUMN_IS_PAYLOAD)

const struct sql_table sql_event_tables[] = {
    {
        "events",
        "Every record but stack walks. fields is a JSON object: read one as fields ->> 'Name'. payloadHex is what no "
        "schema explains",
        COLUMNS(TIME_COLUMN(event), THREAD_COLUMNS, COMPUTED("cpu", 0, get_cpu),
                COMPUTED("provider", COLUMN_IS_NAME, get_provider), COMPUTED("eventName", COLUMN_IS_NAME, get_name),
                COMPUTED("providerGuid", COLUMN_IS_NAME, get_provider_guid), COMPUTED("eventId", 0, get_id),
                COMPUTED("version", 0, get_version), COMPUTED("opcode", 0, get_opcode), COMPUTED("level", 0, get_level),
                COMPUTED("keywords", COLUMN_IS_NAME, get_keywords),
                COMPUTED("activityId", COLUMN_IS_NAME, get_activity),
                COMPUTED("relatedActivityId", COLUMN_IS_NAME, get_related_activity),
                COMPUTED("fields", COLUMN_IS_DECODED, get_fields), COMPUTED("message", COLUMN_IS_DECODED, get_message),
                COMPUTED("payloadHex", COLUMN_IS_DECODED, get_undecoded), STACK_COLUMN),
        CAPABILITY_COUNT,
        TIMED_ITEMS(events, event),
        OWNER_AND_STACK(event),
        .complete = complete_event,
    },
    {0},
};
