#include "tools/io/io_scenario.h"

static void read_key(struct etl_builder *etl, int64_t us, uint64_t key, uint32_t bytes) {
    etl_add_file_op(etl, (struct etl_file_op){.us = us, .tid = APP_THREAD, .file = key, .bytes = bytes});
}

Test(io_files, a_reused_key_has_the_name_of_its_time) {
    struct etl_builder *etl = io_scenario();
    read_key(etl, 100, 0x500, 4);
    etl_add_file_name(etl, (struct etl_name){200, ETL_NAME_DELETED, 0x500, "\\Device\\HarddiskVolume3\\first"});
    etl_add_file_name(etl, (struct etl_name){300, ETL_NAME_CREATED, 0x500, "second"});
    read_key(etl, 400, 0x500, 3);
    etl_add_file_name(etl, (struct etl_name){500, ETL_NAME_DELETED, 0x500, "second"});
    read_key(etl, 600, 0x500, 2);
    etl_add_file_name(etl, (struct etl_name){ETL_AT_END, ETL_NAME_RUNDOWN, 0x500, "thïrd 文"});
    read_key(etl, 700, 0xFFFF8A01, 1);

    const cJSON *answer = ask(etl, "file_io_top_files", "{}");
    expect_json(
        answer,
        "{'totalBytes': 10, 'rows': [{'file': 'C:\\\\first', 'readBytes': 4}, {'file': 'second', "
        "'readBytes': 3}, {'file': 'thïrd 文', 'readBytes': 2}, {'file': '<unmapped:0xFFFF8A01>', 'readBytes': 1}]}");
    cr_expect(has_warning(answer, "unnamed_files: 1 of 10 bytes"));
    expect_answer(etl, "file_io_top_stacks", "{'fileContains': 'c:/FIRST'}", "{'totalBytes': 4}");
    etl_builder_destroy(etl);
}

Test(io_files, an_open_names_its_object_until_it_is_closed) {
    struct etl_builder *etl = io_scenario();
    struct etl_file_op op = {.tid = APP_THREAD, .file = 0x500, .object = 0x900};
    const struct etl_file_op steps[] = {
        {.operation = ETL_FILE_OPEN, .path = "a"},
        {.bytes = 30},
        {.operation = ETL_FILE_OPEN, .path = "b"},
        {.operation = ETL_FILE_WRITE, .bytes = 20},
        {.operation = ETL_FILE_CLOSE},
        {.bytes = 10},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        op.us += 100;
        op.operation = steps[i].operation;
        op.path = steps[i].path;
        op.bytes = steps[i].bytes;
        etl_add_file_op(etl, op);
    }
    expect_answer(etl, "file_io_top_files", "{}",
                  "{'rows': [{'file': 'a', 'readBytes': 30, 'openCount': 1}, {'file': 'b', 'writeBytes': 20, "
                  "'writeCount': 1, 'openCount': 1, 'otherCount': 1}, {'file': '<unmapped:0x500>', 'readBytes': 10}]}");
    etl_builder_destroy(etl);
}

Test(io_files, letter_case_does_not_split_a_file) {
    struct etl_builder *etl = io_scenario();
    etl_add_file_op(
        etl, (struct etl_file_op){.us = 10, .tid = APP_THREAD, .operation = ETL_FILE_OPEN, .path = "C:\\DATA.BIN"});
    read_key(etl, 20, etl_add_file(etl, "\\Device\\HarddiskVolume3\\Data.bin"), 5);
    expect_answer(etl, "file_io_top_files", "{}",
                  "{'rows': [{'file': 'C:\\\\Data.bin', 'openCount': 1, 'readBytes': 5}]}");
    etl_builder_destroy(etl);
}

Test(io_files, time_is_clipped_and_bytes_fall_at_the_start) {
    struct etl_builder *etl = io_scenario();
    uint64_t slow = etl_add_file(etl, "slow");
    uint64_t big = etl_add_file(etl, "big");
    etl_add_file_op(etl,
                    (struct etl_file_op){.us = 100, .tid = APP_THREAD, .file = slow, .bytes = 1, .duration_us = 5000});
    etl_add_file_op(
        etl, (struct etl_file_op){
                 .us = 2500, .tid = APP_WORKER, .file = big, .bytes = 900, .duration_us = 20, .status = 0xC0000011});
    etl_add_file_op(etl,
                    (struct etl_file_op){
                        .us = 10, .tid = APP_WORKER, .file = big, .operation = ETL_FILE_WATCH, .duration_us = 9000});

    expect_answer(etl, "file_io_top_files", "{'orderBy': 'time'}",
                  "{'rows': [{'file': 'slow', 'ioTimeUs': 5000}, {'file': 'big', 'ioTimeUs': 20, 'failedCount': 1}], "
                  "'operations': [{'operation': 'Read', 'count': 2, 'ioTimeUs': 5020}, {'operation': 'DirNotify', "
                  "'ioTimeUs': 0}]}");
    expect_answer(etl, "file_io_top_files", "{'startUs': 2000, 'endUs': 3000}",
                  "{'rows': [{'file': 'big'}, {'file': 'slow', 'readCount': 0, 'ioTimeUs': 1000, 'maxLatencyUs': "
                  "5000}], 'filterDrivers': null}");
    etl_builder_destroy(etl);
}

Test(io_files, a_reused_irp_does_not_end_an_unanswered_operation) {
    struct etl_builder *etl = io_scenario();
    struct etl_file_op lost = {
        .us = 100, .tid = APP_THREAD, .file = etl_add_file(etl, "lost"), .irp = 0x70, .bytes = 2, .never_ends = true};
    etl_add_file_op(etl, lost);
    etl_add_file_op(etl, (struct etl_file_op){.us = 900,
                                              .tid = OTHER_THREAD,
                                              .file = etl_add_file(etl, "next"),
                                              .irp = 0x70,
                                              .bytes = 1,
                                              .duration_us = 7});

    const cJSON *answer = ask(etl, "file_io_top_files", "{}");
    expect_json(answer, "{'rows': [{'file': 'lost', 'ioTimeUs': 0}, {'file': 'next', 'ioTimeUs': 7}]}");
    cr_expect(has_warning(answer, "operations_without_end: 1 "));
    expect_answer(etl, "file_io_top_files", "{'pid': 40}", "{'rows': [{'file': 'lost', 'ioTimeUs': null}]}");
    etl_builder_destroy(etl);
}

Test(io_files, a_deletion_logged_with_and_without_its_path_counts_once) {
    struct etl_builder *etl = io_scenario();
    uint64_t file = etl_add_file(etl, "gone");
    etl_add_file_op(
        etl,
        (struct etl_file_op){
            .us = 10, .tid = APP_THREAD, .file = file, .irp = 0x70, .operation = ETL_FILE_DELETE, .never_ends = true});
    etl_add_file_op(etl, (struct etl_file_op){.us = 12,
                                              .tid = APP_THREAD,
                                              .file = file,
                                              .irp = 0x70,
                                              .operation = ETL_FILE_DELETE_PATH,
                                              .duration_us = 8});
    expect_answer(etl, "file_io_top_files", "{}",
                  "{'warnings': [], 'operations': [{'operation': 'Delete', 'count': 1, 'ioTimeUs': 10}]}");
    etl_builder_destroy(etl);
}

Test(io_files, paging_is_shown_and_can_be_left_out) {
    struct etl_builder *etl = io_scenario();
    uint64_t file = etl_add_file(etl, "data");
    read_key(etl, 10, file, 100);
    etl_add_file_op(etl,
                    (struct etl_file_op){.us = 11, .tid = APP_THREAD, .file = file, .bytes = 4096, .is_paging = true});

    const cJSON *answer = ask(etl, "file_io_top_stacks", "{}");
    expect_json(answer, "{'totalBytes': 4196, 'pagingBytes': 4096}");
    cr_expect(has_warning(answer, "paging_io_included"));
    expect_answer(etl, "file_io_top_files", "{'includePaging': false}", "{'totalBytes': 100, 'warnings': []}");
    etl_builder_destroy(etl);
}

Test(io_files, an_antivirus_shows_in_time_by_filter_driver) {
    struct etl_builder *etl = io_scenario();
    // The object was another file's before, and the filter sees the second open ahead of its record.
    etl_add_file_op(etl, (struct etl_file_op){
                             .us = 10, .tid = APP_THREAD, .operation = ETL_FILE_OPEN, .object = 0x900, .path = "old"});
    etl_add_filter_call(etl, (struct etl_filter_call){.us = 100,
                                                      .duration_us = 3000,
                                                      .tid = APP_THREAD,
                                                      .routine = "av.sys+0x20",
                                                      .object = 0x900,
                                                      .irp = 0x70,
                                                      .is_open = true});
    etl_add_file_op(etl, (struct etl_file_op){.us = 3200,
                                              .duration_us = 50,
                                              .tid = APP_THREAD,
                                              .operation = ETL_FILE_OPEN,
                                              .object = 0x900,
                                              .irp = 0x70,
                                              .path = "setup.exe"});
    etl_add_filter_call(etl, (struct etl_filter_call){.us = 3300,
                                                      .duration_us = 40,
                                                      .tid = APP_THREAD,
                                                      .routine = "backup.sys+0x20",
                                                      .object = 0x900,
                                                      .is_post_operation = true});

    expect_answer(
        etl, "file_io_top_files", "{'orderBy': 'time'}",
        "{'filterDrivers': [{'driver': 'av.sys', 'timeUs': 3000, 'callCount': 1, 'maxTimeUs': 100}, {'driver': "
        "'backup.sys', 'timeUs': 40}], "
        "'rows': [{'file': 'setup.exe', 'filterTimeUs': 3040, 'ioTimeUs': 50}, {'file': 'old', 'filterTimeUs': 0}]}");
    expect_answer(etl, "file_io_top_files", "{'startUs': 1000, 'endUs': 1500}",
                  "{'filterDrivers': [{'timeUs': 500, 'maxUs': 3000}]}");
    expect_answer(etl, "file_io_top_files", "{'pid': 80}", "{'filterDrivers': [], 'rows': []}");
    etl_builder_destroy(etl);
}

Test(io_files, unknown_versions_and_short_payloads_are_counted_and_not_guessed_at) {
    static const struct {
        uint16_t hook, version;
        const char *tool, *total;
    } kinds[] = {
        {0x0443, 3, "file_io_top_stacks", "totalOpCount"},
        {0x044C, 3, "file_io_top_files", "fileCount"},
        {0x0424, 2, "hard_fault_by_file", "totalFaultCount"},
        {0x010A, 3, "disk_io_top_stacks", "totalOpCount"},
        {0x010C, 3, "disk_io_analysis", "summary.observedDiskCount"},
        {0x0220, 2, "hard_fault_top_stacks", "totalFaultCount"},
        {0x0262, 2, "virtual_alloc_top_stacks", "totalOpCount"},
        {0x1021, 2, "heap_alloc_top_stacks", "totalEventCount"},
        {0x1024, 2, "find_leaks", "unmatchedFreeCount"},
        {0x060A, 2, "net_top_stacks", "totalOpCount"},
        {0x060C, 2, "net_connections", "totalConnections"},
        {0x090B, 2, "registry_top_stacks", "totalOps"},
        {0x0F44, 2, "interrupt_top_stacks", "totalCount"},
        {0x1A21, 2, "alpc_top_stacks", "totalEvents"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct etl_builder *etl = io_scenario();
        for (int is_newer = 0; is_newer <= 1; is_newer++) {
            struct etl_payload *payload = etl_payload_begin(etl);
            etl_put_zeros(payload, is_newer ? 200 : 3);
            etl_add_kernel_record(etl, (struct etl_kernel_record){.us = 10,
                                                                  .tid = APP_THREAD,
                                                                  .hook = kinds[i].hook,
                                                                  .version = is_newer ? 9 : kinds[i].version,
                                                                  .payload = payload});
        }
        const cJSON *answer = ask(etl, kinds[i].tool, "{}");
        cr_expect_eq(int_at(answer, kinds[i].total), 0, "%s", kinds[i].tool);
        cr_expect(has_warning(answer, "damaged_records: 1 "), "%s", kinds[i].tool);
        cr_expect(has_warning(answer, "unknown_event_version: 1 "), "%s", kinds[i].tool);
        etl_builder_destroy(etl);
    }
}

Test(io_disks, a_request_belongs_to_its_issuer_and_not_to_the_thread_it_interrupts) {
    struct etl_builder *etl = io_scenario();
    struct etl_disk_op op = {.us = 100,
                             .duration_us = 500,
                             .tid = APP_THREAD,
                             .stack = "load<main",
                             .irp = 0x70,
                             .file = etl_add_file(etl, "data"),
                             .bytes = 4096,
                             .completing_tid = OTHER_THREAD};
    etl_add_disk_op(etl, op);
    op.us = 1000;
    op.bytes = 512;
    op.lacks_issue = true; // so the IRP's earlier stack must not be lent to it
    etl_add_disk_op(etl, op);

    const cJSON *answer = ask(etl, "disk_io_top_stacks", "{'pid': 40}");
    expect_json(answer, "{'totalBytes': 4608, 'rows': [{'function': 'app!load', 'exclusiveBytes': 4096}, {'function': "
                        "'?!?', 'exclusiveBytes': 512}, '...']}");
    cr_expect(has_warning(answer, "stacks_missing"));
    expect_answer(etl, "disk_io_top_stacks", "{'pid': 80}", "{'totalBytes': 0}");
    expect_answer(etl, "disk_io_top_stacks", "{'startUs': 600, 'endUs': 601}", "{'totalBytes': 4096}");
    etl_builder_destroy(etl);
}

Test(io_disks, time_queued_is_told_from_time_in_service) {
    struct etl_builder *etl = io_scenario_with((struct etl_options){.duration_us = 10000, .frequency = 4000000});
    uint64_t file = etl_add_file(etl, "data");
    // Three requests are issued at once and served in turn. Another disk does not hold them up.
    for (int i = 1; i <= 3; i++) {
        etl_add_disk_op(
            etl, (struct etl_disk_op){
                     .us = 1000, .duration_us = 1000 * i, .tid = APP_THREAD, .irp = i, .file = file, .bytes = 100});
    }
    etl_add_disk_op(etl, (struct etl_disk_op){.us = 1500,
                                              .duration_us = 2000,
                                              .tid = OTHER_THREAD,
                                              .disk = 7,
                                              .file = file,
                                              .bytes = 50,
                                              .is_write = true});
    etl_add_disk_op(
        etl, (struct etl_disk_op){.us = 1400, .duration_us = 4000, .tid = OTHER_THREAD, .disk = 7, .is_flush = true});

    expect_answer(
        etl, "disk_io_analysis", "{'bucketUs': 2500}",
        "{'summary': {'observedDiskCount': 2, 'maxDiskBusyPct': 39, 'averageDiskBusyPct': 34.5, 'metrics': "
        "{'totalCount': 4, 'totalBytes': 350}},"
        " 'disks': [{'diskNumber': 0, 'busyUs': 3000, 'activeUs': 3000, 'busyPct': 30, 'metrics': "
        "{'averageServiceTimeUs': 1000, 'maxServiceTimeUs': 1000,"
        " 'averageQueueTimeUs': 1000, 'maxQueueTimeUs': 2000, 'p50LatencyUs': 2000, 'p95LatencyUs': 3000, "
        "'flushCount': null}},"
        " {'diskNumber': 7, 'busyUs': 3900, 'activeUs': 4000, 'metrics': {'writeBytes': 50, 'flushCount': 1, "
        "'flushTimeUs': 4000}}],"
        " 'topProcesses': [{'process': {'pid': 40, 'startUs': 0}, 'processName': 'app'}, {'processName': 'other'}],"
        " 'topFiles': [{'file': 'data', 'metrics': {'totalBytes': 350}}],"
        " 'slowestRequests': [{'operation': 'Flush', 'latencyUs': 4000, 'queueTimeUs': 2100, 'tid': 84}, '...'],"
        " 'effectiveBucketUs': 2500, 'timeline': [{'readBytes': 100, 'busyUs': 2500}, {'readBytes': 200, 'writeBytes': "
        "50, 'busyUs': 4000},"
        " {'totalCount': 0, 'busyUs': 400}, {'startUs': 7500, 'busyUs': 0}]}");
    expect_answer(etl, "disk_io_analysis", "{'startUs': 1100, 'endUs': 1200}",
                  "{'warnings': [], 'disks': [{'diskNumber': 0, 'busyPct': 100, 'metrics': {'totalCount': 0, "
                  "'p95LatencyUs': null}}], 'timeline': []}");
    expect_answer(etl, "disk_io_analysis", "{'summaryOnly': true}",
                  "{'summary': {'observedDiskCount': 2}, 'disks': [], 'topFiles': []}");
    const cJSON *fine = ask(etl, "disk_io_analysis", "{'bucketUs': 1}");
    cr_expect_eq(int_at(fine, "effectiveBucketUs"), 20);
    cr_expect(has_warning(fine, "buckets_widened"));
    etl_builder_destroy(etl);
}

Test(io_faults, files_rank_by_bytes_count_or_latency) {
    struct etl_builder *etl = io_scenario_with((struct etl_options){.is_32_bit = true});
    uint64_t many = etl_add_file(etl, "many");
    etl_add_hard_fault(
        etl, (struct etl_hard_fault){
                 .us = 100, .duration_us = 5, .tid = APP_THREAD, .file = etl_add_file(etl, "big"), .bytes = 65536});
    etl_add_hard_fault(
        etl, (struct etl_hard_fault){.us = 200, .duration_us = 5, .tid = APP_THREAD, .file = many, .bytes = 4096});
    etl_add_hard_fault(
        etl, (struct etl_hard_fault){.us = 300, .duration_us = 6, .tid = APP_THREAD, .file = many, .bytes = 4096});
    etl_add_hard_fault(
        etl, (struct etl_hard_fault){
                 .us = 400, .duration_us = 900, .tid = OTHER_THREAD, .file = etl_add_file(etl, "slow"), .bytes = 512});

    expect_answer(etl, "hard_fault_by_file", "{}",
                  "{'warnings': [], 'rows': [{'file': 'big'}, {'file': 'many', 'pageInBytes': 8192, 'pageInCount': 2, "
                  "'maxLatencyUs': 6, 'totalLatencyUs': 11}, {'file': 'slow'}]}");
    expect_answer(etl, "hard_fault_by_file", "{'orderBy': 'count', 'top': 1}",
                  "{'rows': [{'file': 'many'}], 'rowsOmitted': 2}");
    expect_answer(etl, "hard_fault_by_file", "{'orderBy': 'max_latency', 'top': 1}",
                  "{'rows': [{'file': 'slow', 'maxLatencyUs': 900, 'maxLatencyTimeUs': 1300}]}");
    expect_answer(etl, "hard_fault_by_file", "{'pid': 80}", "{'totalPageInBytes': 512}");
    etl_builder_destroy(etl);
}
