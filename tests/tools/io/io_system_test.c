#include "tools/io/io_scenario.h"

static void add_tcp(struct etl_builder *etl, int64_t us, enum etl_net_operation operation, uint16_t port,
                    uint32_t bytes) {
    etl_add_net_op(etl, (struct etl_net_op){.us = us,
                                            .operation = operation,
                                            .owner_pid = APP,
                                            .bytes = bytes,
                                            .local = {192, 0, 2, 1},
                                            .local_port = port,
                                            .remote = {192, 0, 2, 9},
                                            .remote_port = 443});
}

Test(io_network, connections_with_no_id_are_told_apart_by_their_endpoints) {
    struct etl_builder *etl = io_scenario();
    add_tcp(etl, 100, ETL_NET_CONNECT, 5001, 0);
    add_tcp(etl, 200, ETL_NET_ACCEPT, 5002, 0);
    add_tcp(etl, 300, ETL_NET_SEND, 5001, 70);
    add_tcp(etl, 310, ETL_NET_RETRANSMIT, 5001, 70);
    add_tcp(etl, 400, ETL_NET_RECEIVE, 5001, 30);
    add_tcp(etl, 401, ETL_NET_COPY, 5001, 30);
    add_tcp(etl, 900, ETL_NET_DISCONNECT, 5001, 0);
    add_tcp(etl, 1000, ETL_NET_CONNECT, 5001, 0);
    add_tcp(etl, 1300, ETL_NET_CONNECT, 5001, 0);
    add_tcp(etl, 1400, ETL_NET_RECONNECT, 5001, 0);
    add_tcp(etl, 2000, ETL_NET_SEND, 4000, 5000);

    const cJSON *answer = ask(etl, "net_connections", "{'pid': 40}");
    expect_json(
        answer,
        "{'pid': 40, 'totalConnections': 4, 'connections': ["
        "{'role': 'accept', 'localPort': 5002, 'closeTimeUs': 10000, 'durationUs': 9800, 'traceResidentEnd': true},"
        "{'pid': 40, 'connId': '0x0', 'role': 'connect', 'isIPv6': false, 'localAddress': '192.0.2.1', 'localPort': "
        "5001,"
        " 'remoteAddress': '192.0.2.9', 'remotePort': 443, 'openTimeUs': 100, 'closeTimeUs': 900, 'traceResidentEnd': "
        "false,"
        " 'sentBytes': 70, 'receivedBytes': 30, 'retransmitCount': 1},"
        "{'openTimeUs': 1000, 'durationUs': 300, 'sentBytes': 0}, {'openTimeUs': 1300, 'durationUs': 100}]}");
    cr_expect(has_warning(answer, "existing_connections: 1 "));
    expect_answer(etl, "net_connections", "{'startUs': 200, 'endUs': 1000}",
                  "{'pid': null, 'connections': [{'openTimeUs': 200}]}");
    expect_answer(etl, "net_connections", "{'includeExisting': true, 'orderBy': 'bytes', 'top': 1}",
                  "{'totalConnections': 5, 'connections': [{'role': 'unknown', 'openTimeUs': 0, 'sentBytes': 5000}]}");
    expect_answer(etl, "net_top_stacks", "{}", "{'totalBytes': 5100, 'totalOpCount': 3, 'udpBytes': 0}");
    etl_builder_destroy(etl);
}

Test(io_network, a_receive_belongs_to_the_process_in_its_payload) {
    struct etl_builder *etl = io_scenario();
    struct etl_net_op op = {.us = 100,
                            .tid = OTHER_THREAD,
                            .owner_pid = APP,
                            .operation = ETL_NET_RECEIVE,
                            .bytes = 90,
                            .is_udp = true,
                            .is_ipv6 = true,
                            .local = {[15] = 1},
                            .local_port = 5353,
                            .remote = {0x20, 0x01, 0x0D, 0xB8, [15] = 2},
                            .remote_port = 53};
    etl_add_net_op(etl, op);
    op.tid = APP_THREAD;
    op.operation = ETL_NET_SEND;
    op.bytes = 10;
    etl_add_net_op(etl, op);

    expect_answer(etl, "net_top_stacks", "{'pid': 40}",
                  "{'udpBytes': 100, 'topFlows': [{'protocol': 'udp', 'localAddress': '::1', 'localPort': 5353, "
                  "'remoteAddress': '2001:db8::2', 'remotePort': 53, 'sentBytes': 10, 'receivedBytes': 90}]}");
    expect_answer(etl, "net_top_stacks", "{'pid': 80}", "{'totalBytes': 0}");
    expect_answer(etl, "net_top_stacks", "{'tid': 44}", "{'totalBytes': 10}");
    cr_expect(strstr(string_at(ask(etl, "net_connections", "{}"), "warnings.0"), "is UDP"));
    etl_builder_destroy(etl);
}

Test(io_network, the_stack_of_an_interrupted_thread_is_pointed_out) {
    struct etl_builder *etl = io_scenario();
    etl_add_net_op(etl,
                   (struct etl_net_op){
                       .us = 100, .tid = APP_THREAD, .operation = ETL_NET_SEND, .bytes = 10, .stack = "send<main"});
    etl_add_net_op(etl, (struct etl_net_op){.us = 200,
                                            .tid = OTHER_THREAD,
                                            .owner_pid = APP,
                                            .operation = ETL_NET_RECEIVE,
                                            .bytes = 90,
                                            .stack = "paint<main"});

    cr_expect(has_warning(ask(etl, "net_top_stacks", "{'pid': 40}"), "bystander_stacks"));
    cr_expect_not(has_warning(ask(etl, "net_top_stacks", "{'pid': 40, 'endUs': 150}"), "bystander_stacks"));
    etl_builder_destroy(etl);
}

Test(io_registry, keys_are_named_at_their_time_without_stacks) {
    struct etl_builder *etl = io_scenario();
    struct etl_registry_op query = {
        .tid = APP_THREAD, .operation = ETL_REGISTRY_QUERY_VALUE, .key = 0x500, .name = "Value", .duration_us = 4};
    for (query.us = 100; query.us <= 300; query.us += 100) {
        etl_add_registry_op(etl, query);
    }
    etl_add_registry_op(
        etl, (struct etl_registry_op){.us = 350, .tid = APP_THREAD, .operation = ETL_REGISTRY_CLOSE, .key = 0x500});
    etl_add_registry_name(etl, (struct etl_name){400, ETL_NAME_DELETED, 0x500, "First"});
    etl_add_registry_op(etl, (struct etl_registry_op){
                                 .us = 500, .tid = APP_THREAD, .key = 0x500, .name = "Child", .status = 0xC0000034});
    etl_add_registry_op(etl, (struct etl_registry_op){.us = 600, .tid = APP_THREAD, .name = "SECOND\\child"});
    etl_add_registry_op(etl, (struct etl_registry_op){.us = 700, .tid = APP_THREAD, .key = 0x600, .name = "Orphan"});
    etl_add_registry_name(etl, (struct etl_name){ETL_AT_END, ETL_NAME_RUNDOWN, 0x500, "Second"});

    const cJSON *answer = ask(etl, "registry_top_stacks", "{}");
    expect_json(answer,
                "{'totalOps': 6, 'topKeys': [{'key': 'First', 'count': 3, 'timeUs': 12, 'maxUs': 4}, "
                "{'key': 'Second\\\\Child', 'count': 2, 'failedCount': 1}, {'key': '<unmapped:0x600>\\\\Orphan'}], "
                "'operations': [{'operation': 'Open', 'count': 3}, {'operation': 'QueryValue', 'count': 3}]}");
    cr_expect(has_warning(answer, "stacks_not_recorded"));
    expect_answer(etl, "registry_top_stacks", "{'keyContains': 'second'}", "{'totalOps': 2}");
    etl_builder_destroy(etl);
}

Test(io_interrupts, every_kind_counts_and_names_its_driver_without_stacks) {
    struct etl_builder *etl = io_scenario();
    etl_add_interrupt(etl, (struct etl_interrupt){.us = 100, .duration_us = 3000, .routine = "net.sys+0x10"});
    etl_add_interrupt(etl,
                      (struct etl_interrupt){.us = 200, .duration_us = 10, .routine = "gpu.sys+0x10", .kind = ETL_ISR});
    etl_add_interrupt(
        etl, (struct etl_interrupt){.us = 4000, .duration_us = 20, .routine = "net.sys+0x20", .kind = ETL_TIMER_DPC});
    etl_add_interrupt(etl, (struct etl_interrupt){
                               .us = 5000, .duration_us = 30, .routine = "gpu.sys+0x20", .kind = ETL_THREADED_DPC});

    expect_answer(
        etl, "interrupt_top_stacks", "{}",
        "{'totalUs': 3060, 'dpcUs': 3050, 'isrUs': 10, 'totalCount': 4, "
        "'rows': [{'function': 'net.sys!?', 'exclusiveUs': 3020, 'exclusiveCount': 2}, {'function': 'gpu.sys!?'}], "
        "'topDrivers': [{'driver': 'net.sys', 'kind': 'DPC', 'totalUs': 3020, 'maxUs': 3000, 'maxTimeUs': 100}, "
        "{'driver': 'gpu.sys', 'kind': 'DPC'}, {'driver': 'gpu.sys', 'kind': 'ISR'}]}");
    expect_answer(etl, "interrupt_top_stacks", "{'startUs': 1000, 'endUs': 1250}",
                  "{'totalUs': 250, 'topDrivers': [{'totalUs': 250, 'maxUs': 3000}]}");
    expect_error(etl, "interrupt_top_stacks", "{'pid': 40}", ERROR_CODE_INVALID_ARGUMENT, "pid");
    etl_builder_destroy(etl);
}

Test(io_alpc, a_reply_that_reuses_the_id_is_a_message_of_its_own) {
    struct etl_builder *etl = io_scenario();
    etl_add_alpc(etl, (struct etl_alpc){.us = 100, .tid = APP_THREAD, .message_id = 7, .stack = "call<main"});
    etl_add_alpc(etl, (struct etl_alpc){.us = 130, .tid = OTHER_THREAD, .message_id = 7, .is_receive = true});
    etl_add_alpc(etl, (struct etl_alpc){.us = 500, .tid = OTHER_THREAD, .message_id = 7});
    etl_add_alpc(etl, (struct etl_alpc){.us = 505, .tid = APP_THREAD, .message_id = 7, .is_receive = true});
    etl_add_alpc(etl, (struct etl_alpc){.us = 900, .tid = OTHER_THREAD, .message_id = 7, .is_receive = true});

    expect_answer(etl, "alpc_top_stacks", "{}",
                  "{'totalEvents': 5, 'sendCount': 2, 'receiveCount': 3, 'topRoutesOmitted': 0}");
    expect_answer(
        etl, "alpc_top_stacks", "{'pid': 40}",
        "{'totalEvents': 2, 'topRoutes': [{'sender': {'pid': 40}, 'receiver': {'pid': 80}, 'messageCount': 1, "
        "'maxDeliveryUs': 30}, {'sender': {'pid': 80}, 'receiver': {'pid': 40}, 'maxDeliveryUs': 5}]}");
    expect_answer(etl, "alpc_top_stacks", "{'startUs': 800}",
                  "{'topRoutes': [{'sender': null, 'receiver': {'pid': 80}, 'maxDeliveryUs': null}]}");
    expect_answer(etl, "alpc_caller_callee", "{'function': 'app!call'}",
                  "{'metricName': 'alpcEvents', 'callers': [{'function': 'app!main', 'inclusiveMetric': 1}]}");
    etl_builder_destroy(etl);
}
