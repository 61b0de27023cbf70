#include "trace/loading.h"

#include <criterion/criterion.h>
#include <inttypes.h>

struct file_bytes finish_file(struct etl_builder *etl) {
    struct bytes file;
    struct error err = {0};
    cr_assert(etl_builder_write(etl, test_arena(), &file, &err), "%s", err.cause);
    etl_builder_destroy(etl);
    return (struct file_bytes){arena_copy(test_arena(), file.data, file.size), file.size};
}

const struct trace *load_saved(const char *path) {
    static struct trace *latest;
    struct error err = {0};
    trace_destroy(latest);
    latest = trace_load_path(path, 2, &err);
    cr_assert_not_null(latest, "%s", err.cause);
    return latest;
}

const struct trace *load_built(struct etl_builder *etl) {
    struct file_bytes file = finish_file(etl);
    return load_saved(save_bytes("built.etl", file.data, file.size));
}

const char *stack_spelling(const struct trace *trace, uint32_t stack) {
    uint32_t frames[STACK_MAX_DEPTH];
    struct text text = {.arena = test_arena()};
    size_t count = trace_stack_frames(trace, stack, frames);
    for (size_t i = 0; i < count; i++) {
        const struct frame *frame = &trace->frames.items[frames[i]];
        text_add(&text, i ? "<" : "");
        text_add(&text, trace_module_name(trace, frame->module));
        if (frame->module) {
            text_format(&text, "+0x%" PRIx32, frame->offset);
        }
    }
    return text_chars(&text);
}

uint32_t pid_of_sample(const struct trace *trace, size_t row) {
    return trace->processes.items[trace->threads.items[trace->samples.items[row].thread].process].pid;
}

struct etl_builder *app_scenario(struct etl_options options) {
    struct etl_builder *etl = etl_builder_create_with(options);
    etl_add_process(etl, (struct etl_process){.pid = 40, .name = "app.exe"});
    etl_add_thread(etl, (struct etl_thread){.pid = 40, .tid = 44});
    etl_add_thread(etl, (struct etl_thread){.pid = 40, .tid = 48});
    return etl;
}

void add_random_samples(struct etl_builder *etl, uint64_t seed, size_t count, const char **stacks) {
    static const char *const modules[] = {"app", "ntdll", "kernelbase"};
    for (size_t i = 0; i < count; i++) {
        struct text stack = {.arena = test_arena()};
        if (random_below(&seed, 3) == 0) {
            text_format(&stack, "ntoskrnl+0x%" PRIx64 "<", 1 + random_below(&seed, 64));
        }
        for (uint64_t depth = random_below(&seed, 6); depth; depth--) {
            const char *module = modules[random_below(&seed, COUNT_OF(modules))];
            text_format(&stack, "%s+0x%" PRIx64 "<", module, 0x10 + 0x7f0 * random_below(&seed, 12));
        }
        text_add(&stack, "ntdll+0x1");
        unsigned cpu = (unsigned)random_below(&seed, 4);
        etl_add_sample(etl, (struct etl_sample){.us = 10 * (int64_t)(i + 1),
                                                .cpu = cpu,
                                                .tid = random_below(&seed, 2) ? 44 : 48,
                                                .stack = text_chars(&stack)});
        if (stacks) {
            stacks[i] = text_chars(&stack);
        }
    }
}
