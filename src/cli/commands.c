#include "cli/commands.h"
#include "cli/terminal.h"

#include <stdio.h>

#include "base/utf8.h"

enum { HELP_COLUMN = 34 };

struct command {
    const char *name;
    const char *usage; // what follows the name
    const char *summary;
    const char *details; // whole lines, or NULL
    command_function *run;
};

static const struct command commands[] = {
    {"serve", "", "Run the server: MCP, the HTTP API and uploads",
     "The first line on stdout is 'listening on URL'; the log goes to stderr. Each flag is also a key in the\n"
     "--config file. A SIZE is in bytes, or has a unit: 512M, 20GB. A switch is turned off by --no-NAME.\n",
     serve_command},
    {"call", "TOOL [JSON | name=value... | @FILE | -]", "Run one tool, here or on a server",
     "The answer is JSON on stdout. The exit code is 1 for an error; for compare_traces, 2 is a regression and\n"
     "3 means that the traces cannot tell. Repeat a name for a list. 'etwlens call TOOL --help' describes a tool.\n"
     "Example: etwlens call cpu_top_functions path=app.etl groupBy=module top=10\n",
     call_command},
    {"stdio", "", "Speak MCP on stdin and stdout, alone or as a bridge to a server",
     "With --url, a tool call that names a trace on this machine uploads it first.\n", stdio_command},
    {"upload", "FILE --url URL", "Send a trace to a server, with the symbol folders beside it",
     "A broken upload resumes, in this run or the next. The answer is JSON, with the traceId to use as path.\n",
     upload_command},
    {"symbols", "fetch LIST ARCHIVE", "Download the symbols that a server with no internet lacks, into a zip",
     "LIST is the saved answer of diagnose_symbols, a file with one key a line, or - for stdin. Send the zip to\n"
     "the server with PUT /symbols/NAME. Example: etwlens symbols fetch missing.json symbols.zip --public-symbols\n",
     symbols_command},
    {"token", "add NAME | list | revoke NAME-OR-ID", "Manage access tokens, also while the server runs",
     "'add' prints the new token alone, this once. Use the server's --data-dir or --config.\n", token_command},
    {"cert", "", "Make a self-signed certificate for a first try of HTTPS",
     "It covers this machine's name and localhost, and goes to cert.pem and key.pem in the data folder.\n",
     cert_command},
    {"config", "check FILE | example", "Check a configuration file, or print a commented one", NULL, config_command},
    {"register", "[--url URL [--bridge]]", "Add etwlens to the MCP clients on this machine",
     "Claude Code, Claude Desktop, Codex, Cursor and VS Code. The rest of each file stays as it is, and a copy is\n"
     "kept as FILE.etwlens-backup. Without --url they run 'etwlens stdio', with any of its flags given here.\n",
     register_command},
    {"service", "install | uninstall | start | stop | status | certificate",
     "Manage the Windows service, as an administrator",
     "'install' makes the data folder, a certificate and the first admin token, and keeps what it finds there.\n"
     "It saves any flag of 'serve', such as --data-dir or --tls-cert. 'status' exits 3 unless the service runs.\n"
     "'certificate' prints what clients are to trust, as PEM.\n",
     service_command},
    {"tools", "", "Print the reference of all tools, as Markdown", NULL, tools_command},
};

bool print_line(const char *text, struct error *err) {
    size_t size = strlen(text);
    bool has_end = size && text[size - 1] == '\n';
    return (fputs(text, stdout) >= 0 && (has_end || fputc('\n', stdout) >= 0) && fflush(stdout) == 0) ||
           FAIL(err, ERROR_CODE_IO, "Check the file or program that it goes to.", "The output could not be written.");
}

static const struct command *find_command(const char *name, struct error *err) {
    const struct command *nearest = &commands[0];
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (fold_edit_distance(commands[i].name, name) < fold_edit_distance(nearest->name, name)) {
            nearest = &commands[i];
        }
    }
    if (fold_equal(nearest->name, name)) {
        return nearest;
    }
    error_set(err, ERROR_CODE_INVALID_ARGUMENT, "There is no command '%.80s'.", name);
    error_suggest(err, "The nearest is '%s'; 'etwlens --help' lists them all.", nearest->name);
    return NULL;
}

int command_misused(const char *command, struct error *err) {
    const struct command *found = find_command(command, err);
    error_set(err, ERROR_CODE_INVALID_ARGUMENT, "Usage: etwlens %s %s", command, found ? found->usage : "");
    error_suggest(err, "('etwlens %s --help' says more.)", command);
    return EXIT_CODE_FAILED;
}

static void write_overview(struct text *out) {
    text_add(out, "etwlens answers questions about Windows ETW traces, for people, scripts and AI agents.\n\n"
                  "Usage: etwlens COMMAND [flags]\n\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        text_format(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
    }
    text_add(out, "\n'etwlens COMMAND --help' lists a command's flags, and 'etwlens --version' prints the version.\n");
}

static void write_flag_help(struct text *out, const struct setting *setting) {
    size_t start = out->size;
    text_format(out, "  --%s%s%s", setting->name, setting->value_name ? " " : "",
                setting->value_name ? setting->value_name : "");
    int width = (int)(out->size - start);
    text_format(out, "%s%*s%s", width < HELP_COLUMN ? "" : "\n", HELP_COLUMN - (width < HELP_COLUMN ? width : 0), "",
                setting->help);
    if (setting->fallback) {
        text_format(out, " (default: %s)", setting->fallback);
    }
    text_add(out, setting->is_list ? " (repeatable)\n" : "\n");
}

static void write_help(struct text *out, const struct command *command) {
    text_format(out, "Usage: etwlens %s %s%s[flags]\n\n%s.\n%s\n", command->name, command->usage,
                *command->usage ? " " : "", command->summary, command->details ? command->details : "");
    for (size_t i = 0; i < setting_count(); i++) {
        struct setting setting = setting_at(i);
        if (setting_is_for(&setting, command->name)) {
            write_flag_help(out, &setting);
        }
    }
}

static bool has_word(int argc, char **argv, const char *word) {
    for (int i = 0; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], word) == 0) {
            return true;
        }
    }
    return false;
}

// `argv` is what is to be explained: nothing, a command, or "call" and a tool.
static bool print_help(struct arena *arena, int argc, char **argv, struct error *err) {
    struct text help = {.arena = arena};
    if (!argc || !*argv[0] || strchr("-/", *argv[0])) {
        write_overview(&help);
    } else if (argc > 1 && fold_equal(argv[0], "call") && *argv[1] != '-') {
        const struct tool *tool = tool_find(argv[1], err);
        if (tool) {
            tool_write_help(&help, tool);
        }
    } else {
        const struct command *command = find_command(argv[0], err);
        if (command) {
            write_help(&help, command);
        }
    }
    return !err->code && print_line(text_chars(&help), err);
}

static int run(struct arena *arena, int argc, char **argv, struct error *err) {
    if (argc && strcmp(argv[0], "help") == 0) {
        return exit_code_of(print_help(arena, argc - 1, argv + 1, err));
    }
    if (!argc || has_word(argc, argv, "--help") || has_word(argc, argv, "-h") || has_word(argc, argv, "/?")) {
        return exit_code_of(print_help(arena, argc, argv, err) && argc);
    }
    if (has_word(argc, argv, "--version") || strcmp(argv[0], "version") == 0) {
        return exit_code_of(print_line("etwlens " ETWLENS_VERSION, err));
    }
    const struct command *command = find_command(argv[0], err);
    struct settings settings;
    if (!command || !settings_read(arena, command->name, argc - 1, argv + 1, &settings, err)) {
        return EXIT_CODE_FAILED;
    }
    return command->run(&settings, err);
}

int commands_run(int argc, char **argv) {
    struct arena arena = {0};
    struct error err = {0};
    int code = run(&arena, argc, argv, &err);
    if (err.code) {
        terminal_print_error(&err);
    }
    arena_deinit(&arena);
    return err.code && code == EXIT_CODE_OK ? EXIT_CODE_FAILED : code;
}

int tools_command(struct settings *settings, struct error *err) {
    struct text reference = {.arena = settings->arena};
    tools_write_reference(&reference);
    return exit_code_of(settings->arena->failed ? fail_out_of_memory(err) : print_line(text_chars(&reference), err));
}
