// Programs that clang and lld build, against llvm-symbolizer at every byte of their code.
#include "base/json_reader.h"
#include "base/text.h"
#include "symbols/formats/pe.h"
#include "symbols/symbol_support.h"

static struct pe_section build(const char *target, const char *level, unsigned page_size) {
    const char *source = project_file("tests/symbols/fixtures/shapes.cpp");
    output_of(
        "cd '%s' && ${ETWLENS_CLANG:-clang} --target=%s-pc-windows-msvc -std=c++17 %s -g -gcodeview "
        "-fno-threadsafe-statics -c '%s' -o shapes.obj && "
        "lld-link /debug /nodefaultlib /entry:start /subsystem:console /pdbpagesize:%u /out:shapes.exe shapes.obj",
        scratch_file(""), target, level, source, page_size);
    struct error err = {0};
    struct pe pe;
    struct file *file = file_open(scratch_file("shapes.exe"), FILE_MODE_READ, &err);
    cr_assert(file && pe_open(&pe, file, &err), "%s", err.cause);
    file_close(file);
    return pe.sections[0];
}

static const char *our_frames(const struct symbol_table *table, uint32_t address, size_t *count) {
    struct symbol_frame frames[SYMBOL_MAX_FRAMES];
    struct text text = {.arena = test_arena()};
    *count = symbol_table_frames(table, address, frames);
    for (size_t i = 0; i < *count; i++) {
        text_format(&text, "%s at %s:%u; ", symbol_frame_name(test_arena(), table, &frames[i]),
                    frames[i].line ? file_name_of(table, &frames[i]) : "", frames[i].line);
    }
    return text_chars(&text);
}

static const char *their_frames(char **output) {
    struct text text = {.arena = test_arena()};
    cJSON *answer = cJSON_Parse(next_line(output));
    const cJSON *frame;
    cJSON_ArrayForEach(frame, json_member(answer, "Symbol")) {
        int line = json_member(frame, "Line")->valueint;
        if (*json_member_string(frame, "FunctionName")) {
            text_format(&text, "%s at %s:%d; ", json_member_string(frame, "FunctionName"),
                        line ? json_member_string(frame, "FileName") : "", line);
        }
    }
    cJSON_Delete(answer);
    return text_chars(&text);
}

// With no PDB, an export's end comes from the binary alone. The PDB says whether that was right.
static void compare_exports_with_pdb(void) {
    const struct symbol_table *exports = read_table(scratch_file("shapes.exe")),
                              *pdb = read_table(scratch_file("shapes.pdb"));
    cr_assert_eq(exports->functions.count, 3);
    for (size_t i = 0; i < exports->functions.count; i++) {
        const struct symbol_function *export = &exports->functions.items[i];
        const struct symbol_function *function = symbol_table_function_at(pdb, export->start);
        cr_assert(function);
        cr_expect_str_eq(outer_name(exports, export->start), outer_name(pdb, export->start));
        cr_expect(export->start == function->start && export->size == function->size, "%s has %u bytes, not %u",
                  outer_name(pdb, export->start), function->size, export->size);
    }
}

static void compare_with_symbolizer(const char *target, const char *level, unsigned page_size) {
    struct pe_section code = build(target, level, page_size);
    const struct symbol_table *table = read_table(scratch_file("shapes.pdb"));
    char *output =
        output_of("seq %u %u | llvm-symbolizer-19 --relative-address --output-style=JSON --functions=short --obj='%s'",
                  code.start, code.start + code.size - 1, scratch_file("shapes.exe"));
    size_t deepest = 0, named = 0, wrong = 0;
    for (uint32_t address = code.start; address < code.start + code.size; address++) {
        size_t count;
        const char *ours = our_frames(table, address, &count), *theirs = their_frames(&output);
        deepest = MAX(deepest, count);
        named += count > 0;
        if (strcmp(ours, theirs) != 0 && wrong++ < 5) {
            cr_expect_fail("%s at 0x%x:\n  ours   %s\n  theirs %s", target, address, ours, theirs);
        }
    }
    cr_expect(!wrong && deepest >= (strcmp(target, "aarch64") == 0 ? 2 : 3) && named > 300,
              "%zu wrong of %zu, %zu deep", wrong, named, deepest);
    cr_expect_null(symbol_table_function_at(table, code.start + code.size));
    compare_exports_with_pdb();
}

Test(built_programs, a_damaged_binary_gives_an_error_or_its_exports) {
    build("x86_64", "-O2", 4096);
    cr_expect(count_refused_damage(scratch_file("shapes.exe"), false));
}

Test(built_programs, x64_with_pages_of_8_kb) {
    compare_with_symbolizer("x86_64", "-O2", 8192);
}

Test(built_programs, x86_with_pages_of_16_kb) {
    compare_with_symbolizer("i686", "-O2", 16384);
}

Test(built_programs, arm64_with_pages_of_32_kb) {
    compare_with_symbolizer("aarch64", "-O2", 32768);
}

Test(built_programs, x64_unoptimized) {
    compare_with_symbolizer("x86_64", "-O0", 4096);
}
