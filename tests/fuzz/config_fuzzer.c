// The configuration file.
#include "cli/config_file.h"
#include "fuzz/fuzzing.h"

void write_seeds(struct arena *arena) {
    for (size_t i = 0; i < setting_count(); i++) {
        struct setting setting = setting_at(i);
        add_text_seed(arena_format(arena, "# A comment\r\n%s = \"%s\"\n", setting.name,
                                   setting.fallback ? setting.fallback : "1 GB"));
    }
    add_seed((struct bytes){(const uint8_t *)"\xFF\xFEw\0o\0r\0k\0e\0r\0s\0=\0002\0", 20});
}

void fuzz(struct arena *arena, struct bytes input) {
    struct settings settings = {.arena = arena, .symbols = symbol_settings_default()};
    struct error err = {0};
    if (!config_file_parse(&settings, "etwlens.conf", input, &err)) {
        require_clear_error(&err);
    }
}
