#include "synth/app_events.h"

#include "synth/builder_state.h"

static struct guid guid_of_number(uint64_t number) {
    struct guid guid = {{0}};
    for (size_t i = 0; i < sizeof number; i++) {
        guid.bytes[i] = (uint8_t)(number >> 8 * i);
    }
    return guid;
}

// Any GUID will do, as long as each name has its own.
static struct guid guid_of_name(const char *name) {
    uint64_t hash = 1;
    for (; *name; name++) {
        hash = hash * 1000003 + (uint8_t)*name;
    }
    return guid_of_number(hash);
}

// The item's first field is its own size.
static struct bytes sized_item(struct etl_payload *item) {
    if (item->bytes.size >= 2) {
        item->bytes.chars[0] = (char)(item->bytes.size & 0xFF);
        item->bytes.chars[1] = (char)(item->bytes.size >> 8);
    }
    return etl_payload_bytes(item);
}

void etl_add_app_event(struct etl_builder *etl, struct etl_app_event event) {
    enum { IN_WIDE_STRING = 1, IN_INT64 = 9, TRACE_LOGGING_CHANNEL = 11, LEVEL_INFORMATION = 4 };
    const char *provider = event.provider ? event.provider : "Shop";
    struct etl_payload *traits = etl_payload_begin(etl);
    etl_put_u16(traits, 0);
    etl_put_string(traits, provider);
    struct etl_payload *schema = etl_payload_begin(etl);
    etl_put_zeros(schema, 3);
    etl_put_string(schema, event.name);
    struct etl_payload *payload = etl_payload_begin(etl);
    for (const struct etl_field *field = event.fields; field < event.fields + COUNT_OF(event.fields) && field->name;
         field++) {
        etl_put_string(schema, field->name);
        etl_put_u8(schema, field->text ? IN_WIDE_STRING : IN_INT64);
        if (field->text) {
            etl_put_wide(payload, field->text);
        } else {
            etl_put_u64(payload, (uint64_t)field->number);
        }
    }
    etl_add_event(etl,
                  (struct etl_event){ETL_EVENT_OF(event), .provider = guid_of_name(provider),
                                     .channel = TRACE_LOGGING_CHANNEL, .level = LEVEL_INFORMATION,
                                     .opcode = event.opcode, .activity = guid_of_number(event.activity),
                                     .related_activity = guid_of_number(event.parent_activity),
                                     .schema = sized_item(schema), .traits = sized_item(traits), .payload = payload});
    builder_take_payload(etl, schema);
    builder_take_payload(etl, traits);
}

void etl_add_mark(struct etl_builder *etl, struct etl_mark mark) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_string(payload, mark.text);
    etl_add_kernel_record(
        etl, (struct etl_kernel_record){ETL_EVENT_OF(mark), .hook = 0x0F22, .version = 2, .payload = payload});
}

void etl_add_task_event(struct etl_builder *etl, struct etl_task_event event) {
    static const struct guid provider = GUID_OF(0x2e5dba47, 0xa3d2, 0x4d16, 0x8ee0, 0x6671ffdcd7b5);
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_zeros(payload, event.step == ETL_TASK_CONTINUATION_COMPLETE ? 0 : 8); // the scheduler and the running task
    etl_put_u32(payload, event.task);
    if (event.step == ETL_TASK_WAIT_BEGIN) {
        etl_put_u32(payload, event.is_synchronous ? 1 : 2);
    }
    etl_put_zeros(payload, event.step == ETL_TASK_SCHEDULED ? 8 : event.step == ETL_TASK_COMPLETED ? 4 : 0);
    etl_add_event(etl, (struct etl_event){ETL_EVENT_OF(event), .provider = provider, .id = (uint16_t)event.step,
                                          .activity = guid_of_number(event.activity), .payload = payload});
}

void etl_add_ui_delay(struct etl_builder *etl, struct etl_ui_delay delay) {
    static const struct guid provider = GUID_OF(0x8c416c79, 0xd49b, 0x4f01, 0xa467, 0xe56d3aa8234c);
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u32(payload, 0);
    for (int i = 0; i < 3; i++) { // the delay, and the times since input was taken and since the oldest arrived
        etl_put_u32(payload, delay.delay_ms);
    }
    etl_add_event(etl, (struct etl_event){ETL_EVENT_OF(delay), .provider = provider, .id = 38, .payload = payload});
}
