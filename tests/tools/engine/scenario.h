// The small machine that the engine's tests share.
#pragma once

#include <criterion/criterion.h>

#include "support/answers.h"
#include "synth/kernel_events.h"

enum { APP = 40, APP_THREAD = 44, APP_WORKER = 48, OTHER = 80, OTHER_THREAD = 84 };

// Destroyed when the test ends.
struct etl_builder *empty_scenario(struct etl_options options);

// app.exe with two threads and other.exe with one, all older than the trace.
struct etl_builder *scenario_with(struct etl_options options);

// That, in a trace of one second.
struct etl_builder *scenario(void);

// `count` samples of one stack, `step_us` apart.
void add_samples(struct etl_builder *etl, uint32_t tid, int64_t first_us, int64_t step_us, int count,
                 const char *stack);

// printf, for arguments and expected answers.
#define FORMAT(...) arena_format(test_arena(), __VA_ARGS__)
