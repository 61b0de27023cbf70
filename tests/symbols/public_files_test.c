// The public PDBs against their publishers' answers, and against llvm-pdbutil.
#include <stdio.h>
#include <stdlib.h>

#include "base/hex.h"
#include "base/map.h"
#include "base/text.h"
#include "base/utf8.h"
#include "symbols/address_rows.h"
#include "symbols/formats/demangle.h"
#include "symbols/pdb/container.h"
#include "symbols/source/locators.h"
#include "symbols/source/source_text.h"
#include "symbols/symbol_support.h"

// Criterion reports each assertion to its runner, which is too slow for one per line of a PDB.
struct tally {
    size_t checked, wrong;
};

#define CHECK(tally, holds, ...)                 \
    do {                                         \
        (tally)->checked++;                      \
        if (!(holds) && (tally)->wrong++ < 10) { \
            cr_expect_fail(__VA_ARGS__);         \
        }                                        \
    } while (0)

static uint32_t take_number(char **at, int base) {
    return *at ? (uint32_t)strtoul(*at, at, base) : 0;
}

Test(public_files, identities) {
    static const char *const keys[][2] = {
        {"basic32.pdb", "34060D222DBB44E5AA72243CE8326C2F2"},
        {"bigage.pdb", "C9A61DDDD7E44353A668E39AC614A7EAA"},
        {"vc140.pdb", "A54661FE22A74C50A4763D4F2F6EBCD12"},
        {"crash_with_srcsrv.pdb", "3249D99D0C4049318610F4E4FB0B69361"}, // its information stream says age 4
        {"CsDesktopWithSourceLink.pdb", "C51582A6E78C480B8F5A0EAE26C26C391"},
        {"portable.pdb", "1D6929B4468B4DB893899A12BD257E1BFFFFFFFF"},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct error err = {0};
        struct symbol_file_id id = {0}, parsed;
        struct file *file = file_open(public_pdb(keys[i][0]), FILE_MODE_READ, &err);
        cr_assert(file && symbol_file_identify(file, &id, &err) && symbol_file_set_name(&id, keys[i][0]), "%s",
                  err.cause);
        cr_expect_str_eq(symbol_file_key(&id).chars, keys[i][1]);
        cr_expect(symbol_file_parse_store_path(symbol_file_store_path(test_arena(), &id), &parsed) &&
                  symbol_file_verify(file, &parsed, &err));
        parsed.age = 4;
        cr_expect(id.kind == SYMBOL_FILE_PORTABLE_PDB ||
                  (!symbol_file_verify(file, &parsed, &err) && strstr(err.cause, "near miss")));
        file_close(file);
    }
    cr_expect_eq(read_table(public_pdb("vc140.pdb"))->functions.count, 0);
}

// The publishers print types, parameters and other spacing, so only the letters and digits of our name must be in
// theirs.
static char *letters_of(const char *name) {
    char *letters = arena_copy(test_arena(), name, strlen(name)), *end = letters;
    for (const char *at = name; *at; at++) {
        static const char *const noise[] = {
            "class ", "struct ",          "union ",  "enum ",    "__ptr64", "__cdecl",     "__stdcall",
            "const",  "unsigned __int64", "__int64", "uint64_t", "int64_t", "destructor'", "dtor'"};
        for (size_t i = 0; i < COUNT_OF(noise); i++) {
            at += *at == *noise[i] && fold_starts_with(at, noise[i]) ? strlen(noise[i]) : 0;
        }
        if (!*at) {
            break;
        }
        *end = *at;
        end += (*at >= '0' && *at <= '9') || ((*at | 32) >= 'a' && (*at | 32) <= 'z');
    }
    *end = '\0';
    return letters;
}

static void compare_with_sym(const char *stem, size_t function_count, size_t public_count, bool has_lines) {
    const struct symbol_table *table = read_table(public_pdb(arena_format(test_arena(), "%s.pdb", stem)));
    char *text = (char *)read_file(public_pdb(arena_format(test_arena(), "%s.sym", stem))).data;
    struct map files = {0};
    const char *start = text;
    struct tally functions = {0}, publics = {0}, names = {0}, lines = {0};
    bool is_shared = false;
    for (char *line; (line = next_line(&text));) {
        bool is_function = fold_starts_with(line, "FUNC "), is_public = fold_starts_with(line, "PUBLIC ");
        char *at = is_function || is_public || fold_starts_with(line, "FILE ") ? strchr(line, ' ') + 1 : line;
        if (is_function || is_public) {
            is_shared = *at == 'm';
            at += is_shared;
            uint32_t address = take_number(&at, 16), size = is_function ? take_number(&at, 16) : 0;
            take_number(&at, 16);
            const struct symbol_function *found = symbol_table_function_at(table, address);
            bool is_end_mark = strstr(at, "<unknown in ") != NULL;
            CHECK(is_function ? &functions : &publics,
                  is_end_mark ? !found : found && (is_public || (found->start == address && found->size == size)), "%s",
                  line);
            // The publisher's demangler gives up on some names, and has words of its own for others.
            bool is_comparable = found && !is_shared && found->start == address && at[1] != '?' &&
                                 !strstr(at, "operatorcast") && !strstr(at, "::ctor<");
            const char *name = outer_name(table, address);
            CHECK(&names, !is_comparable || strstr(letters_of(at), letters_of(name)), "%s is not %s", name, line);
        } else if (at != line) {
            uint32_t number = take_number(&at, 10);
            map_put(test_arena(), &files, number, 0, (uint32_t)(at + 1 - start));
        } else if (hex_digit_value(*line) >= 0 && !is_shared) {
            uint32_t address = take_number(&at, 16), size = take_number(&at, 16), number = take_number(&at, 10);
            const char *file = start + map_get(&files, take_number(&at, 10), 0, 0);
            for (uint32_t step = 0; step < size && number < 0xF00F00; step += MAX(size - 1, 1)) {
                struct symbol_frame frame = outer_frame(table, address + step);
                CHECK(&lines, frame.line == number && fold_equal(file_name_of(table, &frame), file), "%s: line %u",
                      line, frame.line);
            }
        }
    }
    cr_expect(functions.checked == function_count && publics.checked == public_count &&
                  (lines.checked > 500) == has_lines,
              "%zu functions, %zu publics, %zu lines", functions.checked, publics.checked, lines.checked);
    cr_expect(!(functions.wrong + publics.wrong + names.wrong + lines.wrong),
              "wrong: %zu functions, %zu publics, %zu names, %zu lines", functions.wrong, publics.wrong, names.wrong,
              lines.wrong);
}

Test(sym_answers, basic32) {
    compare_with_sym("basic32", 3072, 96, true);
}

Test(sym_answers, basic32_min) {
    compare_with_sym("basic32-min", 723, 2452, false);
}

Test(sym_answers, dump_syms_regtest64) {
    compare_with_sym("dump_syms_regtest64", 246, 3, true);
}

Test(sym_answers, crash_with_exception) {
    compare_with_sym("CrashWithException", 66, 33, true);
}

Test(sym_answers, crash_with_srcsrv) {
    compare_with_sym("crash_with_srcsrv", 92, 35, true);
}

Test(public_files, decorated_names_agree_with_llvm_undname) {
    const char *list = scratch_file("names");
    char *names = output_of(
        "llvm-pdbutil-19 dump --publics '%s' | grep -B1 'flags = function' | grep -o '`?.*`' | tr -d '`' | tee '%s'",
        public_pdb("basic32-min.pdb"), list);
    char *answers = output_of("llvm-undname-19 < '%s' 2>&1 || true", list);
    struct tally tally = {0};
    for (char *name; (name = next_line(&names)) && *name;) {
        next_line(&answers); // the name again
        const char *theirs = next_line(&answers), *ours = demangle(test_arena(), name, true);
        next_line(&answers);
        CHECK(&tally, strstr(letters_of(theirs), letters_of(ours)) || strstr(theirs, "Invalid mangled name"),
              "%s\n%s\n%s", name, ours, theirs);
    }
    cr_expect(tally.checked > 1000 && !tally.wrong, "%zu of %zu", tally.wrong, tally.checked);
    cr_expect_str_eq(demangle(test_arena(), "?push_back@?$vector@H@std@@QAEXABH@Z", true),
                     "std::vector<int>::push_back");
    cr_expect_str_eq(demangle(test_arena(), "_DllMain@12", true), "DllMain");
    cr_expect_str_eq(demangle(test_arena(), "_plain", false), "_plain");
}

struct dump {
    const struct symbol_table *table;
    ARRAY(uint32_t) sections;
    struct map names_at;
    struct tally procedures, inlined, lines;
};

static uint32_t take_address(const struct dump *dump, char **at, int base) {
    uint32_t section = take_number(at, 10);
    ++*at;
    uint32_t offset = take_number(at, base);
    return section && section <= dump->sections.count ? dump->sections.items[section - 1] + offset : 0;
}

static char *after(char *line, const char *label) {
    char *found = strstr(line, label);
    return found ? found + strlen(label) : NULL;
}

// Of functions that the linker folded into one, any name will do.
static void compare_procedures(struct dump *dump, char *text) {
    ARRAY(uint32_t) addresses = {0};
    for (char *line; (line = next_line(&text));) {
        char *name = strchr(line, '`'), *details = name && after(line, "PROC32") ? next_line(&text) : NULL;
        char *at = details ? after(details, "addr = ") : NULL;
        uint32_t address = at ? take_address(dump, &at, 10) : 0;
        uint32_t size = address ? take_number(&(char *){after(details, "code size = ")}, 10) : 0;
        if (size) {
            const struct symbol_function *function = symbol_table_function_at(dump->table, address);
            name[strlen(name) - 1] = '\0';
            uint32_t *state = map_insert(test_arena(), &dump->names_at, address, 0);
            *state += 2;
            *state |= function && function->size == size &&
                      strcmp(symbol_table_text(dump->table, function->name), name + 1) == 0;
            ARRAY_PUSH(test_arena(), &addresses, address);
        }
    }
    for (size_t i = 0; i < addresses.count; i++) {
        CHECK(&dump->procedures, map_get(&dump->names_at, addresses.items[i], 0, 0) & 1, "at 0x%x: %s",
              addresses.items[i], outer_name(dump->table, addresses.items[i]));
    }
}

static bool is_folded(const struct dump *dump, uint32_t address) {
    const struct symbol_function *function = symbol_table_function_at(dump->table, address);
    return !function || map_get(&dump->names_at, function->start, 0, 0) > 3;
}

// llvm-pdbutil gives an inlined function's own name, cut at 32 characters, and then where each of its ranges starts.
static void compare_inlined_calls(struct dump *dump, char *text) {
    uint32_t function = 0;
    const char *inlinee = NULL;
    for (char *line, *at; (line = next_line(&text));) {
        if (after(line, "code size = ") && (at = after(line, "addr = "))) {
            function = take_address(dump, &at, 10);
        } else if ((at = after(line, "inlinee = "))) {
            at = after(at, " (");
            inlinee = at ? arena_format(test_arena(), "%.*s", (int)MIN(strstr(at, "), parent") - at, 32), at) : NULL;
        } else if (inlinee && function && !is_folded(dump, function) && (at = after(line, " code 0x"))) {
            uint32_t address = function + take_number(&at, 16);
            struct symbol_frame frames[SYMBOL_MAX_FRAMES];
            bool is_there = false;
            for (size_t i = symbol_table_frames(dump->table, address, frames); i-- > 1;) {
                is_there |= strstr(symbol_table_text(dump->table, frames[i - 1].name), inlinee) != NULL;
            }
            CHECK(&dump->inlined, is_there, "%s is not at 0x%x", inlinee, address);
        }
    }
}

static void compare_lines(struct dump *dump, char *text) {
    uint32_t base = 0, end = 0;
    struct map matched = {0}; // an address may have several lines, of which all but one have no code
    ARRAY(uint32_t) addresses = {0};
    for (char *line; (line = next_line(&text));) {
        char *at = line + strspn(line, " ");
        if (after(line, "line/addr entries") || after(line, "line/column/addr entries")) {
            uint32_t start = take_address(dump, &at, 16);
            base = start - take_number(&(char *){after(line, ":")}, 16);
            end = start ? base + take_number(&(char *){at + 1}, 16) : 0;
        } else if (at != line && *at >= '0' && *at <= '9') {
            for (uint32_t number; (number = take_number(&at, 10)); at += strspn(at, " !")) {
                uint32_t address = base + take_number(&at, 16);
                if (address < end && !is_folded(dump, address)) {
                    *map_insert(test_arena(), &matched, address, 0) |= outer_frame(dump->table, address).line == number;
                    ARRAY_PUSH(test_arena(), &addresses, address);
                }
            }
        }
    }
    for (size_t i = 0; i < addresses.count; i++) {
        CHECK(&dump->lines, map_get(&matched, addresses.items[i], 0, 0), "the line at 0x%x", addresses.items[i]);
    }
}

static void compare_with_pdbutil(const char *name, size_t least_procedures, size_t least_inlined, size_t least_lines) {
    const char *path = public_pdb(name);
    struct dump dump = {read_table(path)};
    char *text = output_of("llvm-pdbutil-19 dump --section-headers '%s'", path);
    for (char *line; (line = next_line(&text));) {
        if (strstr(line, " virtual address")) {
            ARRAY_PUSH(test_arena(), &dump.sections, take_number(&line, 16));
        }
    }
    text = output_of("llvm-pdbutil-19 dump --symbols '%s' | grep -E 'PROC32|code size|inlinee =| code 0x'", path);
    compare_procedures(&dump, arena_copy(test_arena(), text, strlen(text)));
    compare_inlined_calls(&dump, text);
    compare_lines(&dump, output_of("llvm-pdbutil-19 dump -l '%s'", path));
    cr_expect(dump.procedures.checked >= least_procedures && dump.inlined.checked >= least_inlined &&
                  dump.lines.checked >= least_lines && !(dump.procedures.wrong + dump.inlined.wrong + dump.lines.wrong),
              "%s: wrong are %zu of %zu procedures, %zu of %zu inlined ranges and %zu of %zu lines", name,
              dump.procedures.wrong, dump.procedures.checked, dump.inlined.wrong, dump.inlined.checked,
              dump.lines.wrong, dump.lines.checked);
}

Test(pdbutil_answers, basic32) {
    compare_with_pdbutil("basic32.pdb", 3072, 3000, 10000);
}

Test(pdbutil_answers, smaller_files) {
    compare_with_pdbutil("basic32-min.pdb", 723, 0, 0);
    compare_with_pdbutil("dump_syms_regtest64.pdb", 246, 100, 1000);
    compare_with_pdbutil("CrashWithException.pdb", 77, 10, 100);
    compare_with_pdbutil("crash_with_srcsrv.pdb", 92, 100, 500);
    compare_with_pdbutil("CppCon.pdb", 20, 0, 100);
}

// The PDB's other table, from the linked addresses to the final ones, says where each function went.
Test(public_files, rearranged_code_is_named_through_omap) {
    enum { STREAM_DBI = 3, DEBUG_MOVES_FROM_SOURCE = 4 };
    const char *path = public_pdb("omapped_test_dll.pdb");
    const struct symbol_table *table = read_table(path);
    struct error err = {0};
    struct container container;
    struct cursor dbi, moves;
    struct file *file = file_open(path, FILE_MODE_READ, &err);
    cr_assert(file && container_open(&container, test_arena(), file, &err) &&
              container_read_all(&container, STREAM_DBI, &dbi, &err));
    const uint8_t *debug_streams = dbi.bytes + dbi.size - load_le32(dbi.bytes + 48);
    cr_assert(container_read_all(&container, load_le16(debug_streams + 2 * DEBUG_MOVES_FROM_SOURCE), &moves, &err));
    container_close(&container);
    file_close(file);
    cr_assert_eq(moves.size / sizeof(struct symbol_move), 1353);

    struct tally moved = {0}, added = {0};
    for (size_t i = 0; i < table->functions.count; i++) {
        const struct symbol_function *function = &table->functions.items[i];
        const struct symbol_move *move = last_at_or_before(moves.bytes, 1353, sizeof *move, function->start);
        uint32_t address = move && move->source ? move->source + (function->start - move->start) : function->start;
        if (address != function->start) {
            struct code_spans spans = symbol_table_spans(test_arena(), table, function);
            CHECK(&moved,
                  symbol_table_function_at(table, address) == function && spans.count &&
                      spans.items[0].start <= address,
                  "%s at 0x%x", symbol_table_text(table, function->name), address);
        }
    }
    struct symbol_table with_added_code = *table;
    struct symbol_move *changed = arena_copy(test_arena(), table->moves.items, table->moves.count * sizeof *changed);
    with_added_code.moves.items = changed;
    for (size_t i = 0; i < table->moves.count; i++) {
        changed[i].source = 0;
        CHECK(&added, !symbol_table_function_at(&with_added_code, changed[i].start), "at 0x%x", changed[i].start);
    }
    cr_expect(moved.checked > 200 && !moved.wrong && !added.wrong, "%zu of %zu", moved.wrong, moved.checked);
}

Test(public_files, source_link_of_a_native_pdb) {
    const struct symbol_table *table = read_table(public_pdb("CppCon.pdb"));
    // The publisher expects line 7, which starts at the same address and has no code. The .sym answers skip such lines.
    struct symbol_frame frame = outer_frame(table, 0x1000);
    const char *file = file_name_of(table, &frame);
    cr_assert(frame.line == 8 && fold_equal(file, "C:\\PerfViewTestData\\CppCon\\CppCon.cpp"), "%s:%u", file,
              frame.line);
    cr_expect_str_eq(source_checksum_text(test_arena(), symbol_table_file(table, frame.file)),
                     "md5:4385b143f32d90e0d9f5340774d6873d");
    cr_expect_str_eq(source_link_url(test_arena(), table, file),
                     "https://contoso.com/fake-source-link-url/CppCon/CppCon.cpp");
    cr_expect_null(source_link_url(test_arena(), table, "D:\\elsewhere\\a.cpp"));
}

Test(public_files, managed_lines) {
    static const uint32_t answers[][3] = {{7, 10, 81}, {5, 6, 37}, {3, 0, 30}, {2, 0, 25}, {1, 45, 20}};
    const struct symbol_table *table = read_table(public_pdb("portable.pdb"));
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        const struct symbol_function *method = symbol_table_method(table, 0x06000000 | answers[i][0]);
        cr_assert(method);
        struct symbol_frame frame = symbol_table_il_line(table, method, answers[i][1]);
        cr_expect(frame.line == answers[i][2] && fold_ends_with(file_name_of(table, &frame), "Program.cs"), "line %u",
                  frame.line);
    }
    const char *linked[] = {"source-links-only.pdb", "CsDesktopWithSourceLink.pdb"};
    for (size_t i = 0; i < COUNT_OF(linked); i++) {
        table = read_table(public_pdb(linked[i]));
        cr_assert(table->facts.origin == SYMBOLS_FROM_MANAGED_PDB && table->functions.count);
        const struct symbol_function *method = symbol_table_method(table, table->functions.items[0].token);
        struct symbol_frame frame = symbol_table_il_line(table, method, 0);
        const char *file = file_name_of(table, &frame), *url = source_link_url(test_arena(), table, file);
        cr_expect(frame.line && url && fold_starts_with(url, "https://") && fold_ends_with(url, path_file_name(file)),
                  "%s: %s", file, url);
    }
}

Test(public_files, a_source_servers_command_is_only_noted) {
    const struct symbol_table *table = read_table(public_pdb("crash_with_srcsrv.pdb"));
    const char *stream = symbol_table_text(table, table->facts.source_server);
    const char *first = strchr(strstr(stream, "SRCSRV: source files"), '\n') + 1;
    struct source_server_entry entry =
        source_server_find(test_arena(), stream, arena_format(test_arena(), "%.*s", (int)strcspn(first, "*"), first));
    cr_expect(entry.needs_command && !entry.location, "%s", stream);
}
