#include "synth/clr_events.h"

enum {
    GC_START = 1,
    GC_END = 2,
    RESTART_END = 3,
    HEAP_STATS = 4,
    SUSPEND_END = 8,
    SUSPEND_BEGIN = 9,
    ALLOCATION_TICK = 10,
    POOL_ADJUSTMENT = 55,
    THROWN = 80,
    CONTENTION_START = 81,
    CONTENTION_STOP = 91,
    METHOD_LOAD = 143,
    JITTING_STARTED = 145,
};
enum { INSTANCE = 1 };

void etl_add_clr_event(struct etl_builder *etl, struct etl_event event) {
    event.provider = (struct guid)GUID_OF(0xe13c0d23, 0xccbc, 0x4e12, 0x931b, 0xd9cc2eee27e4);
    etl_add_event(etl, event);
}

// An event on the same thread as `first`, with no stack.
#define FOLLOWING(first, time_us) \
    .us = (time_us), .ns = (first).ns, .cpu = (first).cpu, .pid = (first).pid, .tid = (first).tid

// Most payloads are some 32-bit numbers and then the runtime's instance.
static struct etl_payload *numbers(struct etl_builder *etl, const uint32_t *values, size_t count) {
    struct etl_payload *payload = etl_payload_begin(etl);
    for (size_t i = 0; i < count; i++) {
        etl_put_u32(payload, values[i]);
    }
    etl_put_u16(payload, INSTANCE);
    return payload;
}

void etl_add_suspension(struct etl_builder *etl, struct etl_suspension suspension) {
    etl_add_clr_event(etl, (struct etl_event){ETL_EVENT_OF(suspension), .id = SUSPEND_BEGIN, .version = 1,
                                              .payload = numbers(etl, (uint32_t[]){suspension.reason, 0}, 2)});
    etl_add_clr_event(etl, (struct etl_event){FOLLOWING(suspension, suspension.us + suspension.stopping_us),
                                              .id = SUSPEND_END, .version = 1, .payload = numbers(etl, NULL, 0)});
    etl_add_clr_event(etl, (struct etl_event){FOLLOWING(suspension, suspension.us + suspension.duration_us),
                                              .id = RESTART_END, .version = 1, .payload = numbers(etl, NULL, 0)});
}

static struct etl_payload *heap_stats(struct etl_builder *etl, const uint64_t bytes[5]) {
    struct etl_payload *payload = etl_payload_begin(etl);
    for (size_t part = 0; part < 4; part++) {
        etl_put_u64(payload, bytes[part]);
        etl_put_u64(payload, 0);
    }
    etl_put_zeros(payload, 28);
    etl_put_u16(payload, INSTANCE);
    etl_put_u64(payload, bytes[4]);
    etl_put_u64(payload, 0);
    return payload;
}

void etl_add_gc(struct etl_builder *etl, struct etl_gc gc) {
    if (gc.pause_us) {
        etl_add_suspension(
            etl, (struct etl_suspension){ETL_EVENT_OF(gc), .duration_us = gc.pause_us, .reason = ETL_SUSPEND_FOR_GC});
    }
    int64_t end_us = gc.end_us ? gc.end_us : gc.us + gc.pause_us - 1;
    const uint32_t fields[] = {gc.number, gc.generation, gc.reason, gc.kind};
    etl_add_clr_event(etl, (struct etl_event){FOLLOWING(gc, gc.us + (gc.pause_us > 0)), .id = GC_START, .version = 1,
                                              .payload = numbers(etl, fields, 4)});
    etl_add_clr_event(
        etl, (struct etl_event){FOLLOWING(gc, end_us), .id = GC_END, .version = 1, .payload = numbers(etl, fields, 2)});
    etl_add_clr_event(etl, (struct etl_event){FOLLOWING(gc, end_us), .id = HEAP_STATS, .version = 2,
                                              .payload = heap_stats(etl, gc.heap_bytes)});
}

void etl_add_allocation(struct etl_builder *etl, struct etl_allocation allocation) {
    struct etl_payload *payload = numbers(etl, (uint32_t[]){(uint32_t)allocation.bytes, allocation.is_large}, 2);
    payload->pointer_size = allocation.is_32_bit ? 4 : payload->pointer_size;
    if (allocation.type) {
        etl_put_u64(payload, allocation.bytes);
        etl_put_pointer(payload, 0);
        etl_put_wide(payload, allocation.type);
        etl_put_u32(payload, 0);
    }
    etl_add_clr_event(etl, (struct etl_event){ETL_EVENT_OF(allocation), .id = ALLOCATION_TICK,
                                              .version = allocation.type ? 2 : 1, .payload = payload});
}

void etl_add_exception(struct etl_builder *etl, struct etl_exception exception) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_wide(payload, exception.type);
    etl_put_wide(payload, exception.message);
    etl_put_pointer(payload, 0);
    etl_put_zeros(payload, 6);
    etl_put_u16(payload, INSTANCE);
    etl_add_clr_event(etl, (struct etl_event){ETL_EVENT_OF(exception), .id = THROWN, .version = 1, .payload = payload});
}

static struct etl_payload *lock_kind(struct etl_builder *etl, bool is_native) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u8(payload, is_native);
    etl_put_u16(payload, INSTANCE);
    return payload;
}

void etl_add_contention(struct etl_builder *etl, struct etl_contention contention) {
    etl_add_clr_event(etl, (struct etl_event){ETL_EVENT_OF(contention), .id = CONTENTION_START, .version = 1,
                                              .payload = lock_kind(etl, contention.is_native)});
    if (!contention.duration_us) {
        return;
    }
    struct etl_payload *payload = lock_kind(etl, contention.is_native);
    bool is_measured = contention.measured_ns > 0;
    if (is_measured) {
        etl_put_f64(payload, contention.measured_ns);
    }
    etl_add_clr_event(etl, (struct etl_event){FOLLOWING(contention, contention.us + contention.duration_us),
                                              .id = CONTENTION_STOP, .version = is_measured, .payload = payload});
}

void etl_add_pool_adjustment(struct etl_builder *etl, struct etl_pool_adjustment adjustment) {
    const uint32_t fields[] = {0, 0, adjustment.workers, adjustment.reason}; // the first two are a throughput of 0.0
    etl_add_clr_event(
        etl, (struct etl_event){ETL_EVENT_OF(adjustment), .id = POOL_ADJUSTMENT, .payload = numbers(etl, fields, 4)});
}

static void put_method_names(struct etl_payload *payload, const struct etl_compilation *method) {
    etl_put_wide(payload, method->type);
    etl_put_wide(payload, method->name);
    etl_put_wide(payload, method->signature);
    etl_put_u16(payload, INSTANCE);
}

void etl_add_compilation(struct etl_builder *etl, struct etl_compilation method) {
    enum { FLAG_JITTED = 0x8, TIER_SHIFT = 7 };
    if (method.duration_us) {
        struct etl_payload *start = etl_payload_begin(etl);
        etl_put_u64(start, method.method_id);
        etl_put_zeros(start, 12);
        etl_put_u32(start, method.il_size);
        put_method_names(start, &method);
        etl_add_clr_event(
            etl, (struct etl_event){ETL_EVENT_OF(method), .id = JITTING_STARTED, .version = 1, .payload = start});
    }
    struct etl_payload *load = etl_payload_begin(etl);
    etl_put_u64(load, method.method_id);
    etl_put_u64(load, 0);
    etl_put_u64(load, method.address);
    etl_put_u32(load, method.size);
    etl_put_u32(load, 0);
    etl_put_u32(load, FLAG_JITTED | method.tier << TIER_SHIFT);
    put_method_names(load, &method);
    etl_add_clr_event(etl, (struct etl_event){FOLLOWING(method, method.us + method.duration_us), .id = METHOD_LOAD,
                                              .version = 1, .payload = load});
}
