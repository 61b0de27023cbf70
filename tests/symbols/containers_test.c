// One PDB's streams, rewritten as the specifications allow, must give the same table. Damage must give an error at
// worst.
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"
#include "support/pdb_rewriting.h"
#include "symbols/formats/demangle.h"
#include "symbols/processed.h"
#include "symbols/symbol_support.h"

#define SAMPLE "CrashWithException.pdb"

static struct streams streams_of(const char *path) {
    struct error err = {0};
    struct streams streams = {0};
    cr_assert(read_pdb_streams(test_arena(), path, &streams, &err), "%s", err.cause);
    return streams;
}

static void expect_same_table(const struct symbol_table *a, const struct symbol_table *b) {
    cr_assert(a->functions.count > 50);
#define EXPECT_SAME_PART(type, name)                                                                           \
    cr_expect(a->name.count == b->name.count &&                                                                \
                  (!a->name.count || memcmp(a->name.items, b->name.items, a->name.count * sizeof(type)) == 0), \
              #name);
    SYMBOL_TABLE_PARTS(EXPECT_SAME_PART)
}

static const char *write_msfz(struct streams streams) {
    struct bytes file = msfz_of(test_arena(), streams, 20000);
    return save_bytes("compressed.pdb", file.data, file.size);
}

Test(containers, msfz) {
    expect_same_table(read_table(public_pdb(SAMPLE)), read_table(write_msfz(streams_of(public_pdb(SAMPLE)))));
}

Test(changed_streams, original_section_headers_win_over_the_final_ones) {
    enum { STREAM_DBI = 3, FINAL_HEADERS = 5, ORIGINAL_HEADERS = 10, HEADER_SIZE = 40 };
    struct streams streams = streams_of(public_pdb("omapped_test_dll.pdb"));
    struct cursor dbi = streams.items[STREAM_DBI];
    uint8_t *numbers = (uint8_t *)dbi.bytes + dbi.size - load_le32(dbi.bytes + 48);
    struct cursor original = streams.items[load_le16(numbers + 2 * FINAL_HEADERS)];
    uint8_t *final = arena_copy(test_arena(), original.bytes, original.size);
    for (size_t at = 0; at < original.size; at += HEADER_SIZE) {
        final[at + 14]++; // 64 KB later
    }
    memcpy(numbers + 2 * ORIGINAL_HEADERS, numbers + 2 * FINAL_HEADERS, 2);
    memcpy(numbers + 2 * FINAL_HEADERS, &streams.count, 2);
    ARRAY_PUSH(test_arena(), &streams, cursor_over(final, original.size));
    expect_same_table(read_table(public_pdb("omapped_test_dll.pdb")), read_table(write_msfz(streams)));
}

// The procedure X::~X, at 0x1110, is rewritten as a cold part of X::foo, at 0x1100.
Test(changed_streams, separated_code_has_its_parents_name) {
    enum { NAME_AT = 37, S_GPROC32 = 0x1110, S_SEPCODE = 0x1132 };
    const uint32_t fields[] = {0, 0, 0xC, 0, 0x110, 0x100, 0x00010001};
    struct streams streams = streams_of(public_pdb(SAMPLE));
    for (size_t i = 0; i < streams.count; i++) {
        uint8_t *bytes = (uint8_t *)streams.items[i].bytes;
        for (size_t at = 0; at + NAME_AT + sizeof "X::~X" < streams.items[i].size; at++) {
            if (load_le16(bytes + at) == S_GPROC32 && strcmp((char *)bytes + at + NAME_AT, "X::~X") == 0) {
                memcpy(bytes + at, &(uint16_t){S_SEPCODE}, 2);
                memcpy(bytes + at + 2, fields, sizeof fields);
            }
        }
    }
    const struct symbol_table *table = read_table(write_msfz(streams));
    cr_expect_str_eq(outer_name(table, 0x111B), "X::foo");
    cr_expect_str_eq(outer_name(table, 0x111C), "");
    struct code_spans spans = symbol_table_spans(test_arena(), table, symbol_table_function_at(table, 0x1100));
    cr_expect(spans.count == 2 && spans.items[1].start == 0x1110);
}

struct paged_file {
    FILE *file;
    uint32_t page_size, next_page;
};

// Pages are handed out downward, so none follows the one before it.
static void add_pages(struct paged_file *out, const void *bytes, size_t size, struct text *numbers) {
    for (size_t at = 0; at < size; at += out->page_size) {
        add_number(numbers, --out->next_page, 4);
        cr_assert(fseeko(out->file, (off_t)out->next_page * out->page_size, SEEK_SET) == 0 &&
                  fwrite((const char *)bytes + at, MIN(size - at, out->page_size), 1, out->file) == 1);
    }
}

Test(containers, pages_past_4_gib_of_a_sparse_file) {
    enum { PAGE_SIZE = 32768, PAGES = 140000 };
    struct streams streams = streams_of(public_pdb(SAMPLE));
    struct paged_file out = {fopen(scratch_file("large.pdb"), "wb"), PAGE_SIZE, PAGES - 1};
    struct text header = {test_arena()}, directory = {test_arena()}, map = {test_arena()};
    cr_assert(out.file);
    add_number(&directory, streams.count, 4);
    for (size_t i = 0; i < streams.count; i++) {
        add_number(&directory, streams.items[i].size, 4);
    }
    for (size_t i = 0; i < streams.count; i++) {
        add_pages(&out, streams.items[i].bytes, streams.items[i].size, &directory);
    }
    add_pages(&out, directory.chars, directory.size, &map);
    text_add_bytes(&header, "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0", 32);
    const uint32_t fields[] = {PAGE_SIZE, 1, PAGES, directory.size, 0};
    text_add_bytes(&header, fields, sizeof fields);
    add_pages(&out, map.chars, map.size, &header);
    cr_assert((uint64_t)out.next_page * PAGE_SIZE > UINT32_MAX &&
              fseeko(out.file, (off_t)PAGES * PAGE_SIZE - 1, SEEK_SET) == 0 && fputc(0, out.file) == 0 &&
              fseeko(out.file, 0, SEEK_SET) == 0 && fwrite(header.chars, header.size, 1, out.file) == 1 &&
              fclose(out.file) == 0);
    expect_same_table(read_table(public_pdb(SAMPLE)), read_table(scratch_file("large.pdb")));
}

Test(containers, the_processed_form_is_the_table_and_a_cut_one_is_refused) {
    struct error err = {0};
    const struct symbol_table *table = read_table(public_pdb("crash_with_srcsrv.pdb"));
    cr_assert(processed_write(scratch_file(""), "whole.symtab", table, &err), "%s", err.cause);
    struct symbol_table *mapped = processed_open(scratch_file(""), "whole.symtab");
    cr_assert(mapped && mapped->facts.source_server == table->facts.source_server);
    expect_same_table(table, mapped);
    save_bytes("cut.symtab", mapped->mapping.data, mapped->mapping.size - 1);
    cr_expect_null(processed_open(scratch_file(""), "cut.symtab"));
    symbol_table_release(mapped);
}

Test(damage, gives_an_error_or_a_table_that_is_safe_to_use) {
    const char *paths[] = {public_pdb(SAMPLE),
                           public_pdb("bigage.pdb"),
                           public_pdb("CsDesktopWithSourceLink.pdb"),
                           public_pdb("source-links-only.pdb"),
                           write_msfz(streams_of(public_pdb("bigage.pdb"))),
                           scratch_file("table")};
    struct error err = {0};
    cr_assert(processed_write(scratch_file(""), "table", read_table(public_pdb(SAMPLE)), &err));

    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        cr_expect(count_refused_damage(paths[i], i + 1 == COUNT_OF(paths)), "%s", paths[i]);
    }
}

Test(damage, any_decorated_name_gives_some_name) {
    const char *sound = "??$f@$$BY00Q6AXPB_W@Z@?$g@P6AXV?$h@H$0BA@$1?x@@3HA@n@@@Z@?1??k@@YAXXZ@QAAXAAY00Q6AX0@Z@Z";
    uint64_t seed = 9;
    size_t empty = 0;
    for (int round = 0; round < 5000; round++) {
        struct arena arena = {0};
        char *name = arena_copy(&arena, sound, 2 + random_below(&seed, strlen(sound) - 1));
        for (int left = round % 4; left; left--) {
            name[1 + random_below(&seed, strlen(name) - 1)] = sound[random_below(&seed, strlen(sound))];
        }
        empty += !*demangle(&arena, name, true);
        arena_deinit(&arena);
    }
    cr_expect_eq(empty, 0);
}

Test(damage, each_failed_allocation_is_an_error) {
    const char *path = public_pdb(SAMPLE);
    struct symbol_table *table = NULL;
    uint64_t countdown = 0;
    for (uint64_t left = 0; !left;) {
        struct error err = {0};
        memory_fail_at(++countdown);
        table = try_table(path, &err);
        left = memory_fail_at(0);
        cr_assert(table || err.code == ERROR_CODE_OUT_OF_MEMORY, "%s", err.cause);
        if (table) {
            expect_same_table(read_table(path), table);
        }
        symbol_table_release(table);
    }
    cr_expect(table && countdown > 10);
}
