#include "cli/application.h"
#include "cli/call_arguments.h"
#include "cli/commands.h"
#include "cli/terminal.h"

static bool call_here(struct settings *settings, const char *name, const cJSON *args, struct progress_bar *bar,
                      struct tool_answer *answer, struct error *err) {
    const struct tool *tool = tool_find(name, err);
    if (!tool) {
        return false;
    }
    struct caller caller = caller_local(true);
    struct progress progress = progress_bar_start(bar);
    struct tool_request request = {tool, args, &caller, &progress};
    struct tool_services services;
    enum application_kind kind = strcmp(tool->name, "load_trace") == 0 ? APPLICATION_SESSION : APPLICATION_ONE_CALL;
    bool ok = application_open(settings, kind, &services, err) &&
              tool_run(&services, &request, settings->arena, answer, err);
    application_close(&services);
    return ok;
}

int call_command(struct settings *settings, struct error *err) {
    if (!settings->words.count) {
        return command_misused("call", err);
    }
    const char *name = settings->words.items[0];
    cJSON *args = call_arguments_read(settings->arena, settings->words.items + 1, settings->words.count - 1, err);
    struct progress_bar bar = {0};
    struct tool_answer answer = {0};
    bool ok = args && call_here(settings, name, args, &bar, &answer, err);
    progress_bar_clear(&bar);
    cJSON_Delete(args);
    return ok && print_line(answer.json, err) ? answer.exit_code : EXIT_CODE_FAILED;
}
