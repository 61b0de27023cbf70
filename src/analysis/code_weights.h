// A profile's weight by place in the code: a module, a line or an instruction.
#pragma once

#include "analysis/profile.h"

// A stack adds to `inclusive` once, however often it passes the place.
struct code_weight {
    uint64_t exclusive, inclusive;
    uint32_t last_stack; // one more than its place in the profile
};
struct code_weights ARRAY_OF(struct code_weight);

struct code_place {
    uint32_t row;      // NO_ROW for a frame that is elsewhere
    bool is_innermost; // no call was inlined there, so a leaf's weight is the place's own
};

// Called once for each distinct frame and each of its two uses.
typedef struct code_place code_locate(void *context, uint32_t frame, bool is_return_address);

// `rows` starts empty and may end before the last row. `total` is of all rows together. False when memory runs out.
MUST_USE bool code_weigh(const struct profile *profile, code_locate *locate, void *context, struct code_weights *rows,
                         struct code_weight *total);

// By row of `modules`.
MUST_USE bool code_weigh_modules(const struct profile *profile, struct code_weights *rows);

static inline struct code_weight code_weight_at(const struct code_weights *rows, size_t row) {
    return row < rows->count ? rows->items[row] : (struct code_weight){0};
}
