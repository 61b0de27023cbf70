// The subcommands. Each is a row in commands.c and a function in a file of its own.
#pragma once

#include "cli/settings.h"

enum { EXIT_CODE_OK, EXIT_CODE_FAILED };

// `argv` starts with the command's name. Gives the exit code, after printing any error.
int commands_run(int argc, char **argv);

// Gives the exit code. If it sets `err`, that is printed and the code is not 0.
typedef int command_function(struct settings *settings, struct error *err);

command_function serve_command, call_command, stdio_command, upload_command, token_command, cert_command,
    config_command, tools_command, service_command, register_command;

// Writes the certificate and key that `cert` would. Gives the names that they cover, or NULL.
MUST_USE const char *cert_create(struct settings *settings, struct error *err);
command_function symbols_command;

// For words that fit no form of the command. Gives EXIT_CODE_FAILED.
int command_misused(const char *command, struct error *err);

// Writes the text to stdout, with a line end if it lacks one, and flushes it.
bool print_line(const char *text, struct error *err);

static inline int exit_code_of(bool succeeded) {
    return succeeded ? EXIT_CODE_OK : EXIT_CODE_FAILED;
}
