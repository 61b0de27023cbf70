#include <criterion/criterion.h>
#include <time.h>

#include "base/guid.h"
#include "base/json_writer.h"
#include "base/timestamp.h"
#include "base/utf8.h"
#include "support/shared_files.h"

Test(cursor, a_short_read_fails_every_later_one) {
    struct cursor in = cursor_over("\x01\x02\x03\x04\x05", 5);
    cr_assert_eq(cursor_u16(&in), 0x0201);
    cr_assert_eq(cursor_u32(&in), 0);
    cr_assert_eq(cursor_u8(&in), 0);
    cr_assert(in.failed && in.at == 2);
}

Test(cursor, the_last_string_may_lack_its_terminator_but_not_its_bytes) {
    struct cursor in = cursor_over("a\0\0\0b\0", 6);
    cr_assert_eq(cursor_wide_string(&in).size, 2);
    cr_assert_eq(cursor_wide_string(&in).size, 2);
    cr_assert_not(in.failed);
    (void)cursor_wide_string(&in);
    cr_assert(in.failed);
}

Test(text, repairs_lone_surrogates_and_reads_other_code_pages_as_latin_1) {
    struct text text = {.arena = test_arena()};
    text_add_utf16(&text, (struct bytes){(const uint8_t *)"\x3D\xD8\x00\xDE\x3D\xD8x\0", 8});
    text_add_ansi(&text, (struct bytes){(const uint8_t *)"caf\xE9", 4});
    cr_assert_str_eq(text_chars(&text), "\U0001F600\uFFFDxcaf\u00E9");
}

Test(utf8, names_match_in_any_letter_case) {
    cr_assert(fold_equal("ÉCOLE-Жук.EXE", "école-жук.exe"));
    cr_assert(fold_contains("C:\\Übung\\App", "übUNG"));
    cr_assert(fold_ends_with("A.ETL", ".etl"));
    cr_assert_not(fold_starts_with("ab", "abc"));
    cr_assert_eq(fold_edit_distance("Kitten", "sitting"), 3);
}

Test(json_writer, integers_are_exact_and_text_is_valid) {
    struct json_writer out = {.text.arena = test_arena()};
    json_begin_object(&out, NULL);
    json_uint(&out, "big", UINT64_MAX);
    json_string(&out, "text", "\"\\\n\x01\xC0\xAFé[");
    json_begin_array(&out, "reals");
    json_real(&out, NULL, 100);
    json_real(&out, NULL, 100.0 / 3);
    json_real(&out, NULL, 0.00012345678);
    json_end_array(&out);
    json_end_object(&out);
    cr_assert_str_eq(out.text.chars, "{\"big\":18446744073709551615,\"text\":\"\\\"\\\\\\n\\u0001\\ufffd\\ufffdé[\","
                                     "\"reals\":[100,33.3333,0.0001235]}");
}

Test(guid, prints_and_parses_in_windows_byte_order) {
    struct guid known = GUID_OF(0x68fdd900, 0x4a3e, 0x11d1, 0x84f4, 0x0000f80464e3);
    struct guid parsed;
    cr_assert_arr_eq(known.bytes, "\x00\xd9\xfd\x68\x3e\x4a\xd1\x11\x84\xf4\x00\x00\xf8\x04\x64\xe3", 16);
    cr_assert_str_eq(guid_text(&known).chars, "68fdd900-4a3e-11d1-84f4-0000f80464e3");
    cr_assert(guid_parse("{68FDD900-4A3E-11D1-84F4-0000F80464E3}", &parsed) && guid_equal(&parsed, &known));
    cr_assert_not(guid_parse("68fdd900-4a3e", &parsed));
}

Test(timestamp, agrees_with_the_c_library_and_parses_what_it_prints) {
    uint64_t seed = 3;
    for (int i = 0; i < 500; i++) {
        time_t seconds = (time_t)random_below(&seed, 20000000000) - 10000000000;
        char expected[40];
        (void)strftime(expected, sizeof expected, "%Y-%m-%dT%H:%M:%S.000007Z", gmtime(&seconds));
        struct timestamp_text text = timestamp_text(seconds * 1000000 + 7);
        cr_assert_str_eq(text.chars, expected);
        int64_t parsed;
        bool has_zone;
        cr_assert(timestamp_parse(expected, &parsed, &has_zone) && has_zone && parsed == seconds * 1000000 + 7);
    }
}

Test(timestamp, applies_zones_and_refuses_impossible_dates) {
    int64_t us;
    bool has_zone;
    cr_assert(timestamp_parse("1970-01-01 02:00+01:30", &us, &has_zone) && us == 1800000000);
    cr_assert(timestamp_parse("1970-01-02", &us, &has_zone) && us == 86400000000 && !has_zone);
    cr_assert_not(timestamp_parse("2023-02-29", &us, &has_zone));
    cr_assert_not(timestamp_parse("2023-02-01T10:00 tomorrow", &us, &has_zone));
}
