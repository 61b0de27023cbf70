// The records of what processors ran: samples, context switches and ready events.
#include "synth/builder_state.h"
#include "synth/kernel_events.h"

enum { DEFAULT_PRIORITY = 8, BATCH_THREADS = 16, BATCH_REASONS = 39 };

void etl_add_sample(struct etl_builder *etl, struct etl_sample sample) {
    uint32_t pid = etl_pid_of(etl, sample.pid, sample.tid, sample.us);
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_pointer(payload, etl_address_of(etl, pid, sample.us, sample.address ? sample.address : sample.stack));
    etl_put_u32(payload, sample.tid);
    etl_put_u16(payload, sample.counter ? sample.counter : 1);
    etl_put_u16(payload, sample.counter ? 0 : sample.in_dpc | sample.in_interrupt << 1);
    etl_add_kernel_record(etl, (struct etl_kernel_record){ETL_EVENT_OF(sample), .header = ETL_HEADER_PERFINFO,
                                                          .hook = sample.counter ? 0x0F2F : 0x0F2E, .version = 2,
                                                          .payload = payload});
}

void etl_add_sample_interval(struct etl_builder *etl, struct etl_sample_interval interval) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u32(payload, interval.counter);
    etl_put_u32(payload, interval.interval);
    etl_put_u32(payload, interval.interval);
    etl_put_wide(payload, interval.name || interval.counter ? interval.name : "Timer");
    etl_add_kernel_record(etl, (struct etl_kernel_record){.us = interval.us,
                                                          .header = ETL_HEADER_PERFINFO,
                                                          .hook = interval.us ? 0x0F48 : 0x0F49,
                                                          .version = 3,
                                                          .payload = payload});
}

static uint8_t old_state(const struct etl_switch *change) {
    return change->state ? change->state : ETL_STATE_WAITING;
}

void etl_add_switch(struct etl_builder *etl, struct etl_switch change) {
    uint8_t version = change.version ? change.version : 4;
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u32(payload, change.tid);
    etl_put_u32(payload, change.old_tid);
    etl_put_u8(payload, change.priority ? change.priority : DEFAULT_PRIORITY);
    etl_put_u8(payload, change.old_priority ? change.old_priority : DEFAULT_PRIORITY);
    etl_put_u16(payload, 0);
    etl_put_u8(payload, change.reason);
    etl_put_u8(payload, !change.is_kernel_wait);
    etl_put_u8(payload, old_state(&change));
    etl_put_zeros(payload, version >= 5 ? 13 : 9);
    etl_add_kernel_record(etl, (struct etl_kernel_record){ETL_EVENT_OF(change), .header = ETL_HEADER_PERFINFO,
                                                          .hook = 0x0524, .version = version, .payload = payload});
}

static unsigned batch_slot(struct etl_builder *etl, uint32_t tids[BATCH_THREADS], uint32_t tid) {
    for (unsigned slot = 0; slot < BATCH_THREADS; slot++) {
        if (!tids[slot] || tids[slot] == tid) {
            tids[slot] = tid;
            return slot;
        }
    }
    etl_refuse(etl, "A batch of switches has more than %d threads.", BATCH_THREADS);
    return 0;
}

// The shortest packet that holds the switch. Every base priority is the default one.
static void put_packet(struct etl_payload *out, const struct etl_switch *change, uint64_t delta, uint64_t slot) {
    uint64_t outcome = old_state(change) == ETL_STATE_WAITING ? change->reason : BATCH_REASONS + change->state;
    uint64_t priority = change->old_priority ? change->old_priority : DEFAULT_PRIORITY;
    if (!change->old_tid && delta < 1 << 14) {
        etl_put_u16(out, delta << 2);
    } else if (!change->old_tid) {
        etl_put_u32(out, 1 | delta << 2);
    } else if (delta < 1 << 17 && priority - DEFAULT_PRIORITY < 8) {
        etl_put_u32(out, 2 | slot << 2 | (priority - DEFAULT_PRIORITY) << 6 | outcome << 9 | delta << 15);
    } else {
        etl_put_u64(out, 3 | delta << 2 | slot << 32 | outcome << 36 | priority << 42);
    }
}

void etl_add_switch_batch(struct etl_builder *etl, const struct etl_switch *changes, size_t count) {
    uint32_t tids[BATCH_THREADS] = {0};
    struct etl_payload *packets = etl_payload_begin(etl);
    int64_t first = builder_ticks_from_start(etl, changes[0].us, changes[0].ns);
    int64_t previous = first;
    for (size_t i = 0; i < count; i++) {
        int64_t ticks = builder_ticks_from_start(etl, changes[i].us, changes[i].ns);
        if (ticks < previous || ticks - previous >= 1 << 30) {
            etl_refuse(etl, "Switch %zu of a batch is before the previous one, or too long after it.", i);
        }
        put_packet(packets, &changes[i], ticks - previous,
                   changes[i].old_tid ? batch_slot(etl, tids, changes[i].old_tid) : 0);
        previous = ticks;
    }
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u64(payload, etl->options.start_ticks + (uint64_t)first);
    etl_put_bytes(payload, tids, sizeof tids);
    for (unsigned slot = 0; slot < BATCH_THREADS; slot++) {
        etl_put_u8(payload, DEFAULT_PRIORITY);
    }
    etl_put_bytes(payload, text_chars(&packets->bytes), etl->arena.failed ? 0 : packets->bytes.size);
    builder_take_payload(etl, packets);
    const struct etl_switch *last = &changes[count - 1];
    etl_add_kernel_record(etl, (struct etl_kernel_record){.us = last->us,
                                                          .ns = last->ns,
                                                          .cpu = last->cpu,
                                                          .header = ETL_HEADER_PERFINFO,
                                                          .hook = 0x0525,
                                                          .version = 2,
                                                          .payload = payload});
}

void etl_add_ready(struct etl_builder *etl, struct etl_ready ready) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u32(payload, ready.woken_tid);
    etl_put_bytes(payload, (uint8_t[]){0, 0, ready.in_dpc, 0}, 4);
    etl_add_kernel_record(etl, (struct etl_kernel_record){ETL_EVENT_OF(ready), .header = ready.header, .hook = 0x0532,
                                                          .version = 2, .payload = payload});
}
