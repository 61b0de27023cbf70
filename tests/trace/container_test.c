// The ETL container: every way to store one recording gives the same tables, and every fault is told.
#include <criterion/criterion.h>

#include "trace/loading.h"

enum { SAMPLES = 1500, BUFFER_SIZE = 4096 };

static const char *stacks[SAMPLES];

static struct file_bytes sampled_file(struct etl_options options) {
    options.buffer_size = BUFFER_SIZE;
    struct etl_builder *etl = app_scenario(options);
    add_random_samples(etl, 1, SAMPLES, stacks);
    return finish_file(etl);
}

static const struct trace *load_bytes(const uint8_t *data, size_t size) {
    return load_saved(save_bytes("trace.etl", data, size));
}

// Each sample that is there is in order, and has its own stack or at least its own leaf.
static void expect_true_samples(const struct trace *trace) {
    int64_t previous_ns = 0;
    for (size_t row = 0; row < trace->samples.count; row++) {
        const struct sample *sample = &trace->samples.items[row];
        cr_assert(sample->ns > previous_ns && sample->ns % 10000 == 0 && sample->ns / 10000 <= SAMPLES);
        previous_ns = sample->ns;
        const char *found = stack_spelling(trace, sample->stack);
        const char *written = stacks[sample->ns / 10000 - 1];
        bool is_whole = trace_is_complete(trace) && !trace->health.is_wrapped;
        cr_assert(is_whole ? strcmp(found, written) == 0
                           : strchr(found, '?') || strncmp(found, written, strlen(found)) == 0,
                  "%s is not %s", found, written);
    }
}

Test(container, widths_clocks_and_compression_change_nothing) {
    const struct etl_options variants[] = {
        {0},
        {.is_32_bit = true},
        {.is_compressed = true},
        {.is_32_bit = true, .is_compressed = true, .clock = ETL_CLOCK_SYSTEM_TIME},
        {.clock = ETL_CLOCK_CYCLES, .frequency = 3400000000, .start_ticks = UINT64_C(1) << 62},
        {.frequency = 2500000, .start_ticks = 999999999999999, .processors = 300},
        {.circular_buffers = 1000},
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        struct file_bytes file = sampled_file(variants[i]);
        const struct trace *trace = load_bytes(file.data, file.size);
        cr_assert_eq(trace->samples.count, SAMPLES, "variant %zu", i);
        cr_expect(trace_is_complete(trace) && !trace->health.is_wrapped, "variant %zu", i);
        cr_expect_eq(trace->facts.pointer_size, variants[i].is_32_bit ? 4 : 8);
        cr_expect_eq(trace->facts.start_unix_us, ETL_DEFAULT_START_UNIX_US);
        expect_true_samples(trace);
    }
}

Test(container, every_header_kind_gives_its_time_and_thread) {
    const struct guid provider = GUID_OF(1, 2, 3, 4, 5);
    for (unsigned is_32_bit = 0; is_32_bit < 2; is_32_bit++) {
        struct etl_builder *etl = app_scenario((struct etl_options){.is_32_bit = is_32_bit});
        etl_add_kernel_record(etl, (struct etl_kernel_record){.us = 1, .tid = 44, .hook = 0x1401});
        etl_add_kernel_record(
            etl, (struct etl_kernel_record){.us = 2, .tid = 44, .hook = 0x1402, .header = ETL_HEADER_COMPACT});
        etl_add_kernel_record(etl, (struct etl_kernel_record){.us = 3,
                                                              .tid = 44,
                                                              .hook = 0x1403,
                                                              .stack = "app+0x3",
                                                              .header = ETL_HEADER_PERFINFO,
                                                              .counter_count = 2});
        etl_add_classic_record(etl,
                               (struct etl_classic_record){.us = 4, .tid = 44, .event_class = provider, .type = 4});
        etl_add_classic_record(etl, (struct etl_classic_record){
                                        .us = 5, .tid = 44, .event_class = provider, .type = 5, .is_instance = true});
        etl_add_event(etl, (struct etl_event){.us = 6, .tid = 44, .provider = provider, .id = 6, .stack = "app+0x6"});
        etl_add_wpp_message(etl, (struct etl_wpp_message){.us = 7, .tid = 44, .message_class = provider, .number = 7});
        const struct trace *trace = load_built(etl);
        int64_t seen = 0;
        for (size_t row = 0; row < trace->events.count; row++) {
            const struct event *event = &trace->events.items[row];
            if (event->ns && trace->threads.items[event->thread].tid == 44) {
                cr_expect_eq(event->ns, 1000 * ++seen);
                cr_expect_eq(trace->kinds.items[event->kind].identity.id & 0xFF, seen);
                cr_expect_str_eq(stack_spelling(trace, event->stack), seen == 3   ? "app+0x3"
                                                                      : seen == 6 ? "app+0x6"
                                                                                  : "?");
            }
        }
        cr_expect_eq(seen, 7);
    }
}

Test(container, a_wrapped_file_keeps_its_end_in_order_and_says_so) {
    struct file_bytes file = sampled_file((struct etl_options){.circular_buffers = 20});
    const struct trace *trace = load_bytes(file.data, file.size);
    cr_assert(trace->health.is_wrapped && !trace->health.is_cut);
    cr_assert(trace->samples.count > 100 && trace->samples.count < SAMPLES);
    cr_expect_eq(trace->samples.items[trace->samples.count - 1].ns, SAMPLES * 10000);
    expect_true_samples(trace);
}

// After whole laps no buffer comes before an older one, and only the file's size limit tells.
Test(container, a_wrap_is_told_wherever_the_writing_stopped) {
    for (unsigned samples = 600; samples < 1500; samples += 50) {
        struct etl_builder *etl = app_scenario((struct etl_options){.buffer_size = BUFFER_SIZE, .circular_buffers = 4});
        for (unsigned i = 1; i <= samples; i++) {
            etl_add_sample(etl, (struct etl_sample){.us = i, .tid = 44, .address = "0x12345000"});
        }
        const struct trace *trace = load_built(etl);
        cr_expect(trace->health.is_wrapped && trace->samples.count < samples, "%u samples", samples);
    }
}

Test(container, an_unfinished_file_and_lost_events_are_told) {
    struct file_bytes file =
        sampled_file((struct etl_options){.is_unfinished = true, .events_lost = 7, .buffers_lost = 2});
    const struct trace *trace = load_bytes(file.data, file.size);
    cr_expect(trace->health.is_unfinished && !trace_is_complete(trace));
    cr_expect(trace->health.events_lost == 7 && trace->health.buffers_lost == 2);
    cr_expect_eq(trace->samples.count, SAMPLES);
}

Test(container, a_buffer_can_tell_of_a_loss_that_the_header_does_not_count) {
    enum { FLAGS_AT = 52 };
    for (uint8_t flag = 0; flag <= 4; flag += 2) {
        struct file_bytes file = sampled_file((struct etl_options){.is_unfinished = true});
        file.data[20 * BUFFER_SIZE + FLAGS_AT] |= flag;
        cr_expect_eq(trace_lost_events(load_bytes(file.data, file.size)), flag != 0);
    }
}

Test(container, a_full_circular_file_has_wrapped_though_its_buffers_are_in_order) {
    enum { SIZE_LIMIT_AT = 72 + 32 + 28, MODE_AT = SIZE_LIMIT_AT + 4 };
    for (unsigned is_full = 0; is_full < 2; is_full++) {
        struct file_bytes file = sampled_file((struct etl_options){.circular_buffers = 1000});
        uint32_t limit_kb = (uint32_t)(file.size + (is_full ? 0 : BUFFER_SIZE)) / 1024;
        memcpy(file.data + SIZE_LIMIT_AT, &limit_kb, sizeof limit_kb);
        file.data[MODE_AT + 1] |= 0x20; // the limit is in KB
        cr_expect_eq(load_bytes(file.data, file.size)->health.is_wrapped, is_full);
    }
}

Test(container, a_file_cut_anywhere_is_never_called_complete) {
    uint64_t seed = 2;
    for (unsigned is_compressed = 0; is_compressed < 2; is_compressed++) {
        struct file_bytes file = sampled_file((struct etl_options){.is_compressed = is_compressed});
        for (int round = 0; round < 30; round++) {
            size_t size = BUFFER_SIZE + random_below(&seed, file.size - BUFFER_SIZE);
            const struct trace *trace = load_bytes(file.data, round % 3 ? size : size - size % BUFFER_SIZE);
            cr_assert(trace->health.is_cut && !trace_is_complete(trace), "cut at %zu", size);
            expect_true_samples(trace);
        }
    }
}

Test(container, a_damaged_buffer_loses_only_its_own_records) {
    const int fills[] = {0x00, 0xFF, 0x5A};
    const size_t starts[] = {0, 1024}; // its header too, or only records
    for (size_t i = 0; i < COUNT_OF(fills) * COUNT_OF(starts); i++) {
        struct file_bytes file = sampled_file((struct etl_options){0});
        memset(file.data + 20 * BUFFER_SIZE + starts[i % 2], fills[i / 2], 1024);
        const struct trace *trace = load_bytes(file.data, file.size);
        cr_expect_eq(trace->health.damaged_buffers, 1, "case %zu", i);
        cr_expect(!trace_is_complete(trace) && trace->health.unread_bytes);
        cr_expect(trace->samples.count < SAMPLES && trace->samples.count > SAMPLES - BUFFER_SIZE / 64);
    }
}

Test(container, records_out_of_order_give_the_sorted_answer) {
    struct etl_builder *etl = app_scenario((struct etl_options){.keeps_order = true, .buffer_size = BUFFER_SIZE});
    enum { COUNT = 40000, STEP = 7919 }; // more than one batch of the reader
    for (int64_t i = 0; i < COUNT; i++) {
        etl_add_sample(etl, (struct etl_sample){.us = 1 + i * STEP % COUNT, .tid = 44, .address = "app+0x1"});
    }
    const struct trace *trace = load_built(etl);
    cr_assert_eq(trace->samples.count, COUNT);
    cr_expect_gt(trace->health.records_out_of_order, 0);
    for (size_t row = 0; row < COUNT; row++) {
        cr_assert_eq(trace->samples.items[row].ns, 1000 * ((int64_t)row + 1));
    }
}

static struct trace *load_two_files(struct etl_builder *first, struct etl_builder *second) {
    struct file_bytes files[] = {finish_file(first), finish_file(second)};
    struct error err = {0};
    struct trace_file opened[] = {
        {file_open(save_bytes("a.etl", files[0].data, files[0].size), FILE_MODE_READ, &err), "a.etl"},
        {file_open(save_bytes("b.etl", files[1].data, files[1].size), FILE_MODE_READ, &err), "b.etl"}};
    struct trace *trace = trace_load(&(struct load_request){opened, 2, 1}, &err);
    cr_assert(trace, "%s", err.cause);
    return trace;
}

Test(container, user_events_that_wrapped_limit_the_span_though_the_samples_did_not) {
    const struct guid provider = GUID_OF(1, 2, 3, 4, 5);
    struct etl_builder *kernel = app_scenario((struct etl_options){0});
    struct etl_builder *user =
        etl_builder_create_with((struct etl_options){.buffer_size = BUFFER_SIZE, .circular_buffers = 7});
    for (int64_t us = 1; us <= 1000; us++) {
        etl_add_sample(kernel, (struct etl_sample){.us = us, .tid = 44});
        etl_add_event(user, (struct etl_event){.us = us, .pid = 40, .tid = 44, .provider = provider});
    }
    struct trace *trace = load_two_files(kernel, user);
    int64_t oldest_ns = 0;
    for (size_t i = 0; i < trace->kinds.count; i++) {
        oldest_ns +=
            guid_equal(&trace->kinds.items[i].identity.provider, &provider) ? trace->kinds.items[i].first_ns : 0;
    }
    cr_expect(trace->health.is_wrapped && oldest_ns > 500000);
    cr_expect_eq(trace->health.whole_from_ns, oldest_ns);
    trace_destroy(trace);
}

Test(container, two_files_are_aligned_by_their_clocks) {
    struct etl_builder *kernel = app_scenario((struct etl_options){.start_ticks = 1000000});
    etl_add_sample(kernel, (struct etl_sample){.us = 700, .tid = 44});
    struct etl_builder *later = etl_builder_create_with(
        (struct etl_options){.start_ticks = 1005000, .start_unix_us = ETL_DEFAULT_START_UNIX_US + 500});
    etl_add_sample(later, (struct etl_sample){.us = 100, .pid = 40, .tid = 48});
    struct trace *trace = load_two_files(later, kernel);
    cr_assert_eq(trace->samples.count, 2);
    cr_expect(trace->samples.items[0].ns == 600000 && trace->samples.items[1].ns == 700000);
    cr_expect_eq(pid_of_sample(trace, 0), 40);
    trace_destroy(trace);
}

static void expect_refusal(const uint8_t *data, size_t size, const char *part) {
    struct error err = {0};
    cr_assert_null(trace_load_path(save_bytes("bad.etl", data, size), 1, &err));
    cr_expect(err.code == ERROR_CODE_BAD_TRACE && strstr(err.cause, part) && *err.next_step, "%s", err.cause);
}

Test(container, what_is_no_trace_is_refused_by_name) {
    static const uint8_t text[4096] = "This is a log file.";
    expect_refusal(text, 0, "empty");
    expect_refusal(text, sizeof text, "bad.etl");
    expect_refusal(sampled_file((struct etl_options){0}).data, 100, "bad.etl");
}

static void shrink_when_reading(void *path, const char *phase, UNUSED uint64_t done, UNUSED uint64_t total) {
    struct error err = {0};
    if (strcmp(phase, "reading") == 0) {
        file_close(file_open(path, FILE_MODE_REPLACE, &err));
    }
}

Test(container, a_file_that_shrinks_while_it_is_read_fails_the_load) {
    struct file_bytes bytes = sampled_file((struct etl_options){0});
    const char *path = save_bytes("shrinking.etl", bytes.data, bytes.size);
    struct error err = {0};
    struct trace_file file = {file_open(path, FILE_MODE_READ, &err), "shrinking.etl"};
    struct progress progress = {shrink_when_reading, .context = (void *)path};
    cr_assert_null(trace_load(&(struct load_request){&file, 1, 2, &progress}, &err));
    cr_expect(strstr(err.cause, "shrank") && *err.next_step, "%s", err.cause);
}
