// The configuration file that `service install` keeps in the service's data folder.
#pragma once

#include "cli/settings.h"

#define SERVICE_CONFIG_NAME "etwlens.conf"

// Gives `text` with these values in place of all that it had for their keys. Every other line stays as it was.
MUST_USE const char *service_config_set(struct arena *arena, const char *text, const struct setting_values *values,
                                        struct error *err);

// The settings that `serve` would run with if the file at `path` held `text`.
MUST_USE bool service_config_parse(struct arena *arena, const char *path, const char *text, struct settings *settings,
                                   struct error *err);
