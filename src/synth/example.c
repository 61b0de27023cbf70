#include "synth/example.h"

#include "synth/kernel_events.h"

bool example_trace_save(const char *path, struct error *err) {
    struct etl_builder *etl = etl_builder_create();
    if (!etl) {
        return fail_out_of_memory(err);
    }
    etl_add_process(etl, (struct etl_process){.pid = 1000, .name = "build.exe"});
    etl_add_thread(etl, (struct etl_thread){.pid = 1000, .tid = 1004});
    for (int64_t ms = 1; ms <= 100; ms++) {
        etl_add_sample(etl, (struct etl_sample){.us = 1000 * ms, .tid = 1004, .stack = "Plan<Main<ntdll+0x10"});
    }
    bool is_saved = etl_builder_save(etl, path, err);
    etl_builder_destroy(etl);
    return is_saved;
}
