// Loads generated traces, and spells what the tables hold as tests write it.
#pragma once

#include "support/shared_files.h"
#include "synth/kernel_events.h"
#include "trace/load.h"

// The file's bytes, which the test may change. The builder is destroyed.
struct file_bytes {
    uint8_t *data;
    size_t size;
};

struct file_bytes finish_file(struct etl_builder *etl);

// A failure fails the test. The trace lasts until the test ends or loads another.
const struct trace *load_built(struct etl_builder *etl);
const struct trace *load_saved(const char *path);

// "ntoskrnl+0x10<app+0x20", with "?" for an unknown frame.
const char *stack_spelling(const struct trace *trace, uint32_t stack);

uint32_t pid_of_sample(const struct trace *trace, size_t row);

// A builder that has the process 40, "app.exe", with the threads 44 and 48.
struct etl_builder *app_scenario(struct etl_options options);

// `count` samples with random threads, processors and stacks, one every 10 us. Fills `stacks` unless it is NULL.
void add_random_samples(struct etl_builder *etl, uint64_t seed, size_t count, const char **stacks);
