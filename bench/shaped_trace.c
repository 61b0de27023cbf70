// Writes a trace of one awkward shape, to show whether any path is worse than linear.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "synth/clr_events.h"
#include "synth/io_events.h"
#include "synth/kernel_events.h"

enum { APP = 8, FIRST_TID = 12 };

static uint64_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 33;
}

static void add_app(struct etl_builder *etl, uint32_t threads) {
    etl_add_process(etl, (struct etl_process){.pid = APP, .name = "app.exe"});
    for (uint32_t i = 0; i < threads; i++) {
        etl_add_thread(etl, (struct etl_thread){.pid = APP, .tid = FIRST_TID + 4 * i});
    }
}

// A build: each child lives for a moment, and takes the ids of an earlier one.
static void add_processes(struct etl_builder *etl, uint32_t count) {
    add_app(etl, 1);
    for (uint32_t i = 0; i < count; i++) {
        int64_t us = 100 + 100 * (int64_t)i;
        uint32_t pid = 1000 + 8 * (i % 5000);
        uint32_t tid = pid + 4;
        etl_add_process(etl, (struct etl_process){.pid = pid,
                                                  .parent_pid = APP,
                                                  .name = "cl.exe",
                                                  .start_us = us,
                                                  .end_us = us + 90,
                                                  .creator_tid = FIRST_TID});
        etl_add_thread(etl, (struct etl_thread){.pid = pid, .tid = tid, .start_us = us + 1, .end_us = us + 80});
        etl_add_switch(etl, (struct etl_switch){.us = us + 5, .tid = tid, .old_tid = FIRST_TID});
        etl_add_image(etl, (struct etl_image){.pid = pid,
                                              .tid = tid,
                                              .path = "C:\\cl.exe",
                                              .base = 0x400000,
                                              .load_us = us + 10,
                                              .unload_us = us + 85});
        etl_add_sample(etl, (struct etl_sample){.us = us + 50, .pid = pid, .tid = tid, .stack = "0x401000<0x402000"});
        etl_add_ready(etl, (struct etl_ready){.us = us + 60, .pid = pid, .tid = tid, .woken_tid = FIRST_TID});
        etl_add_switch(etl, (struct etl_switch){.us = us + 70, .tid = FIRST_TID, .old_tid = tid});
    }
}

static void add_processors(struct etl_builder *etl, uint32_t count) {
    enum { PROCESSORS = 256 };
    add_app(etl, 2 * PROCESSORS);
    for (uint32_t i = 0; i < 4 * count; i++) {
        uint32_t cpu = i % PROCESSORS;
        uint32_t turn = i / PROCESSORS;
        uint32_t tid = FIRST_TID + 4 * (2 * cpu + turn % 2);
        uint32_t old_tid = FIRST_TID + 4 * (2 * cpu + (turn + 1) % 2);
        int64_t us = 1000 * (int64_t)turn + 1 + cpu;
        etl_add_switch(etl, (struct etl_switch){.us = us, .cpu = cpu, .tid = tid, .old_tid = old_tid});
        etl_add_sample(etl, (struct etl_sample){.us = us + 300, .cpu = cpu, .tid = tid, .stack = "app+0x10<app+0x20"});
    }
}

static void add_unique_stacks(struct etl_builder *etl, uint32_t count) {
    add_app(etl, 1);
    etl_add_image(etl, (struct etl_image){.pid = APP, .path = "C:\\app.exe", .base = 0x400000, .size = 0x400000});
    for (uint32_t i = 0; i < 2 * count; i++) {
        char stack[512];
        int size = 0;
        for (int depth = 0; depth < 30; depth++) {
            size += snprintf(stack + size, sizeof stack - (size_t)size, "%s0x%" PRIx64, depth ? "<" : "",
                             0x400000 + 16 * (next_random() % 0x40000));
        }
        etl_add_sample(etl, (struct etl_sample){.us = 1 + 1000 * (int64_t)i, .tid = FIRST_TID, .stack = stack});
    }
}

static void add_small_events(struct etl_builder *etl, uint32_t count) {
    add_app(etl, 16);
    for (uint32_t i = 0; i < 10 * count; i++) {
        etl_add_event(etl, (struct etl_event){.us = 1 + i,
                                              .cpu = i % 8,
                                              .tid = FIRST_TID + 4 * (i % 16),
                                              .provider = GUID_OF(1, 2, 3, 4, 5),
                                              .id = (uint16_t)(i % 200)});
    }
}

// Tiered methods, some of them at an address that an earlier one had.
static void add_methods(struct etl_builder *etl, uint32_t count) {
    add_app(etl, 1);
    for (uint32_t i = 0; i < 2 * count; i++) {
        char name[32];
        char stack[64];
        uint64_t address = 0x10000000 + 0x100 * (uint64_t)(i % 10 ? i : 0);
        snprintf(name, sizeof name, "Method%" PRIu32, i);
        snprintf(stack, sizeof stack, "0x%" PRIx64 "<0x%" PRIx64, address,
                 0x10000000 + 0x100 * (next_random() % (i + 1)));
        etl_add_compilation(etl, (struct etl_compilation){.us = 1 + 100 * (int64_t)i,
                                                          .tid = FIRST_TID,
                                                          .duration_us = 20,
                                                          .method_id = i + 1,
                                                          .address = address,
                                                          .size = 0x100,
                                                          .type = "App.Generated",
                                                          .name = name,
                                                          .signature = "void  ()"});
        etl_add_sample(etl, (struct etl_sample){.us = 50 + 100 * (int64_t)i, .tid = FIRST_TID, .stack = stack});
    }
}

static const struct shape {
    const char *name;
    void (*add)(struct etl_builder *etl, uint32_t count);
    bool is_compressed;
} shapes[] = {
    {"processes", add_processes},       {"processors", add_processors}, {"unique-stacks", add_unique_stacks},
    {"small-events", add_small_events}, {"methods", add_methods},       {"compressed", add_processors, true},
};

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 4 && i < COUNT_OF(shapes); i++) {
        if (strcmp(argv[2], shapes[i].name) == 0) {
            struct error err = {0};
            struct etl_builder *etl =
                etl_builder_create_with((struct etl_options){.is_compressed = shapes[i].is_compressed});
            if (etl) {
                shapes[i].add(etl, (uint32_t)strtoul(argv[3], NULL, 10));
            }
            bool is_saved = etl ? etl_builder_save(etl, argv[1], &err) : fail_out_of_memory(&err);
            etl_builder_destroy(etl);
            fputs(err.cause, stderr);
            return !is_saved;
        }
    }
    fputs("Usage: shaped_trace OUT.etl SHAPE SCALE. The shapes are:\n", stderr);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        fprintf(stderr, "  %s\n", shapes[i].name);
    }
    return 2;
}
