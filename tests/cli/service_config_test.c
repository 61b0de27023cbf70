#include "cli/service/service_config.h"

#include <criterion/criterion.h>

#include "support/shared_files.h"

static const char *with_flags(const char *text, int count, char **flags, struct error *err) {
    struct settings given;
    cr_assert(settings_read(test_arena(), "service", count, flags, &given, err));
    return service_config_set(test_arena(), text, &given.flags, err);
}

Test(service_config, a_flag_replaces_its_own_lines_and_no_others) {
    char *flags[] = {"--workers=1", "--workers=3", "--trace-root=D:\\a #1", "--trace-root=\\\\box\\b\\",
                     "--public-url="};
    const char *text = with_flags("# workers = 9\n Workers: 2\ntrace_root = old\npublic-url = https://a\nlisten = 80",
                                  COUNT_OF(flags), flags, &(struct error){0});
    cr_expect_str_eq(text, "# workers = 9\nlisten = 80\r\nworkers = \"3\"\r\ntrace-root = \"D:\\a #1\"\r\n"
                           "trace-root = \"\\\\box\\b\\\"\r\n");
}

Test(service_config, a_value_is_read_back_unchanged_or_refused) {
    static const char marks[] = "\"\"' ##\\=\na";
    for (uint64_t i = 0, seed = 5; i < 500; i++) {
        char value[8] = "";
        for (size_t at = 0, size = 1 + random_below(&seed, 6); at < size; at++) {
            value[at] = marks[random_below(&seed, sizeof marks - 1)];
        }
        struct error err = {0};
        struct settings read;
        const char *text = with_flags("", 2, (char *[]){"--tls-password", value}, &err);
        if (text ? !service_config_parse(test_arena(), "a.conf", text, &read, &err) ||
                       strcmp(read.http.tls_password, value) != 0
                 : !strpbrk(value, "\n#")) {
            cr_assert_fail("[%s] %s", value, err.cause);
        }
    }
}
