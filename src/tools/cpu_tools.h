// CPU samples and processor counters.
#pragma once

#include "tools/stack_source.h"

extern const struct stack_source cpu_stacks, counter_stacks;
extern const struct tool cpu_tools[];
