#include "tools/engine/scenario.h"

static struct etl_builder *builders[16];
static size_t builder_count;

__attribute__((destructor)) static void destroy_builders(void) {
    while (builder_count) {
        etl_builder_destroy(builders[--builder_count]);
    }
}

struct etl_builder *empty_scenario(struct etl_options options) {
    cr_assert(builder_count < COUNT_OF(builders));
    return builders[builder_count++] = etl_builder_create_with(options);
}

struct etl_builder *scenario_with(struct etl_options options) {
    struct etl_builder *etl = empty_scenario(options);
    etl_add_process(etl, (struct etl_process){.pid = APP, .name = "app.exe", .command_line = "app.exe --Serve"});
    etl_add_process(etl, (struct etl_process){.pid = OTHER, .name = "other.exe"});
    etl_add_thread(etl, (struct etl_thread){.pid = APP, .tid = APP_THREAD});
    etl_add_thread(etl, (struct etl_thread){.pid = APP, .tid = APP_WORKER, .name = "worker"});
    etl_add_thread(etl, (struct etl_thread){.pid = OTHER, .tid = OTHER_THREAD});
    return etl;
}

struct etl_builder *scenario(void) {
    return scenario_with((struct etl_options){.duration_us = 1000000});
}

void add_samples(struct etl_builder *etl, uint32_t tid, int64_t first_us, int64_t step_us, int count,
                 const char *stack) {
    for (int i = 0; i < count; i++) {
        etl_add_sample(etl, (struct etl_sample){.us = first_us + i * step_us, .tid = tid, .stack = stack});
    }
}
