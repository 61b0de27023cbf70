// This process: its arguments, its standard streams, and being told to stop.
#pragma once

#include "base/arena.h"
#include "base/error.h"

// Call first in main. The arguments become UTF-8, the standard streams carry bytes unchanged, and writing to a closed
// pipe or socket fails instead of ending the process.
MUST_USE bool program_init(int *argc, char ***argv);

// The running executable, absolute.
MUST_USE const char *program_path(struct arena *arena, struct error *err);

bool program_stderr_is_terminal(void);

// From here on Ctrl+C and SIGTERM ask for a stop, and only a second one ends the process at once.
// Call it before starting threads.
void program_catch_stop_signals(void);
// Tells the service manager, if there is one, that requests are being served.
void program_report_ready(void);
// Returns after a signal, a stop from the service manager, or program_request_stop from any thread.
void program_wait_for_stop(void);
void program_request_stop(void);

// Where etwlens keeps one user's data by default: %LOCALAPPDATA%/etwlens, or ~/.local/share/etwlens.
// NULL if the account has no home.
const char *program_user_data_folder(struct arena *arena);
// Where other programs keep that user's settings: %APPDATA%, or ~/.config.
const char *program_user_settings_folder(struct arena *arena);
const char *program_home_folder(struct arena *arena);
