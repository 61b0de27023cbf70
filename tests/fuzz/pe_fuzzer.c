// Binaries: their headers, their exports, and the code that tells where each export ends.
#include "fuzz/symbol_reading.h"

void write_seeds(struct arena *arena) {
    for (unsigned machine = 0; machine < MACHINE_COUNT; machine++) {
        add_file_seed(arena, built_program(arena, machine, "dll"));
    }
}

void fuzz(struct arena *arena, struct bytes input) {
    read_symbol_file(arena, input);
}
