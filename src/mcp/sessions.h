// Session ids that are signed and not stored, so that they outlive a restart and cost nothing while idle.
#pragma once

#include "store/caller.h"

enum {
    SESSION_ID_SIZE = 65,
    // An id that falls off this list works again, for its owner alone. That is harmless, since a session holds nothing.
    SESSIONS_ENDED_KEPT = 4096,
};

struct session_id {
    char chars[SESSION_ID_SIZE];
};

struct sessions;

MUST_USE struct sessions *sessions_open(const char *folder, struct error *err);
void sessions_close(struct sessions *sessions);

// `version` is a number from 0 to 9 that the id carries.
MUST_USE bool session_begin(struct sessions *sessions, const struct caller *caller, unsigned version,
                            struct session_id *id);

// False for an id that is not ours, has ended, or was given to another token.
MUST_USE bool session_check(struct sessions *sessions, const struct caller *caller, const char *id, unsigned *version);

// The id must have passed session_check.
void session_end(struct sessions *sessions, const char *id);
