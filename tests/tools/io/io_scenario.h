// The processes that the I/O scenarios share.
#pragma once

#include <criterion/criterion.h>

#include "support/answers.h"
#include "synth/io_events.h"
#include "synth/kernel_events.h"

enum { APP = 40, APP_THREAD = 44, APP_WORKER = 48, OTHER = 80, OTHER_THREAD = 84 };

static inline struct etl_builder *io_scenario_with(struct etl_options options) {
    struct etl_builder *etl = etl_builder_create_with(options);
    etl_add_volume(etl, "\\Device\\HarddiskVolume3\\", "C:\\");
    etl_add_process(etl, (struct etl_process){.pid = APP, .name = "app.exe"});
    etl_add_process(etl, (struct etl_process){.pid = OTHER, .name = "other.exe"});
    etl_add_thread(etl, (struct etl_thread){.pid = APP, .tid = APP_THREAD});
    etl_add_thread(etl, (struct etl_thread){.pid = APP, .tid = APP_WORKER});
    etl_add_thread(etl, (struct etl_thread){.pid = OTHER, .tid = OTHER_THREAD});
    return etl;
}

// A trace of 10 ms.
static inline struct etl_builder *io_scenario(void) {
    return io_scenario_with((struct etl_options){.duration_us = 10000});
}
