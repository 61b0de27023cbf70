// A profile's named frames, as profile_names.c writes them and profile_stacks.c reads them.
#pragma once

#include "analysis/profile.h"
#include "base/prefetch.h"

// A frame's code is 0 if the profile lacks it, or else its function plus 1, or HAS_LIST and a place in `lists`.
#define HAS_LIST (UINT32_C(1) << 31)

enum {
    MARK_KNOWN = 1,
    MARK_INCLUDES = 2,
    MARK_EXCLUDES = 4,
    MARK_FOLDS = 8,
    MARK_IS_OVERHEAD = 16,
    MARK_IS_NAMED = 32
};

// What becomes of a name that patterns are matched against.
struct name_use {
    uint32_t function;
    uint8_t marks;
};

// A frame has two slots, since a return address is named by the call just before it: its own number, and as a stack's
// leaf that plus the number of frames.
struct frame_codes {
    struct profile_naming naming;
    uint32_t *codes;
    uint8_t *marks;              // by slot, if there are patterns to include or exclude
    ARRAY(uint32_t) lists;       // a count and then that many functions, for a frame with none or several
    ARRAY(uint32_t) functions;   // those in use
    ARRAY(struct name_use) uses; // by name
    uint32_t all_folded;         // the function of a stack that has no frame left
};

// Calls visit(context, slot) for each frame, leaf first. Inlined with its visitor, since this is the engine's hot loop.
__attribute__((always_inline)) static inline void walk_stack(const struct trace *trace, uint32_t stack,
                                                             void (*visit)(void *context, size_t slot), void *context) {
    size_t leaf_offset = trace->frames.count;
    bool is_empty = true;
    for (int i = 0; i < PARTS_PER_STACK; i++) {
        struct stack_part part = trace->stack_parts.items[trace->stacks.items[stack].parts[i]];
        const uint32_t *frames = trace->part_frames.items + part.first;
        const uint32_t *end = frames + part.count;
        if (leaf_offset && part.count) {
            visit(context, *frames++ + leaf_offset);
            leaf_offset = 0;
            is_empty = false;
        }
        if (i == PART_KERNEL && part.count) { // as stack_has_return_address_at has it
            leaf_offset = trace->frames.count;
        }
        for (; frames < end; frames++) {
            visit(context, *frames);
        }
    }
    if (is_empty) {
        visit(context, leaf_offset + (stack == STACK_STILL_WAITING ? FRAME_STILL_WAITING : FRAME_UNKNOWN));
    }
}

// For each turn of a loop over the stacks. Reaching a stack's frames takes three cache misses in a row, which would
// otherwise be most of the loop's time.
static inline void prefetch_stacks(const struct profile *profile, size_t index) {
    enum { STEP = 12 }; // turns that one miss takes
    const struct trace *trace = profile->trace;
    if (index + 3 * STEP >= profile->stacks.count) {
        return;
    }
    const struct weighted_stack *sums = profile->stacks.items + index;
    prefetch(&trace->stacks.items[sums[3 * STEP].stack]);
    for (int i = PART_KERNEL; i <= PART_USER; i++) {
        prefetch(&trace->stack_parts.items[trace->stacks.items[sums[2 * STEP].stack].parts[i]]);
        struct stack_part part = trace->stack_parts.items[trace->stacks.items[sums[STEP].stack].parts[i]];
        prefetch(trace->part_frames.items + part.first);
        prefetch(trace->part_frames.items + part.first + part.count / 3);
        prefetch(trace->part_frames.items + part.first + 2 * part.count / 3);
        prefetch(trace->part_frames.items + part.first + part.count);
    }
}
