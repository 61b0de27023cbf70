// Traces that are larger, deeper or wordier than most.
#include <criterion/criterion.h>
#include <stdio.h>

#include "support/test_store.h"
#include "synth/app_events.h"
#include "synth/clr_events.h"
#include "synth/kernel_events.h"
#include "trace/load.h"

static struct etl_builder *app_trace(struct etl_options options) {
    struct etl_builder *etl = etl_builder_create_with(options);
    etl_add_process(etl, (struct etl_process){.pid = 40, .name = "app.exe"});
    etl_add_thread(etl, (struct etl_thread){.pid = 40, .tid = 44});
    return etl;
}

static struct bytes finish(struct etl_builder *etl) {
    struct bytes file;
    struct error err = {0};
    cr_assert(etl_builder_write(etl, test_arena(), &file, &err), "%s", err.cause);
    etl_builder_destroy(etl);
    return file;
}

static const char *saved(struct etl_builder *etl) {
    return save_file(scratch_file("app.etl"), finish(etl));
}

static void write_at(FILE *file, uint64_t offset, const void *bytes, size_t size) {
    cr_assert(fseeko(file, (off_t)offset, SEEK_SET) == 0 && fwrite(bytes, size, 1, file) == 1);
}

// Empty buffers of 16 MB, which are holes in the file, push each of the trace's own buffers 2 GiB further on.
static uint64_t write_spread_out(const char *path, struct bytes trace, size_t buffer_size) {
    enum { EMPTY_SIZE = 16 << 20, HEADER_SIZE = 72, USED_SIZE_AT = 48, LARGEST_BUFFER_AT = HEADER_SIZE + 32 };
    const uint32_t empty[HEADER_SIZE / 4] = {EMPTY_SIZE, [USED_SIZE_AT / 4] = HEADER_SIZE};
    FILE *file = fopen(path, "wb");
    cr_assert(file);
    uint64_t offset = 0;
    for (size_t at = 0; at < trace.size; at += buffer_size, offset += buffer_size) {
        for (int i = 0; at && i < 128; i++, offset += EMPTY_SIZE) {
            write_at(file, offset, empty, sizeof empty);
        }
        write_at(file, offset, trace.data + at, buffer_size);
    }
    write_at(file, LARGEST_BUFFER_AT, empty, 4);
    cr_assert_eq(fclose(file), 0);
    return offset;
}

static void note_total(void *largest, UNUSED const char *phase, uint64_t done, uint64_t total) {
    cr_expect(!total || done <= total);
    *(uint64_t *)largest = MAX(*(uint64_t *)largest, total);
}

Test(limits, a_trace_past_4_gib_is_read_to_its_last_record) {
    enum { BUFFER_SIZE = 4096, SAMPLES = 150 };
    struct etl_builder *etl = app_trace((struct etl_options){.buffer_size = BUFFER_SIZE});
    for (int i = 1; i <= SAMPLES; i++) {
        etl_add_sample(etl, (struct etl_sample){.us = i, .tid = 44, .stack = "work<main"});
    }
    etl_add_app_event(etl,
                      (struct etl_app_event){.us = 200, .tid = 44, NULL, "Shop", "Last", .fields = {{"Url", "/end"}}});
    const char *path = scratch_file("large.etl");
    uint64_t size = write_spread_out(path, finish(etl), BUFFER_SIZE), largest_total = 0;
    cr_assert(size > UINT64_C(6) << 30);

    struct error err = {0};
    struct trace_file file = {file_open(path, FILE_MODE_READ, &err), "large.etl"};
    struct progress progress = {.report = note_total, .context = &largest_total};
    struct trace *trace = trace_load(&(struct load_request){&file, 1, 1, &progress}, &err);
    cr_assert(trace && trace_is_complete(trace), "%s", err.cause);
    cr_expect_eq(largest_total, size);
    trace_destroy(trace);

    expect_answer(path, "top_stacks", "{}", "{'rows': [{'function': 'app!work', 'exclusiveSamples': 150}, '...']}");
    cr_expect(strstr(json_text(ask(path, "query_events", "{'provider': 'Shop'}")), "/end"));
    cr_expect_eq(int_at(ask(path, "load_trace", "{}"), "trace.sizeBytes"), (int64_t)size);
}

Test(limits, a_stack_past_the_depth_keeps_its_leaf_and_weight_and_counts_as_truncated) {
    struct etl_builder *etl = app_trace((struct etl_options){0});
    struct text stack = {test_arena()};
    text_add(&stack, "leaf");
    for (int depth = 2; depth <= 2000; depth++) {
        text_add(&stack, depth == 1024 ? "<kept" : depth == 1025 ? "<dropped" : "<again");
    }
    text_add(&stack, "<ntdll+0x10");
    for (int i = 1; i <= 200; i++) {
        etl_add_sample(etl, (struct etl_sample){.us = i, .tid = 44, .stack = stack.chars});
    }
    const cJSON *answer = ask(saved(etl), "top_stacks", "{}");
    expect_json(answer, "{'rows': [{'function': 'app!leaf', 'exclusiveSamples': 200}, {'function': 'app!again'}, "
                        "{'function': 'app!kept', 'inclusiveSamples': 200}]}");
    cr_expect(has_warning(answer, "truncated_stacks"));
}

Test(limits, an_answer_stops_at_16_mb_and_says_what_it_left_out) {
    enum { ROWS = 120, NAME_SIZE = 30000 };
    struct etl_builder *etl = app_trace((struct etl_options){0});
    char *padding = ARENA_NEW(test_arena(), char, NAME_SIZE + 1);
    memset(padding, 1, NAME_SIZE); // each takes six bytes in JSON
    for (int i = 0; i < ROWS; i++) {
        uint64_t address = 0x9000 + 16 * i;
        const char *name = arena_format(test_arena(), "f%d%s", i, padding);
        etl_add_compilation(etl,
                            (struct etl_compilation){
                                .us = 1, .tid = 44, .method_id = address, .address = address, .size = 9, .name = name});
        etl_add_sample(etl, (struct etl_sample){
                                .us = 9, .tid = 44, .address = arena_format(test_arena(), "0x%x", (unsigned)address)});
    }
    const char *json = try_tool(saved(etl), "top_stacks", "{'top': 1000}", &(struct error){0});
    cr_assert(json && strlen(json) > 15000000 && strlen(json) < 16500000, "%zu", json ? strlen(json) : 0);
    const cJSON *answer = strict_json(json);
    cr_expect_eq(cJSON_GetArraySize(json_at(answer, "rows")) + int_at(answer, "rowsOmitted"), ROWS);
}

Test(limits, a_lost_load_record_costs_only_that_modules_name) {
    struct etl_builder *etl = app_trace((struct etl_options){.events_lost = 1});
    for (int i = 1; i <= 3; i++) {
        etl_add_sample(etl,
                       (struct etl_sample){.us = i, .tid = 44, .stack = i < 3 ? "0x12345000<größe 大" : "größe 大"});
    }
    const char *path = saved(etl);
    const cJSON *answer = ask(path, "top_stacks", "{}");
    expect_json(answer, "{'rows': [{'function': '?!?', 'exclusiveSamples': 2}, "
                        "{'function': 'app!größe 大', 'exclusiveSamples': 1, 'inclusiveSamples': 3}]}");
    cr_expect(has_warning(answer, "events_lost") && has_warning(answer, "larger buffers"));
    expect_answer(path, "caller_callee", "{'function': 'app!größe 大'}", "{'focusInclusiveMetric': 3}");
}

Test(limits, two_sessions_that_wrapped_at_different_times_are_whole_from_the_later) {
    const char *paths[2];
    int64_t first_us[2];
    for (int i = 0; i < 2; i++) {
        struct etl_builder *etl = app_trace((struct etl_options){.buffer_size = 4096, .circular_buffers = i ? 3 : 7});
        for (int us = 1; us <= 1000; us++) {
            etl_add_sample(etl, (struct etl_sample){.us = us, .tid = 44, .address = "0x12345000"});
        }
        paths[i] = save_file(scratch_file(i ? "user.etl" : "kernel.etl"), finish(etl));
        first_us[i] = 1001 - int_at(ask(paths[i], "top_stacks", "{}"), "totalSamples");
    }
    cr_assert(1 < first_us[0] && first_us[0] < first_us[1]);
    const char *both = save_file(scratch_file("both.zip"), pack("zip", NULL, {"app.kernel.etl", read_file(paths[0])},
                                                                {"app.user.etl", read_file(paths[1])}));
    const cJSON *answer = ask(both, "top_stacks", "{}");
    cr_expect_eq(int_at(answer, "totalSamples"), 2002 - first_us[0] - first_us[1]);
    cr_expect(has_warning(answer, arena_format(test_arena(), "whole only from %d to", (int)first_us[1])), "%s",
              json_text(answer));
}
