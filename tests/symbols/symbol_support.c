#include "symbols/symbol_support.h"

#include <stdio.h>

#include "base/text.h"
#include "symbols/find/packed_file.h"

const char *public_pdb(const char *name) {
    if (strcmp(name, "basic32.pdb") != 0) {
        return shared_file(arena_format(test_arena(), "symbols/%s", name));
    }
    struct error err = {0};
    struct staged_file plain;
    struct file *packed = file_open(shared_file("symbols/basic32.pd_"), FILE_MODE_READ, &err);
    cr_assert(packed && staged_file_begin(test_arena(), scratch_file("plain"), &plain, &err) &&
                  packed_file_unpack(packed, &plain, NULL, &err) && staged_file_publish(&plain, name, &err),
              "%s", err.cause);
    file_close(packed);
    return scratch_file("plain/basic32.pdb");
}

struct symbol_table *try_table(const char *path, struct error *err) {
    struct symbol_file_id id = {0};
    struct file *file = file_open(path, FILE_MODE_READ, err);
    struct symbol_table *table =
        file && symbol_file_identify(file, &id, err) ? symbol_file_read(file, &id, NULL, err) : NULL;
    file_close(file);
    return table;
}

struct symbol_table *read_table(const char *path) {
    struct error err = {0};
    struct symbol_table *table = try_table(path, &err);
    cr_assert(table, "%s: %s", path, err.cause);
    struct symbol_table *kept = arena_copy(test_arena(), table, sizeof *table);
    cr_assert(kept);
    arena_absorb(test_arena(), &table->arena);
    symbol_table_release(table);
    return kept;
}

char *output_of(const char *format, ...) {
    struct text command = {.arena = test_arena()}, output = {.arena = test_arena()};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&command, format, arguments);
    va_end(arguments);
    FILE *pipe = popen(command.chars, "r");
    cr_assert(pipe);
    char block[65536];
    for (size_t got; (got = fread(block, 1, sizeof block, pipe));) {
        text_add_bytes(&output, block, got);
    }
    cr_assert_eq(pclose(pipe), 0, "This failed: %s", command.chars);
    text_add(&output, "\n");
    return output.chars;
}

char *next_line(char **text) {
    char *line = *text, *end = line;
    while (*end && *end != '\n') {
        end++;
    }
    if (!*line) {
        return NULL;
    }
    *text = end + (*end != '\0');
    end[end > line && end[-1] == '\r' ? -1 : 0] = '\0';
    return line;
}

struct symbol_frame outer_frame(const struct symbol_table *table, uint32_t address) {
    struct symbol_frame frames[SYMBOL_MAX_FRAMES];
    size_t count = symbol_table_frames(table, address, frames);
    return count ? frames[count - 1] : (struct symbol_frame){0};
}

const char *outer_name(const struct symbol_table *table, uint32_t address) {
    struct symbol_frame frame = outer_frame(table, address);
    return symbol_frame_name(test_arena(), table, &frame);
}

const char *file_name_of(const struct symbol_table *table, const struct symbol_frame *frame) {
    const struct symbol_source_file *file = symbol_table_file(table, frame->file);
    return file ? symbol_table_text(table, file->name) : "";
}
