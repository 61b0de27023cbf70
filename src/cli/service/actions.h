// The parts of `etwlens service` that have files of their own.
#pragma once

#include "cli/settings.h"

// In the data folder.
#define SERVICE_TOKEN_NAME "admin-token.txt"
#define SERVICE_LOG_NAME "service.log"

// --data-dir, else the folder that the service has or last had, else the one in ProgramData.
MUST_USE const char *service_choose_folder(const struct settings *settings, struct error *err);

MUST_USE bool service_action_install(struct settings *settings, struct error *err);

// What the Service Control Manager starts. Gives the exit code.
int service_action_run(const char *config_path, struct error *err);
