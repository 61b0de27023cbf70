#include <criterion/criterion.h>
#include <string.h>

#include "http/form_reader.h"
#include "support/shared_files.h"

static struct arena arena;
static uint64_t random_state = 1;

static void clean_up(void) {
    arena_deinit(&arena);
}

TestSuite(form_reader, .fini = clean_up);

static bool note_part(void *seen, const char *name, const char *file_name) {
    text_format(seen, "[%s|%s]", name, file_name ? file_name : "field");
    return true;
}

static bool note_bytes(void *seen, struct bytes bytes) {
    text_add_bytes(seen, bytes.data, bytes.size);
    return true;
}

// The parts, or the error's cause. The body arrives in pieces of random sizes.
static const char *parts_of(const char *content_type, const char *body) {
    struct text seen = {.arena = &arena};
    struct error err = {0};
    struct form_reader reader;
    bool ok =
        form_reader_init(&reader, &arena, content_type, (struct form_visitor){note_part, note_bytes, &seen}, &err);
    size_t largest = 1 + random_below(&random_state, 40);
    for (size_t at = 0, end = strlen(body); ok && at < end;) {
        size_t size = 1 + random_below(&random_state, MIN(largest, end - at));
        ok = form_reader_feed(&reader, (struct bytes){(const uint8_t *)body + at, size}, &err);
        at += size;
    }
    return ok && form_reader_finish(&reader, &err) ? text_chars(&seen) : arena_string(&arena, err.cause);
}

Test(form_reader, names_are_read_as_each_client_writes_them) {
    static const char *const cases[][2] = {
        {"name=\"file\"; filename=\"C:\\a; name=b.etl\"", "[file|C:\\a; name=b.etl]x"},
        {"filename=a.etl; NAME=file", "[file|a.etl]x"},
        {"name=f; filename=\"e.etl\"; filename*=UTF-8''%C3%A9.etl", "[f|\u00E9.etl]x"},
        {"name=f; filename=\"=?utf-8?B?w6kuZXRs?=\"", "[f|\u00E9.etl]x"},
        {"name=\"f\"; filename=\"\xE9.etl\"", "[f|\u00E9.etl]x"},
        {"name=private", "[private|field]x"},
        {"nam=x", "The form has a part with no name."},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *body = arena_format(
            &arena,
            "preamble\r\n--b 1 \r\nContent-Type: a/b\r\ncontent-disposition: form-data; %s\r\n\r\nx\r\n--b 1--\r\nrest",
            cases[i][0]);
        cr_assert_str_eq(parts_of("multipart/form-data; charset=x; boundary=\"b 1\"", body), cases[i][1]);
    }
}

Test(form_reader, content_that_nearly_is_the_delimiter_comes_through_whole) {
    static const char *const scraps[] = {"\r", "\n", "-", "\r\n", "\r\n--", "\r\n--a", "x", "--ab"};
    for (int round = 0; round < 3000; round++) {
        struct text content = {.arena = &arena};
        for (uint64_t count = random_below(&random_state, 12); count; count--) {
            text_add(&content, scraps[random_below(&random_state, COUNT_OF(scraps))]);
        }
        const char *x = text_chars(&content);
        const char *part = arena_format(&arena, "--ab\r\nContent-Disposition: form-data; name=n\r\n\r\n%s\r\n", x);
        if (!strstr(x, "\r\n--ab")) {
            cr_assert_str_eq(parts_of("m; boundary=ab", arena_format(&arena, "%s%s--ab--", part, part)),
                             arena_format(&arena, "[n|field]%s[n|field]%s", x, x));
        }
    }
}

Test(form_reader, a_form_cut_anywhere_is_refused) {
    static const char body[] = "--b\r\nContent-Disposition: form-data; name=f; filename=a\r\n\r\nbytes\r\n--b--";
    for (int size = 0; body[size]; size++) {
        cr_assert(strstr(parts_of("m; boundary=b", arena_format(&arena, "%.*s", size, body)), "cut short"), "%d", size);
    }
    cr_assert(strstr(parts_of("m", body), "no valid boundary"));
    cr_assert(strstr(parts_of("m; boundary=b", arena_format(&arena, "--b\r\n%9000s", "")), "do not end"));
}
