// The configuration file: one `key = value` a line, where each key is a flag's name.
#pragma once

#include "cli/settings.h"

enum { CONFIG_MAX_SIZE = 1 << 20 };

// An error names the file and the line.
MUST_USE bool config_file_read(struct settings *settings, const char *path, struct error *err);

// The same for bytes already read. Relative paths in them start from the folder of `path`.
MUST_USE bool config_file_parse(struct settings *settings, const char *path, struct bytes content, struct error *err);

// A file that changes nothing: every key commented out, under what it does.
void config_file_write_example(struct text *out);
