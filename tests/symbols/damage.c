#include <stdlib.h>

#include "symbols/processed.h"
#include "symbols/source/locators.h"
#include "symbols/symbol_support.h"

static void use_all_of(const struct symbol_table *table) {
    struct arena arena = {0};
    for (size_t i = 0; i < MIN(table->functions.count, 100); i++) {
        const struct symbol_function *function = &table->functions.items[i];
        struct symbol_frame frames[SYMBOL_MAX_FRAMES + 1];
        size_t count = symbol_table_frames(table, function->start + function->size / 2, frames);
        frames[count++] = symbol_table_il_line(table, function, 1);
        while (count--) {
            symbol_frame_name(&arena, table, &frames[count]);
        }
        if (i < 3) {
            symbol_table_spans(&arena, table, function);
            source_link_url(&arena, table, file_name_of(table, &frames[0]));
        }
    }
    arena_deinit(&arena);
}

unsigned count_refused_damage(const char *path, bool is_processed) {
    const char *asked = getenv("ETWLENS_DAMAGE_ROUNDS");
    unsigned rounds = asked ? strtoul(asked, NULL, 10) : 80;
    struct bytes sound = read_file(path);
    uint8_t *bytes = arena_alloc(test_arena(), sound.size, 1);
    uint64_t seed = 5;
    unsigned refused = 0;
    for (unsigned round = 0; round < rounds; round++) {
        memcpy(bytes, sound.data, sound.size);
        for (uint64_t left = 1 + random_below(&seed, sound.size >> round % 8 >> 8 | 1); left; left--) {
            bytes[random_below(&seed, round % 7 ? sound.size : 128)] = round % 2 ? 0xFF : random_below(&seed, 256);
        }
        struct error err = {0};
        const char *copy = save_bytes("damaged", bytes, round % 10 ? sound.size : random_below(&seed, sound.size));
        struct symbol_table *table = is_processed ? processed_open(scratch_file(""), "damaged") : try_table(copy, &err);
        if (table) {
            use_all_of(table);
        } else if (!is_processed && (err.code != ERROR_CODE_BAD_SYMBOLS || !*err.next_step)) {
            cr_assert_fail("%s, round %u: %s", path, round, err.cause);
        }
        refused += !table;
        symbol_table_release(table);
    }
    cr_expect_lt(refused, rounds);
    return refused;
}
