#include "analysis/code_weights.h"

// What is known of a frame: 0 nothing yet, or else these, or FIRST_ROW plus twice its row, plus 1 if it is innermost.
enum { ELSEWHERE = 1, FIRST_ROW = 2 };

static void add_weight(struct code_weight *weight, const struct profile *profile, size_t stack, bool is_own) {
    uint64_t amount = profile->stacks.items[stack].weight;
    weight->exclusive = add_saturating(weight->exclusive, is_own ? amount : 0);
    weight->inclusive = add_saturating(weight->inclusive, weight->last_stack == stack + 1 ? 0 : amount);
    weight->last_stack = (uint32_t)stack + 1;
}

static uint32_t make_room(struct arena *arena, struct code_weights *rows, struct code_place place) {
    while (place.row != NO_ROW && rows->count <= place.row && ARRAY_PUSH(arena, rows, (struct code_weight){0})) {
    }
    return place.row < rows->count ? FIRST_ROW + 2 * place.row + place.is_innermost : ELSEWHERE;
}

bool code_weigh(const struct profile *profile, code_locate *locate, void *context, struct code_weights *rows,
                struct code_weight *total) {
    const struct trace *trace = profile->trace;
    uint32_t *known = ARENA_NEW(profile->arena, uint32_t, 2 * trace->frames.count);
    *total = (struct code_weight){0};
    for (size_t stack = 0; known && stack < profile->stacks.count; stack++) {
        uint32_t frames[STACK_MAX_DEPTH];
        size_t count = trace_stack_frames(trace, profile->stacks.items[stack].stack, frames);
        for (size_t depth = 0; depth < count; depth++) {
            bool is_return_address = stack_has_return_address_at(trace, profile->stacks.items[stack].stack, depth);
            uint32_t *code = &known[2 * (size_t)frames[depth] + is_return_address];
            *code = *code ? *code : make_room(profile->arena, rows, locate(context, frames[depth], is_return_address));
            if (*code >= FIRST_ROW) {
                add_weight(&rows->items[(*code - FIRST_ROW) / 2], profile, stack, !depth && *code % 2);
                add_weight(total, profile, stack, !depth && *code % 2);
            }
        }
    }
    arena_release(profile->arena, known, 2 * trace->frames.count * sizeof *known);
    return !profile->arena->failed;
}

static struct code_place locate_module(void *trace, uint32_t frame, UNUSED bool is_return_address) {
    return (struct code_place){((const struct trace *)trace)->frames.items[frame].module, true};
}

bool code_weigh_modules(const struct profile *profile, struct code_weights *rows) {
    return code_weigh(profile, locate_module, (void *)profile->trace, rows, &(struct code_weight){0});
}
