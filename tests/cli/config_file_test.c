#include <criterion/criterion.h>
#include <string.h>

#include "cli/config_file.h"
#include "support/shared_files.h"

static struct arena arena;
static struct error err;

static void clean_up(void) {
    arena_deinit(&arena);
}

TestSuite(config_file, .fini = clean_up);

static struct settings parsed(const char *text, size_t size) {
    struct settings settings;
    err = (struct error){0};
    cr_assert(settings_read(&arena, "serve", 0, NULL, &settings, &err));
    bool ok = config_file_parse(&settings, "/etc/e/a.conf", (struct bytes){(const uint8_t *)text, size}, &err);
    cr_assert_eq(ok, !err.code);
    return settings;
}

#define PARSED(text) parsed(text, strlen(text))

Test(config_file, a_value_is_read_as_it_was_meant) {
    static const char *const cases[][2] = {
        {"tls-password = a#b # why", "a#b"},
        {"TLS_Password: \"a #b\" # why", "a #b"},
        {"tlsPassword\u00A0=\u00A0\u201Cit's\u201D\r", "it's"},
        {"tls-password = 'C:\\new\\'", "C:\\new\\"},
        {"; why\n\ntls-password=a=b\x1A", "a=b"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_str_eq(PARSED(cases[i][0]).http.tls_password, cases[i][1]);
    }
    cr_assert_str_eq(PARSED("data-dir = d").store.data_dir, "/etc/e/d");
    cr_assert_str_eq(PARSED("data-dir = /d").store.data_dir, "/d");
    cr_assert(PARSED("behind-proxy").http.is_behind_proxy);
}

Test(config_file, sizes_are_exact_or_refused) {
    cr_assert_eq(PARSED("max-upload = 20GB").store.max_upload, UINT64_C(20) << 30);
    cr_assert_eq(PARSED("max-upload = 1.5 kib").store.max_upload, 1536);
    cr_assert_eq(PARSED("max-upload = 9007199254740993").store.max_upload, UINT64_C(9007199254740993));
    static const char *const refused[] = {"-1", "1,5G", "1e3", "1.5", "G", "9999999999T", "5 GBs", "0x10", "0.1B"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        const char *line = arena_format(&arena, "max-upload = %s", refused[i]);
        (void)PARSED(line);
        cr_assert_eq(err.code, ERROR_CODE_INVALID_ARGUMENT, "%s", line);
    }
}

Test(config_file, a_damaged_file_is_read_or_refused_with_a_next_step) {
    static const char sound[] =
        "listen = 'a:1' # x\r\ntrace-root = \u201Cb\u201D\nworkers: 3\nsymbol-path = c\nexample\n";
    uint64_t random = 1;
    for (int round = 0; round < 2000; round++) {
        char text[sizeof sound];
        memcpy(text, sound, sizeof sound);
        text[random_below(&random, sizeof text)] = (char)random_below(&random, 256);
        (void)parsed(text, random_below(&random, sizeof text));
        cr_assert(!err.code || (strstr(err.cause, "a.conf") && *err.next_step), "%s", err.cause);
    }
}
