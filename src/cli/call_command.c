#include "base/json_reader.h"
#include "cli/application.h"
#include "cli/call_arguments.h"
#include "cli/commands.h"
#include "cli/remote/remote_call.h"
#include "cli/terminal.h"
#include "http/request.h"

static bool call_here(struct settings *settings, const char *name, const cJSON *args, const struct progress *progress,
                      struct tool_answer *answer, struct error *err) {
    const struct tool *tool = tool_find(name, err);
    if (!tool) {
        return false;
    }
    struct caller caller = caller_local(true);
    struct tool_request request = {tool, args, &caller, progress};
    struct tool_services services;
    bool wants_index = settings->store.data_dir || strcmp(tool->name, "load_trace") == 0;
    enum application_kind kind = wants_index ? APPLICATION_SESSION : APPLICATION_ONE_CALL;
    bool ok =
        application_open(settings, kind, &services, err) && tool_run(&services, &request, settings->arena, answer, err);
    application_close(&services);
    return ok;
}

static bool call_there(const struct settings *settings, const char *name, const cJSON *args,
                       const struct progress *progress, struct tool_answer *answer, struct error *err) {
    struct remote remote;
    if (remote_init(&remote, settings, err) &&
        remote_call(&remote, settings->arena, name, args, progress, answer, err)) {
        return true;
    }
    const char *path = json_member_string(args, "path");
    struct file_info info;
    if ((err->code == ERROR_CODE_NOT_FOUND || err->code == ERROR_CODE_FORBIDDEN) && path &&
        strstr(err->cause, path_file_name(path)) && path_get_info(path, &info, &(struct error){0}) && info.is_regular) {
        error_suggest(err,
                      "To send the file that is on this machine, run 'etwlens upload' and use the id that it gives.");
    }
    return false;
}

int call_command(struct settings *settings, struct error *err) {
    if (!settings->words.count) {
        return command_misused("call", err);
    }
    const char *name = settings->words.items[0];
    cJSON *args = call_arguments_read(settings->arena, settings->words.items + 1, settings->words.count - 1, err);
    struct progress_bar bar = {0};
    struct progress progress = progress_bar_start(&bar);
    struct tool_answer answer = {0};
    bool ok = args && (settings->url ? call_there(settings, name, args, &progress, &answer, err)
                                     : call_here(settings, name, args, &progress, &answer, err));
    progress_bar_clear(&bar);
    cJSON_Delete(args);
    // A failure is JSON too, for the script that reads stdout.
    bool is_printed = print_line(ok ? answer.json : error_json(settings->arena, err), err);
    return ok && is_printed ? answer.exit_code : EXIT_CODE_FAILED;
}
