// Symbol paths, and the names that traces give to symbol files.
#include "fuzz/fuzzing.h"
#include "symbols/symbol_file.h"
#include "symbols/symbol_path.h"

void write_seeds(UNUSED struct arena *arena) {
    add_text_seed("CACHE*C:\\cache; \"\\\\box\\share\" "
                  ";SRV**https://user:secret@symbols.test:8443/a?b;symsrv*symsrv.dll*/tmp*http://[::1]/");
    add_text_seed("app.pdb/0123456789ABCDEF0123456789ABCDEF1/app.pdb");
    add_text_seed("app.dll/5F0000001000/app.dll");
}

void fuzz(struct arena *arena, struct bytes input) {
    const char *text = arena_copy(arena, input.data, input.size);
    struct symbol_entries entries = {0};
    struct error err = {0};
    if (symbol_path_parse(arena, text, "/cache", &entries, &err)) {
        (void)symbol_path_shown(arena, &entries);
        (void)symbol_path_text(arena, &entries);
    } else {
        require_clear_error(&err);
    }
    struct symbol_file_id id = {0};
    if (symbol_file_parse_store_path(text, &id) || symbol_file_set_name(&id, text)) {
        REQUIRE(!strpbrk(id.name, "/\\:") && strcmp(id.name, "..") != 0);
        REQUIRE(strcmp(symbol_file_tier(arena, &id), "..") != 0);
        (void)symbol_file_packed_name(arena, &id);
    }
}
