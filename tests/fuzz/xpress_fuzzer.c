// Any bytes expand within bounds, and come back unchanged from the encoder.
#include "fuzz/fuzzing.h"
#include "synth/xpress_encoder.h"
#include "trace/etl/xpress.h"

static struct bytes encoded(struct arena *arena, struct bytes plain) {
    uint8_t *packed = ARENA_NEW(arena, uint8_t, xpress_encoded_limit(plain.size));
    return (struct bytes){packed, xpress_encode(plain, packed)};
}

void write_seeds(struct arena *arena) {
    struct bytes trace = varied_trace(arena, TRACE_PLAIN);
    add_seed(encoded(arena, (struct bytes){trace.data, 5000}));
}

void fuzz(struct arena *arena, struct bytes input) {
    size_t room = input.size % 2 ? 2 * input.size : 70000;
    REQUIRE(xpress_expand(input, ARENA_NEW(arena, uint8_t, room), room) <= room);
    uint8_t *again = ARENA_NEW(arena, uint8_t, input.size);
    REQUIRE(xpress_expand(encoded(arena, input), again, input.size) == input.size);
    REQUIRE(memcmp(again, input.data, input.size) == 0);
}
