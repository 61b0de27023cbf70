#include "base/utf8.h"
#include "cli/application.h"
#include "cli/commands.h"
#include "cli/config_file.h"
#include "store/tokens.h"

// Opening the services checks the roots and the symbol options, and creates nothing.
static bool check(struct settings *settings, struct error *err) {
    struct tool_services services;
    bool ok = application_open(settings, APPLICATION_ONE_CALL, &services, err) &&
              http_options_check(&settings->http, tokens_are_required(services.store), err);
    application_close(&services);
    struct text report = {.arena = settings->arena};
    for (size_t i = 0; i < settings->given.count; i++) {
        text_format(&report, "%s\n", settings->given.items[i]);
    }
    text_add(&report, "# These settings are valid.\n");
    return ok && print_line(text_chars(&report), err);
}

int config_command(struct settings *settings, struct error *err) {
    const struct words *words = &settings->words;
    if (words->count == 1 && fold_equal(words->items[0], "example")) {
        struct text example = {.arena = settings->arena};
        config_file_write_example(&example);
        return exit_code_of(print_line(text_chars(&example), err));
    }
    if (words->count != (settings->config ? 1 : 2) || !fold_equal(words->items[0], "check")) {
        return command_misused("config", err);
    }
    return exit_code_of((settings->config || config_file_read(settings, words->items[1], err)) && check(settings, err));
}
