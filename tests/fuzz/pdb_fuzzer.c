// Windows PDB files, in both containers.
#include "fuzz/symbol_reading.h"
#include "support/pdb_rewriting.h"

enum { DBI_STREAM = 3, OMAP_TO_SOURCE = 3, SECTION_HEADERS = 5, ORIGINAL_SECTION_HEADERS = 10, DEBUG_STREAMS = 11 };

// As a tool that moves code after linking would leave it. The list of debug streams ends the DBI stream.
static void add_omap(struct arena *arena, struct streams *streams) {
    static const uint32_t moves[] = {0x1000, 0x1020, 0x1010, 0, 0x1020, 0x1000, 0x1040, 0x1040};
    struct cursor *dbi = &streams->items[DBI_STREAM];
    uint8_t *bytes = arena_copy(arena, dbi->bytes, dbi->size);
    uint16_t numbers[DEBUG_STREAMS];
    memcpy(numbers, bytes + dbi->size - sizeof numbers, sizeof numbers);
    numbers[OMAP_TO_SOURCE] = streams->count;
    numbers[ORIGINAL_SECTION_HEADERS] = numbers[SECTION_HEADERS];
    memcpy(bytes + dbi->size - sizeof numbers, numbers, sizeof numbers);
    dbi->bytes = bytes;
    ARRAY_PUSH(arena, streams, cursor_over(moves, sizeof moves));
}

void write_seeds(struct arena *arena) {
    add_file_seed(arena, built_program(arena, 0, "pdb"));
    for (unsigned machine = 0; machine < MACHINE_COUNT; machine++) {
        struct streams streams = {0};
        REQUIRE(read_pdb_streams(arena, built_program(arena, machine, "pdb"), &streams, &(struct error){0}));
        add_seed(msfz_of(arena, streams, 0)); // with no padding, most changes fall on bytes that are read
        add_omap(arena, &streams);
        add_seed(msfz_of(arena, streams, machine ? 0 : 1000));
    }
}

void fuzz(struct arena *arena, struct bytes input) {
    read_symbol_file(arena, input);
}
