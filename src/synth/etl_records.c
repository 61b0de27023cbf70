#include "synth/etl_records.h"

#include "synth/builder_state.h"

enum { EVENT_MARKER = 0xC0, WPP_MARKER = 0x90 };

#define PLACE_OF(etl, event, at)                                                                                      \
    (struct stored_record) {                                                                                          \
        .ticks = builder_ticks_from_start(etl, (event).us, (event).ns), .time_at = (at), .cpu = (uint16_t)(event).cpu \
    }

// Logs an event's stack right after it.
#define ADD_OWN_STACK(etl, event) \
    add_own_stack(etl, (struct etl_stack_record){ETL_EVENT_OF(event), .owner_us = (event).us, .owner_ns = (event).ns})

static void add_own_stack(struct etl_builder *etl, struct etl_stack_record record) {
    if (record.stack) {
        etl_add_stack_record(etl, record);
    }
}

static bool is_narrow(const struct etl_builder *etl, const struct etl_payload *payload) {
    return payload ? payload->pointer_size == 4 : etl->options.is_32_bit;
}

static void put_payload(struct etl_builder *etl, struct etl_payload *out, struct etl_payload *payload) {
    if (payload && !etl->arena.failed) {
        etl_put_bytes(out, payload->bytes.chars, payload->bytes.size);
    }
    builder_take_payload(etl, payload);
}

static void put_addresses(struct etl_builder *etl, struct etl_payload *out, uint32_t pid, int64_t us,
                          const char *stack) {
    uint64_t addresses[ETL_MAX_FRAMES];
    size_t count = etl_stack_addresses(etl, pid, us, stack, addresses);
    for (size_t i = 0; i < count; i++) {
        etl_put_pointer(out, addresses[i]);
    }
}

void etl_add_kernel_record(struct etl_builder *etl, struct etl_kernel_record record) {
    static const uint8_t narrow_kinds[] = {
        [ETL_HEADER_SYSTEM] = 1, [ETL_HEADER_COMPACT] = 3, [ETL_HEADER_PERFINFO] = 16};
    unsigned counter_count = MIN(record.counter_count, (unsigned)COUNT_OF(record.counters));
    struct etl_payload *out = etl_payload_begin(etl);
    etl_put_u8(out, record.version);
    etl_put_u8(out, counter_count | (record.has_pebs_index ? 0x80 : 0));
    etl_put_u8(out, narrow_kinds[record.header] + !is_narrow(etl, record.payload));
    etl_put_u8(out, EVENT_MARKER);
    etl_put_u16(out, 0);
    etl_put_u16(out, record.hook);
    if (record.header != ETL_HEADER_PERFINFO) {
        etl_put_u32(out, record.tid);
        etl_put_u32(out, etl_pid_of(etl, record.pid, record.tid, record.us));
    }
    uint16_t time_at = (uint16_t)out->bytes.size;
    etl_put_zeros(out, 8 + (record.header == ETL_HEADER_SYSTEM ? 8 : 0) + (record.has_pebs_index ? 8 : 0));
    etl_put_bytes(out, record.counters, counter_count * sizeof *record.counters);
    put_payload(etl, out, record.payload);
    builder_store(etl, out, 4, PLACE_OF(etl, record, time_at));
    ADD_OWN_STACK(etl, record);
}

void etl_add_classic_record(struct etl_builder *etl, struct etl_classic_record record) {
    struct etl_payload *out = etl_payload_begin(etl);
    etl_put_u16(out, 0);
    etl_put_u8(out, (is_narrow(etl, record.payload) ? 10 : 20) + record.is_instance);
    etl_put_u8(out, EVENT_MARKER);
    etl_put_u8(out, record.type);
    etl_put_u8(out, record.level);
    etl_put_u16(out, record.version);
    etl_put_u32(out, record.tid);
    etl_put_u32(out, etl_pid_of(etl, record.pid, record.tid, record.us));
    etl_put_u64(out, 0);
    etl_put_guid(out, record.event_class);
    etl_put_u64(out, 0);
    if (record.is_instance) {
        etl_put_u32(out, record.instance);
        etl_put_u32(out, record.parent_instance);
        etl_put_guid(out, record.parent_class);
    }
    put_payload(etl, out, record.payload);
    builder_store(etl, out, 0, PLACE_OF(etl, record, 16));
    ADD_OWN_STACK(etl, record);
}

enum { OWN_ITEMS = 4, MAX_ITEMS = OWN_ITEMS + COUNT_OF(((struct etl_event *)0)->items) };

static size_t list_items(const struct etl_event *event, const struct etl_payload *stack,
                         struct etl_item items[MAX_ITEMS]) {
    size_t count = 0;
    if (!guid_is_zero(&event->related_activity)) {
        items[count++] = (struct etl_item){1, {event->related_activity.bytes, sizeof(struct guid)}};
    }
    if (stack->bytes.size) {
        items[count++] = (struct etl_item){stack->pointer_size == 4 ? 5 : 6, etl_payload_bytes(stack)};
    }
    if (event->traits.size) {
        items[count++] = (struct etl_item){12, event->traits};
    }
    if (event->schema.size) {
        items[count++] = (struct etl_item){11, event->schema};
    }
    for (size_t i = 0; i < COUNT_OF(event->items) && event->items[i].type; i++) {
        items[count++] = event->items[i];
    }
    return count;
}

static void put_item(struct etl_payload *out, const struct etl_item *item, bool has_next) {
    size_t padding = -item->data.size & 7;
    etl_put_u16(out, 8 + item->data.size + padding);
    etl_put_u16(out, item->type);
    etl_put_u16(out, has_next);
    etl_put_u16(out, item->data.size);
    etl_put_bytes(out, item->data.data, item->data.size);
    etl_put_zeros(out, padding);
}

void etl_add_event(struct etl_builder *etl, struct etl_event event) {
    event.pid = etl_pid_of(etl, event.pid, event.tid, event.us);
    struct etl_payload *stack = etl_payload_begin(etl);
    if (event.stack && !event.has_stack_record) {
        etl_put_u64(stack, event.stack_match_id);
        put_addresses(etl, stack, event.pid, event.us, event.stack);
        event.stack = NULL;
    }
    struct etl_item items[MAX_ITEMS];
    size_t item_count = list_items(&event, stack, items);

    struct etl_payload *out = etl_payload_begin(etl);
    etl_put_u16(out, 0);
    etl_put_u8(out, is_narrow(etl, event.payload) ? 18 : 19);
    etl_put_u8(out, EVENT_MARKER);
    etl_put_u16(out, event.flags | (item_count > 0));
    etl_put_u16(out, 0);
    etl_put_u32(out, event.tid);
    etl_put_u32(out, event.pid);
    etl_put_u64(out, 0);
    etl_put_guid(out, event.provider);
    etl_put_u16(out, event.id);
    etl_put_bytes(out, (uint8_t[]){event.version, event.channel, event.level, event.opcode}, 4);
    etl_put_u16(out, event.task);
    etl_put_u64(out, event.keywords);
    etl_put_u64(out, 0);
    etl_put_guid(out, event.activity);
    for (size_t i = 0; i < item_count && !etl->arena.failed; i++) {
        put_item(out, &items[i], i + 1 < item_count);
    }
    builder_take_payload(etl, stack);
    put_payload(etl, out, event.payload);
    builder_store(etl, out, 0, PLACE_OF(etl, event, 16));
    ADD_OWN_STACK(etl, event);
}

void etl_add_wpp_message(struct etl_builder *etl, struct etl_wpp_message message) {
    enum { SEQUENCE = 0x01, CLASS = 0x02, COMPONENT = 0x04, TIME = 0x08, SYSTEM_TIME = 0x10, THREAD = 0x20 };
    uint16_t flags = message.flags ? message.flags : CLASS | TIME | THREAD;
    uint16_t time_at = 0;
    struct etl_payload *out = etl_payload_begin(etl);
    etl_put_bytes(out, (uint8_t[]){0, 0, 0, WPP_MARKER}, 4);
    etl_put_u16(out, message.number);
    etl_put_u16(out, flags | (is_narrow(etl, message.payload) ? 0x40 : 0x80));
    etl_put_zeros(out, flags & SEQUENCE ? 4 : 0);
    if (flags & (CLASS | COMPONENT)) {
        etl_put_bytes(out, message.message_class.bytes, flags & CLASS ? sizeof(struct guid) : 4);
    }
    if (flags & (TIME | SYSTEM_TIME)) {
        time_at = (uint16_t)out->bytes.size;
        etl_put_u64(out, 0);
    }
    if (flags & THREAD) {
        etl_put_u32(out, message.tid);
        etl_put_u32(out, etl_pid_of(etl, message.pid, message.tid, message.us));
    }
    put_payload(etl, out, message.payload);
    builder_store(etl, out, 0, PLACE_OF(etl, message, time_at));
    ADD_OWN_STACK(etl, message);
}

void etl_add_stack_record(struct etl_builder *etl, struct etl_stack_record record) {
    uint32_t pid = etl_pid_of(etl, record.pid, record.tid, record.owner_us);
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u64(payload,
                etl->options.start_ticks + (uint64_t)builder_ticks_from_start(etl, record.owner_us, record.owner_ns));
    etl_put_u32(payload, pid);
    etl_put_u32(payload, record.tid);
    uint16_t hook = 0x1820;
    if (record.kernel_key || record.user_key) {
        hook = record.kernel_key ? 0x1825 : 0x1826;
        etl_put_pointer(payload, record.kernel_key ? record.kernel_key : record.user_key);
    } else {
        put_addresses(etl, payload, pid, record.owner_us, record.stack);
    }
    record.stack = NULL;
    etl_add_kernel_record(etl, (struct etl_kernel_record){ETL_EVENT_OF(record), .header = ETL_HEADER_PERFINFO,
                                                          .hook = hook, .version = 2, .payload = payload});
}

void etl_add_stack_definition(struct etl_builder *etl, struct etl_stack_definition definition) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_pointer(payload, definition.key);
    put_addresses(etl, payload, etl_pid_of(etl, definition.pid, definition.tid, definition.us), definition.us,
                  definition.stack);
    definition.stack = NULL;
    etl_add_kernel_record(etl, (struct etl_kernel_record){ETL_EVENT_OF(definition), .header = ETL_HEADER_PERFINFO,
                                                          .hook = definition.is_rundown ? 0x1824 : 0x1823, .version = 2,
                                                          .payload = payload});
}
