// Event bytes that other readers publish with their field values, each put in a small trace of its own.
#include <cjson/cJSON.h>
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/whole_file.h"
#include "support/shared_files.h"
#include "synth/io_events.h"
#include "synth/kernel_events.h"
#include "trace/load.h"
#include "trace/providers.h"

// The sample is logged at SAMPLE_US. A start time in its payload is made to fall at START_US.
enum { START_US = 100, SAMPLE_US = 50000, LATER_US = 60000, TICK_NS = 100 };

struct sample_event {
    const cJSON *json;
    const char *name;
    uint16_t hook;
    struct etl_builder *etl;
    struct trace *trace;
};

static const cJSON *find_field(const struct sample_event *sample, const char *name) {
    const cJSON *field;
    cJSON_ArrayForEach(field, cJSON_GetObjectItem(sample->json, "fields")) {
        if (strcmp(cJSON_GetObjectItem(field, "name")->valuestring, name) == 0) {
            return cJSON_GetObjectItem(field, "value");
        }
    }
    return NULL;
}

// 0 for a field that this layout lacks.
static uint64_t number(const struct sample_event *sample, const char *name) {
    const cJSON *value = find_field(sample, name);
    return !value ? 0 : cJSON_IsString(value) ? strtoull(value->valuestring, NULL, 16) : (uint64_t)value->valuedouble;
}

static const char *text(const struct sample_event *sample, const char *name) {
    return find_field(sample, name)->valuestring;
}

static int property(const cJSON *json, const char *name) {
    return cJSON_GetObjectItem(json, name)->valueint;
}

#define EXPECT_NUMBER(sample, actual, expected)                                                           \
    cr_expect_eq((uint64_t)(actual), (uint64_t)(expected), "%s: %s is %" PRIx64, (sample)->name, #actual, \
                 (uint64_t)(actual))
#define EXPECT_TEXT(sample, id, expected) \
    cr_expect_str_eq(trace_text((sample)->trace, id), expected, "%s: %s", (sample)->name, #id)

static void begin(struct sample_event *sample) {
    uint64_t start = number(sample, "InitialTime");
    sample->etl = etl_builder_create_with((struct etl_options){
        .is_32_bit = property(sample->json, "pointerSize") == 4,
        .start_ticks = start ? start - START_US * 1000 / TICK_NS : 0,
        .buffer_size = 4096,
    });
    struct etl_payload *payload = etl_payload_begin(sample->etl);
    etl_put_hex(payload, cJSON_GetObjectItem(sample->json, "payloadHex")->valuestring);
    etl_add_kernel_record(sample->etl, (struct etl_kernel_record){.us = SAMPLE_US,
                                                                  .header = ETL_HEADER_PERFINFO,
                                                                  .hook = sample->hook,
                                                                  .version = property(sample->json, "version"),
                                                                  .payload = payload});
}

static const struct trace *load(struct sample_event *sample) {
    struct error err = {0};
    const char *path = scratch_file("sample.etl");
    if (sample->trace) {
        trace_destroy(sample->trace);
    }
    cr_assert(etl_builder_save(sample->etl, path, &err), "%s", err.cause);
    etl_builder_destroy(sample->etl);
    sample->trace = trace_load_path(path, 1, &err);
    cr_assert(sample->trace, "%s", err.cause);
    for (size_t i = 0; i < sample->trace->kinds.count; i++) {
        EXPECT_NUMBER(sample, sample->trace->kinds.items[i].damaged + sample->trace->kinds.items[i].unknown_version, 0);
    }
    return sample->trace;
}

static void expect_unmapped(const struct sample_event *sample, uint32_t file, const char *key) {
    EXPECT_TEXT(sample, sample->trace->file_paths.items[file].path,
                arena_format(test_arena(), "<unmapped:0x%" PRIX64 ">", number(sample, key)));
}

static void expect_tid(const struct sample_event *sample, uint32_t thread, const char *field) {
    if (find_field(sample, field)) {
        EXPECT_NUMBER(sample, sample->trace->threads.items[thread].tid, number(sample, field));
    }
}

static void check_file_name(struct sample_event *sample) {
    bool names_forwards = sample->hook <= 0x0420;
    etl_add_file_op(sample->etl, (struct etl_file_op){.us = names_forwards ? LATER_US : START_US,
                                                      .tid = 8,
                                                      .file = number(sample, "FileObject")});
    const struct trace *trace = load(sample);
    EXPECT_TEXT(sample, trace->file_paths.items[trace->file_ops.items[0].file].path, text(sample, "FileName"));
}

static void check_file_operation_end(struct sample_event *sample) {
    etl_add_file_op(sample->etl, (struct etl_file_op){
                                     .us = START_US, .tid = 8, .irp = number(sample, "IrpPtr"), .never_ends = true});
    const struct file_op *op = load(sample)->file_ops.items;
    EXPECT_NUMBER(sample, op->end_ns, SAMPLE_US * 1000);
    EXPECT_NUMBER(sample, op->status, number(sample, "NtStatus"));
}

static void check_file_operation(struct sample_event *sample) {
    struct etl_payload *end = etl_payload_begin(sample->etl);
    etl_put_pointer(end, number(sample, "IrpPtr"));
    etl_put_pointer(end, 0);
    etl_put_u32(end, 0xC0000034);
    etl_add_kernel_record(sample->etl, (struct etl_kernel_record){
                                           .us = LATER_US, .tid = 8, .hook = 0x044C, .version = 3, .payload = end});
    const struct trace *trace = load(sample);
    cr_assert_eq(trace->file_ops.count, 1, "%s", sample->name);
    const struct file_op *op = trace->file_ops.items;
    cr_expect(strstr(sample->name, file_operation_name(op->operation)), "%s", sample->name);
    EXPECT_NUMBER(sample, op->end_ns, LATER_US * 1000);
    EXPECT_NUMBER(sample, op->status, 0xC0000034);
    EXPECT_NUMBER(sample, op->bytes, number(sample, "IoSize"));
    EXPECT_NUMBER(sample, op->offset, number(sample, "Offset"));
    EXPECT_NUMBER(sample, op->is_paging, (number(sample, "IoFlags") & 2) != 0);
    expect_tid(sample, op->thread, "TTID");
    bool is_open = op->operation == FILE_OP_OPEN;
    if (is_open) {
        EXPECT_TEXT(sample, trace->file_paths.items[op->file].path, text(sample, "OpenPath"));
    } else {
        expect_unmapped(sample, op->file, "FileKey");
    }

    // The file object shows in the name that an open lends to a later operation.
    begin(sample);
    etl_add_file_op(sample->etl, (struct etl_file_op){.us = is_open ? LATER_US : START_US,
                                                      .tid = 8,
                                                      .file = 0x80,
                                                      .path = "lent",
                                                      .operation = is_open ? ETL_FILE_READ : ETL_FILE_OPEN,
                                                      .object = number(sample, "FileObject")});
    trace = load(sample);
    EXPECT_NUMBER(sample, trace->file_ops.items[1].file, trace->file_ops.items[0].file);
}

static void check_disk_completion(struct sample_event *sample) {
    const struct trace *trace = load(sample);
    cr_assert_eq(trace->disk_ops.count, 1, "%s", sample->name);
    const struct disk_op *op = trace->disk_ops.items;
    cr_expect(strstr(sample->name, disk_operation_name(op->operation)), "%s", sample->name);
    EXPECT_NUMBER(sample, op->disk, number(sample, "DiskNumber"));
    EXPECT_NUMBER(sample, op->bytes, number(sample, "TransferSize"));
    EXPECT_NUMBER(sample, op->offset, number(sample, "ByteOffset"));
    EXPECT_NUMBER(sample, op->priority, number(sample, "IrpFlags") >> 17 & 7);
    EXPECT_NUMBER(sample, op->ns - op->start_ns, number(sample, "HighResResponseTime") * TICK_NS);
    expect_tid(sample, op->thread, "IssuingThreadId");
    if (op->operation != DISK_OP_FLUSH) {
        expect_unmapped(sample, op->file, "FileObject");
    }

    // The IRP shows in the stack that an issue event lends. That request's own completion comes too late to take it.
    begin(sample);
    etl_add_disk_op(sample->etl, (struct etl_disk_op){.us = START_US,
                                                      .duration_us = LATER_US,
                                                      .pid = 40,
                                                      .stack = "app+0x10",
                                                      .tid = MAX(number(sample, "IssuingThreadId"), 8),
                                                      .irp = number(sample, "Irp")});
    trace = load(sample);
    cr_expect(trace_stack_is_recorded(trace, trace->disk_ops.items[0].stack), "%s", sample->name);
}

static void check_disk_issue(struct sample_event *sample) {
    uint32_t tid = MAX(number(sample, "IssuingThreadId"), 8);
    etl_add_stack_record(sample->etl,
                         (struct etl_stack_record){
                             .us = SAMPLE_US + 1, .owner_us = SAMPLE_US, .pid = 40, .tid = tid, .stack = "app+0x10"});
    etl_add_disk_op(
        sample->etl,
        (struct etl_disk_op){
            .us = SAMPLE_US, .duration_us = 10, .tid = tid, .irp = number(sample, "Irp"), .lacks_issue = true});
    const struct trace *trace = load(sample);
    cr_expect(trace_stack_is_recorded(trace, trace->disk_ops.items[0].stack), "%s", sample->name);
}

static int64_t expected_start_ns(const struct sample_event *sample) {
    return (number(sample, "InitialTime") ? START_US : SAMPLE_US) * 1000;
}

static void check_hard_fault(struct sample_event *sample) {
    const struct hard_fault *fault = load(sample)->hard_faults.items;
    EXPECT_NUMBER(sample, fault->start_ns, expected_start_ns(sample));
    EXPECT_NUMBER(sample, fault->offset, number(sample, "ReadOffset"));
    EXPECT_NUMBER(sample, fault->address, number(sample, "VirtualAddress"));
    EXPECT_NUMBER(sample, fault->bytes, number(sample, "ByteCount"));
    expect_tid(sample, fault->thread, "TThreadId");
    expect_unmapped(sample, fault->file, "FileObject");
}

// Hook 0x020E repeats a hard fault, and the others are soft.
static void check_other_fault(struct sample_event *sample) {
    EXPECT_NUMBER(sample, load(sample)->hard_faults.count, 0);
}

static void check_virtual(struct sample_event *sample) {
    const struct virtual_op *op = load(sample)->virtual_ops.items;
    EXPECT_NUMBER(sample, op->base, number(sample, "BaseAddress"));
    EXPECT_NUMBER(sample, op->bytes, number(sample, "RegionSize"));
    EXPECT_NUMBER(sample, op->flags, number(sample, "Flags"));
    EXPECT_NUMBER(sample, op->is_free, strstr(sample->name, "Free") != NULL);
    EXPECT_NUMBER(sample, sample->trace->processes.items[op->process].pid, number(sample, "ProcessId"));
}

// The published addresses and ports are the bytes read as little-endian numbers.
static void check_tcp(struct sample_event *sample) {
    const struct trace *trace = load(sample);
    if (strstr(sample->name, "Copy")) {
        EXPECT_NUMBER(sample, trace->net_transfers.count, 0);
        return;
    }
    const struct net_flow *flow = trace->net_flows.items;
    EXPECT_NUMBER(sample, trace->processes.items[flow->process].pid, number(sample, "PID"));
    EXPECT_NUMBER(sample, load_le32(flow->remote_address), number(sample, "daddr"));
    EXPECT_NUMBER(sample, load_le32(flow->local_address), number(sample, "saddr"));
    EXPECT_NUMBER(sample, __builtin_bswap16(flow->remote_port), number(sample, "dport"));
    EXPECT_NUMBER(sample, __builtin_bswap16(flow->local_port), number(sample, "sport"));
    EXPECT_NUMBER(sample, flow->connection_id, number(sample, "connid"));
    EXPECT_NUMBER(sample, flow->sent_bytes, strstr(sample->name, "Send") ? number(sample, "size") : 0);
    EXPECT_NUMBER(sample, flow->received_bytes, strstr(sample->name, "Recv") ? number(sample, "size") : 0);
    EXPECT_NUMBER(sample, flow->role == NET_ROLE_CONNECT, strstr(sample->name, "/Connect") != NULL);
    EXPECT_NUMBER(sample, flow->has_close, strstr(sample->name, "Disconnect") != NULL);
    EXPECT_NUMBER(sample, flow->retransmits, strstr(sample->name, "Retransmit") != NULL);
}

static void check_registry_name(struct sample_event *sample) {
    etl_add_registry_op(sample->etl, (struct etl_registry_op){.us = sample->hook == 0x0916 ? LATER_US : START_US,
                                                              .tid = 8,
                                                              .operation = ETL_REGISTRY_QUERY_VALUE,
                                                              .key = number(sample, "KeyHandle")});
    const struct trace *trace = load(sample);
    EXPECT_TEXT(sample, trace->registry_keys.items[trace->registry_ops.items[0].key].path, text(sample, "KeyName"));
}

static void check_registry(struct sample_event *sample) {
    uint64_t block = number(sample, "KeyHandle");
    etl_add_registry_name(sample->etl,
                          (struct etl_name){.us = LATER_US, .key = block ? block : 0x80, .path = "parent"});
    const struct trace *trace = load(sample);
    const struct registry_op *op = trace->registry_ops.items;
    cr_expect(strstr(sample->name, registry_operation_name(op->operation)), "%s", sample->name);
    EXPECT_NUMBER(sample, op->start_ns, expected_start_ns(sample));
    EXPECT_NUMBER(sample, op->status, number(sample, "Status"));
    const char *name = text(sample, "KeyName");
    bool names_key = sample->hook <= 0x090B;
    EXPECT_TEXT(sample, op->value, names_key ? "" : name);
    EXPECT_TEXT(sample, trace->registry_keys.items[op->key].path,
                names_key ? arena_format(test_arena(), "%s%s", block ? "parent\\" : "", name) : "parent");
}

static void check_registry_bookkeeping(struct sample_event *sample) {
    EXPECT_NUMBER(sample, load(sample)->registry_ops.count, 0);
}

static void check_interrupt(struct sample_event *sample) {
    etl_add_image(sample->etl, (struct etl_image){.path = "exact.sys", .base = number(sample, "Routine"), .size = 1});
    const struct trace *trace = load(sample);
    const struct interrupt *interrupt = trace->interrupts.items;
    cr_expect(strstr(sample->name, arena_format(test_arena(), "/%s", interrupt_kind_name(interrupt->kind))), "%s",
              sample->name);
    EXPECT_NUMBER(sample, interrupt->start_ns, expected_start_ns(sample));
    EXPECT_NUMBER(sample, interrupt->vector, number(sample, "Vector"));
    EXPECT_TEXT(sample, trace->modules.items[interrupt->module].name, "exact.sys");
}

// The first that holds the hook applies.
static const struct {
    uint16_t first_hook, last_hook;
    void (*check)(struct sample_event *sample);
} checks[] = {
    {0x010A, 0x010B, check_disk_completion},
    {0x010E, 0x010E, check_disk_completion},
    {0x0100, 0x01FF, check_disk_issue},
    {0x0220, 0x0220, check_hard_fault},
    {0x0262, 0x0263, check_virtual},
    {0x0200, 0x02FF, check_other_fault},
    {0x0400, 0x0424, check_file_name},
    {0x044C, 0x044C, check_file_operation_end},
    {0x0400, 0x04FF, check_file_operation},
    {0x0600, 0x06FF, check_tcp},
    {0x0916, 0x0919, check_registry_name},
    {0x090A, 0x091D, check_registry},
    {0x0900, 0x09FF, check_registry_bookkeeping},
    {0x0F32, 0x0F32, check_interrupt},
    {0x0F42, 0x0F45, check_interrupt},
};

static bool check_sample(const cJSON *json) {
    struct guid event_class;
    cr_assert(guid_parse(cJSON_GetObjectItem(json, "provider")->valuestring, &event_class));
    int hook = kernel_group_of_class(&event_class) * 256 + property(json, "opcode");
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        if (hook >= checks[i].first_hook && hook <= checks[i].last_hook) {
            struct sample_event sample = {.json = json, .hook = (uint16_t)hook};
            sample.name =
                arena_format(test_arena(), "%s v%d, %d-byte pointers", cJSON_GetObjectItem(json, "event")->valuestring,
                             property(json, "version"), property(json, "pointerSize"));
            begin(&sample);
            checks[i].check(&sample);
            trace_destroy(sample.trace);
            return true;
        }
    }
    return false;
}

Test(io_payloads, published_events_decode_to_their_values) {
    struct bytes content;
    struct error err = {0};
    cr_assert(whole_file_read(test_arena(), shared_file("traces/kernel-payloads.json"), SIZE_MAX, &content, &err));
    cJSON *samples = cJSON_Parse((const char *)content.data);
    unsigned count = 0;
    unsigned count_32_bit = 0;
    const cJSON *json;
    cJSON_ArrayForEach(json, cJSON_GetObjectItem(samples, "events")) {
        bool is_checked = check_sample(json);
        count += is_checked;
        count_32_bit += is_checked && property(json, "pointerSize") == 4;
    }
    cJSON_Delete(samples);
    cr_expect_eq(count, 111);
    cr_expect_eq(count_32_bit, 33);
}

Test(io_payloads, addresses_are_spelled_as_in_rfc_5952) {
    static const struct {
        uint8_t bytes[16];
        const char *text;
    } cases[] = {
        {{0}, "::"},
        {{[15] = 1}, "::1"},
        {{0xFE, 0x80}, "fe80::"},
        {{0x20, 0x01, 0x0D, 0xB8, [7] = 1, [9] = 1, [11] = 1, [13] = 1, [15] = 1}, "2001:db8:0:1:1:1:1:1"},
        {{0x20, 0x01, [7] = 1, [15] = 1}, "2001:0:0:1::1"},
        {{0x20, 0x01, 0x0D, 0xB8, [9] = 1, [15] = 1}, "2001:db8::1:0:0:1"},
        {{[10] = 0xFF, 0xFF, 192, 0, 2, 1}, "::ffff:192.0.2.1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_str_eq(net_address_text(cases[i].bytes, true).chars, cases[i].text);
    }
}
