// A process with a few threads, for the tests of events and regions.
#pragma once

#include <criterion/criterion.h>

#include "support/answers.h"
#include "synth/app_events.h"
#include "synth/kernel_events.h"

enum { SHOP = 100, MAIN = 101, WORKER = 102, OTHER_WORKER = 103, BANK = 200, TELLER = 201 };

static inline struct etl_builder *event_scenario(void) {
    struct etl_builder *etl = etl_builder_create();
    etl_add_process(etl, (struct etl_process){.pid = SHOP, .name = "shop.exe"});
    etl_add_process(etl, (struct etl_process){.pid = BANK, .name = "bank.exe"});
    for (uint32_t tid = MAIN; tid <= OTHER_WORKER; tid++) {
        etl_add_thread(etl, (struct etl_thread){.pid = SHOP, .tid = tid});
    }
    etl_add_thread(etl, (struct etl_thread){.pid = BANK, .tid = TELLER});
    return etl;
}
