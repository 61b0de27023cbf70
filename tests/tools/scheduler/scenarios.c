#include "scenarios.h"

#include "synth/io_events.h"

struct etl_builder *quiet_machine(void) {
    static const char *const names[] = {"front.exe", "middle.exe", "back.exe"};
    struct etl_builder *etl =
        etl_builder_create_with((struct etl_options){.processors = SCENARIO_PROCESSORS, .duration_us = SCENARIO_US});
    for (uint32_t i = 0; i < COUNT_OF(names); i++) {
        uint32_t pid = FRONT * (i + 1);
        etl_add_process(etl, (struct etl_process){.pid = pid, .name = names[i]});
        for (uint32_t tid = pid + 4; tid <= pid + 20; tid += 4) {
            etl_add_thread(etl, (struct etl_thread){.pid = pid, .tid = tid});
        }
        etl_add_run(etl, (struct etl_run){10, 20, i, pid + 20, .reason = ETL_WAIT_QUEUE});
    }
    return etl;
}

static void wake(struct etl_builder *etl, int64_t us, unsigned cpu, uint32_t tid, uint32_t woken_tid) {
    etl_add_ready(etl, (struct etl_ready){.us = us, .cpu = cpu, .tid = tid, .woken_tid = woken_tid});
}

// Each hand-over takes 1 ms: the thread is woken, gets a processor 100 us later, and wakes the next after 900 us more.
static void add_call(struct etl_builder *etl, int64_t us, int64_t read_us, uint64_t file) {
    int64_t done_us = us + 3000 + read_us;
    etl_add_ready(etl, (struct etl_ready){.us = us, .woken_tid = FRONT_TID, .in_dpc = true});
    etl_add_run(etl, (struct etl_run){us + 100, us + 1000, 0, FRONT_TID, "sleep<main", .reason = ETL_WAIT_LPC_REPLY});
    wake(etl, us + 1000, 0, FRONT_TID, MIDDLE_TID);
    etl_add_run(etl, (struct etl_run){us + 1100, us + 2000, 1, MIDDLE_TID, "listen", .reason = ETL_WAIT_USER_REQUEST});
    wake(etl, us + 2000, 1, MIDDLE_TID, BACK_TID);
    etl_add_run(etl, (struct etl_run){us + 2100, us + 3000, 2, BACK_TID, "listen", .reason = ETL_WAIT_EXECUTIVE});
    etl_add_disk_op(
        etl, (struct etl_disk_op){
                 .us = us + 2990, .cpu = 2, .tid = BACK_TID, .file = file, .bytes = 4096, .duration_us = read_us + 5});
    // The disk's DPC interrupts a bystander.
    etl_add_run(etl, (struct etl_run){done_us - 200, done_us + 200, 3, FRONT_TID + 4, .reason = ETL_WAIT_DELAY});
    etl_add_ready(
        etl, (struct etl_ready){.us = done_us, .cpu = 3, .tid = FRONT_TID + 4, .woken_tid = BACK_TID, .in_dpc = true});
    etl_add_run(etl,
                (struct etl_run){done_us + 100, done_us + 1010, 2, BACK_TID, "read<query", .reason = ETL_WAIT_QUEUE});
    wake(etl, done_us + 1000, 2, BACK_TID, MIDDLE_TID);
    etl_add_run(etl, (struct etl_run){done_us + 1100, done_us + 2010, 1, MIDDLE_TID, "ask<serve",
                                      .reason = ETL_WAIT_LPC_RECEIVE});
    wake(etl, done_us + 2000, 1, MIDDLE_TID, FRONT_TID);
    etl_add_run(etl,
                (struct etl_run){done_us + 2100, done_us + 3000, 0, FRONT_TID, "call<main", .reason = ETL_WAIT_DELAY});
}

struct etl_builder *wait_chain_scenario(bool is_sick) {
    struct etl_builder *etl = quiet_machine();
    uint64_t file = etl_add_file(etl, "C:\\data\\orders.db");
    for (int64_t call = 0; call < 10; call++) {
        add_call(etl, CHAIN_START_US + (call - 5) * 350000, is_sick && call == 5 ? CHAIN_READ_US : 1000, file);
    }
    return etl;
}

struct etl_builder *deadlock_scenario(bool is_sick, uint8_t reason) {
    struct etl_builder *etl = quiet_machine();
    for (int64_t us = 20000; us < SCENARIO_US; us += 20000) {
        for (unsigned i = 0; i < 3; i++) {
            bool is_stuck = is_sick && i < 2 && us > DEADLOCK_US - 20000;
            if (!is_stuck || us < DEADLOCK_US) {
                etl_add_run(etl, (struct etl_run){us, us + 1000 + 100 * i, i, FRONT_TID + 4 * i,
                                                  .reason = is_stuck ? reason : ETL_WAIT_USER_REQUEST});
            }
        }
    }
    return etl;
}

struct etl_builder *regression_scenario(bool is_sick) {
    struct etl_builder *etl = quiet_machine();
    const int64_t edges_us[] = {0, 700000, 1200000, 1200000 + (is_sick ? 2400000 : 2000000)};
    const char *const stacks[] = {"load<main", "render<main", "parse<main"};
    for (size_t i = 0; i < COUNT_OF(stacks); i++) {
        etl_add_samples_until(etl, (struct etl_sample){.us = edges_us[i], .tid = FRONT_TID, .stack = stacks[i]},
                              edges_us[i + 1]);
    }
    return etl;
}

struct etl_builder *leak_scenario(bool is_sick) {
    struct etl_builder *etl = quiet_machine();
    for (int64_t i = 1; i < 390; i++) {
        for (uint64_t is_churn = 0; is_churn < 2; is_churn++) {
            struct etl_heap_op op = {.us = 10000 * i + (int64_t)is_churn,
                                     .tid = MIDDLE_TID,
                                     .heap = 0x1000,
                                     .stack = is_churn ? "buffer<serve" : "remember<serve",
                                     .address = (uint64_t)i << 24 | is_churn << 20,
                                     .bytes = is_churn ? 500000 : 2048};
            etl_add_heap_op(etl, op);
            op.us += 25000;
            op.operation = ETL_HEAP_FREE;
            if (is_churn || !is_sick) {
                etl_add_heap_op(etl, op);
            }
        }
    }
    return etl;
}

struct etl_builder *slow_request_scenario(bool is_sick) {
    struct etl_builder *etl = quiet_machine();
    for (uint32_t i = 1; i <= 1000; i++) {
        int64_t us = 3000 * i;
        int64_t wait_us = is_sick && us == SLOW_REQUEST_US ? 500000 : 100;
        uint32_t tid = us == SLOW_REQUEST_US ? FRONT_TID + 4 : FRONT_TID;
        unsigned cpu = tid != FRONT_TID;
        struct etl_event event = {.us = us,
                                  .cpu = cpu,
                                  .tid = tid,
                                  .provider = GUID_OF(0x1234, 1, 2, 3, 4),
                                  .id = 1,
                                  .task = 1,
                                  .opcode = 1,
                                  .activity = GUID_OF(i, 0, 0, 0, 1)};
        etl_add_event(etl, event);
        etl_add_run(etl, (struct etl_run){us - 10, us + 400, cpu, tid, .reason = ETL_WAIT_USER_REQUEST});
        etl_add_run(etl, (struct etl_run){us + 400 + wait_us, us + 910 + wait_us, cpu, tid, .reason = ETL_WAIT_QUEUE});
        event.us = us + 900 + wait_us;
        event.id = event.opcode = 2;
        etl_add_event(etl, event);
    }
    return etl;
}
