#include "fuzz/symbol_reading.h"

#include "base/utf8.h"
#include "base/whole_file.h"
#include "symbols/formats/portable_pdb.h"
#include "symbols/source/locators.h"

const char *built_program(struct arena *arena, unsigned machine, const char *extension) {
    static const char *const names[MACHINE_COUNT] = {"x86_64", "i686", "aarch64"};
    return arena_format(arena, BUILD_FOLDER "/programs/%s.%s", names[machine], extension);
}

void add_file_seed(struct arena *arena, const char *path) {
    struct bytes content;
    REQUIRE(whole_file_read(arena, path, INT32_MAX, &content, &(struct error){0}));
    add_seed(content);
}

static void walk(struct arena *arena, const struct symbol_table *table) {
    enum { MOST_ROWS = 64, MOST_SOURCE = 1 << 20 };
    struct symbol_frame frames[SYMBOL_MAX_FRAMES];
    for (size_t row = 0; row < MIN(table->functions.count, MOST_ROWS); row++) {
        const struct symbol_function *function = &table->functions.items[row];
        for (uint32_t step = 0; step <= 4; step++) {
            size_t count = symbol_table_frames(table, function->start + function->size / 4 * step, frames);
            for (size_t i = 0; i < count; i++) {
                const char *name = symbol_frame_name(arena, table, &frames[i]);
                REQUIRE(utf8_is_valid(name, strlen(name)));
                (void)symbol_table_file(table, frames[i].file);
            }
        }
        (void)symbol_table_spans(arena, table, function);
        const struct symbol_function *method = symbol_table_method(table, function->token);
        if (method) {
            (void)symbol_table_il_line(table, method, 1);
        }
    }
    for (size_t row = 0; row < MIN(table->files.count, MOST_ROWS); row++) {
        const char *name = symbol_table_text(table, table->files.items[row].name);
        (void)source_link_url(arena, table, name);
        (void)source_server_find(arena, symbol_table_text(table, table->facts.source_server), name);
        struct bytes text;
        if (portable_pdb_embedded_source(arena, table, &table->files.items[row], MOST_SOURCE, &text)) {
            REQUIRE(text.size <= MOST_SOURCE);
        }
    }
}

void read_symbol_file(struct arena *arena, struct bytes content) {
    struct error err = {0};
    struct symbol_file_id id = {.name = "input"};
    struct file *file = file_open(work_file(arena, "input", content), FILE_MODE_READ, &err);
    REQUIRE(file);
    struct symbol_table *table = symbol_file_identify(file, &id, &err) ? symbol_file_read(file, &id, NULL, &err) : NULL;
    if (table) {
        walk(arena, table);
    } else {
        require_clear_error(&err);
    }
    symbol_table_release(table);
    file_close(file);
}
