#include "support/varied_trace.h"

#include <stdio.h>
#include <stdlib.h>

#include "synth/app_events.h"
#include "synth/clr_events.h"
#include "synth/io_events.h"
#include "synth/kernel_events.h"

#define AT(time) .us = (time), .tid = 44, .stack = "ntoskrnl+0x10<work<app+0x20"

static void add_scheduling(struct etl_builder *etl) {
    etl_add_volume(etl, "\\Device\\HarddiskVolume3\\", "C:\\");
    etl_add_process(etl, (struct etl_process){.pid = 40, .name = "app.exe", .command_line = "app 1"});
    etl_add_thread(etl, (struct etl_thread){.pid = 40, .tid = 44, .name = "main"});
    etl_add_process(
        etl, (struct etl_process){
                 .pid = 80, .parent_pid = 40, .name = "child.exe", .start_us = 20, .end_us = 900, .creator_tid = 44});
    etl_add_thread(etl, (struct etl_thread){.pid = 80, .tid = 84, .start_us = 21, .end_us = 890});
    etl_add_image(etl, (struct etl_image){.pid = 80,
                                          .tid = 84,
                                          .path = "C:\\child.exe",
                                          .pdb_path = "child.pdb",
                                          .file_version = "1.0",
                                          .load_us = 30,
                                          .unload_us = 895});
    etl_add_switch(etl, (struct etl_switch){AT(10)});
    etl_add_ready(etl, (struct etl_ready){AT(25), .woken_tid = 84});
    etl_add_switch(etl, (struct etl_switch){.us = 26, .cpu = 1, .tid = 84});
    etl_add_switch_batch(etl, (struct etl_switch[]){{.us = 700, .old_tid = 44}, {.us = 800}}, 2);
    etl_add_sample_interval(etl, (struct etl_sample_interval){.counter = 9, .interval = 100, .name = "Misses"});
    etl_add_sample(etl, (struct etl_sample){AT(40)});
    etl_add_sample(etl, (struct etl_sample){AT(41), .counter = 9});
    etl_add_sample(etl, (struct etl_sample){.us = 42, .tid = 44, .address = "app+0x1"});
    etl_add_stack_record(etl, (struct etl_stack_record){.us = 43, .tid = 44, .owner_us = 42, .user_key = 7});
    etl_add_stack_definition(etl, (struct etl_stack_definition){.us = 44, .tid = 44, .key = 7, .stack = "app+0x1"});
}

static void add_io(struct etl_builder *etl) {
    uint64_t file = etl_add_file(etl, "\\Device\\HarddiskVolume3\\data");
    etl_add_file_op(etl, (struct etl_file_op){AT(100), .operation = ETL_FILE_OPEN, .file = file, .path = "C:\\data"});
    etl_add_file_op(etl, (struct etl_file_op){AT(110), .file = file, .bytes = 512, .duration_us = 9});
    etl_add_filter_call(etl,
                        (struct etl_filter_call){AT(111), .routine = "av.sys+0x1", .file = file, .duration_us = 2});
    etl_add_disk_op(etl, (struct etl_disk_op){AT(114), .file = file, .bytes = 512, .duration_us = 3});
    etl_add_hard_fault(etl, (struct etl_hard_fault){AT(120), .file = file, .bytes = 4096, .duration_us = 5});
    etl_add_virtual_op(etl, (struct etl_virtual_op){AT(130), .base = 0x10000, .bytes = 0x3000});
    etl_add_virtual_op(
        etl, (struct etl_virtual_op){AT(131), .operation = ETL_VIRTUAL_DECOMMIT, .base = 0x11000, .bytes = 0x1000});
    for (int step = ETL_HEAP_ALLOCATE; step <= ETL_HEAP_FREE; step++) {
        etl_add_heap_op(etl, (struct etl_heap_op){
                                 .us = 140 + step, .tid = 44, .operation = step, .heap = 1, .address = 16, .bytes = 8});
    }
    etl_add_net_op(etl, (struct etl_net_op){AT(150), .operation = ETL_NET_CONNECT, .remote_port = 80});
    etl_add_net_op(etl, (struct etl_net_op){AT(151), .bytes = 99, .remote_port = 80, .is_ipv6 = true});
    etl_add_registry_name(etl, (struct etl_name){.key = 5, .path = "\\REGISTRY\\MACHINE"});
    etl_add_registry_op(etl, (struct etl_registry_op){AT(160), .key = 5, .name = "Software"});
    etl_add_interrupt(etl, (struct etl_interrupt){.us = 170, .routine = "av.sys+0x9", .duration_us = 4});
    etl_add_alpc(etl, (struct etl_alpc){AT(180), .message_id = 1});
    etl_add_alpc(etl, (struct etl_alpc){.us = 181, .tid = 84, .message_id = 1, .is_receive = true});
}

static void add_applications(struct etl_builder *etl) {
    etl_add_gc(etl, (struct etl_gc){AT(200), .pause_us = 10, .end_us = 260, .number = 1, .kind = ETL_GC_BACKGROUND});
    etl_add_gc(etl, (struct etl_gc){AT(220), .pause_us = 10, .number = 2, .kind = ETL_GC_FOREGROUND});
    etl_add_allocation(etl, (struct etl_allocation){AT(270), .type = "T", .bytes = 100000});
    etl_add_exception(etl, (struct etl_exception){AT(271), .type = "E", .message = "m"});
    etl_add_contention(etl, (struct etl_contention){AT(272), .duration_us = 5, .measured_ns = 4000});
    etl_add_pool_adjustment(etl, (struct etl_pool_adjustment){.us = 280, .tid = 44, .workers = 9, .reason = 6});
    etl_add_compilation(etl, (struct etl_compilation){AT(290), .duration_us = 3, .method_id = 1, .address = 0x9000,
                                                      .size = 9, .name = "M"});
    etl_add_app_event(
        etl, (struct etl_app_event){AT(300), "Shop", "Request", ETL_OPCODE_START, 1, .fields = {{"Url", "/"}, {"Id"}}});
    etl_add_task_event(
        etl, (struct etl_task_event){.us = 301, .tid = 44, .step = ETL_TASK_SCHEDULED, .task = 1, .activity = 1});
    etl_add_task_event(etl, (struct etl_task_event){.us = 302, .tid = 84, .step = ETL_TASK_STARTED, .task = 1});
    etl_add_app_event(etl, (struct etl_app_event){AT(310), "Shop", "Request", ETL_OPCODE_STOP, 1});
    etl_add_mark(etl, (struct etl_mark){.us = 320, .text = "mark"});
    etl_add_ui_delay(etl, (struct etl_ui_delay){.us = 950, .tid = 44, .delay_ms = 1});
    etl_add_wpp_message(etl, (struct etl_wpp_message){.us = 330, .tid = 44, .number = 10});
}

struct bytes varied_trace(struct arena *arena, enum trace_variant variant) {
    struct etl_builder *etl = etl_builder_create_with((struct etl_options){
        .buffer_size = 4096,
        .duration_us = 1000,
        .is_32_bit = variant == TRACE_32_BIT,
        .is_compressed = variant == TRACE_COMPRESSED,
        .circular_buffers = variant == TRACE_WRAPPED ? 3 : 0,
        .events_lost = variant == TRACE_WITH_LOST_EVENTS ? 5 : 0,
    });
    add_scheduling(etl);
    add_io(etl);
    add_applications(etl);
    struct bytes file;
    struct error err = {0};
    if (!etl_builder_write(etl, arena, &file, &err)) {
        fprintf(stderr, "The varied trace was not written: %s\n", err.cause);
        abort();
    }
    etl_builder_destroy(etl);
    return file;
}

cJSON *example_for(const struct tool *tool, const char *path) {
    const char *const replacements[][2] = {
        {"path", path},           {"baselinePath", path},          {"pid", "40"}, {"tid", "44"}, {"processName", "app"},
        {"function", "app!work"}, {"url", "https://symbols.test"},
    };
    cJSON *args = cJSON_Parse(tool->example);
    for (size_t i = 0; i < COUNT_OF(replacements); i++) {
        if (cJSON_HasObjectItem(args, replacements[i][0])) {
            cJSON_ReplaceItemInObject(args, replacements[i][0], cJSON_CreateString(replacements[i][1]));
        }
    }
    cJSON_DeleteItemFromObject(args, "startUs");
    cJSON_DeleteItemFromObject(args, "endUs");
    return args;
}
