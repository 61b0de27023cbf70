// From raw address lists to the trace's stacks and frames, in two steps so that decoders need wait only for the first.
#pragma once

#include "trace/core/loader.h"
#include "trace/core/regions.h"

// A raw part as one process saw it for a time. Each becomes one of the trace's stack parts.
struct part_use {
    int64_t ns; // of its first event
    int64_t until_ns;
    uint32_t raw;
    uint32_t process;
};

struct stack_numbering {
    struct loader *loader;
    struct arena scratch, tables;
    struct address_space *spaces; // for each process
    ARRAY(struct part_use) uses;
};

// Gives each event its stack's number. Failure shows in the arenas, as in the next.
void number_stacks(struct stack_numbering *numbering);

// Fills the frame tables, and frees the raw parts.
void number_frames(struct stack_numbering *numbering);

static inline struct located locate_in_use(const struct stack_numbering *numbering, const struct part_use *use,
                                           uint64_t address) {
    return address_space_locate(&numbering->spaces[address >= numbering->loader->kernel_floor ? 0 : use->process],
                                address, use->ns);
}

// The parts of STACK_NONE and STACK_STILL_WAITING follow the empty one.
enum { BUILT_IN_PARTS = 3 };
