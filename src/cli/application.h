// Turns settings into the services that tools run on.
#pragma once

#include "cli/settings.h"

enum application_kind {
    APPLICATION_SERVER,
    APPLICATION_SESSION,  // one person, many calls
    APPLICATION_ONE_CALL, // ends before an index could pay for itself
};

// Fills in what depends on the environment and the machine, such as the data folder. It touches no file.
MUST_USE bool application_complete_settings(struct settings *settings, struct error *err);

// Where a client notes its unfinished uploads. NULL if the account has no folder for its data.
const char *application_upload_state_folder(struct arena *arena);

// Completes the settings, and opens the data folder alone.
MUST_USE struct store *application_open_data(struct settings *settings, struct error *err);

// Completes the settings too. Close it even if this fails.
MUST_USE bool application_open(struct settings *settings, enum application_kind kind, struct tool_services *services,
                               struct error *err);
void application_close(struct tool_services *services);
