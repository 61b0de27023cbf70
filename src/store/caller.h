// Who is asking, and what they may do.
#pragma once

#include "base/error.h"

// Each role includes those before it.
enum role { ROLE_NONE, ROLE_READER, ROLE_WRITER, ROLE_ADMIN };

enum { USER_NAME_SIZE = 192, CREDENTIAL_SIZE = 72, BASE_URL_SIZE = 512 };

// A plain value, to be copied into each job.
struct caller {
    char name[USER_NAME_SIZE];        // owns uploads, settings and quotas
    char credential[CREDENTIAL_SIZE]; // tells two tokens of one name apart, and is no secret
    char base_url[BASE_URL_SIZE];     // for links, such as "https://box/etwlens"; empty in process
    enum role role;
    bool reads_any_file; // in process only: a path need not be under a trace root
};

// The admin named "local": the user of `call` and `stdio`, and anyone on a loopback server that has no tokens.
struct caller caller_local(bool reads_any_file);

// Fails with ERROR_CODE_FORBIDDEN. `action` completes "... needs the writer role", as in "Uploading".
MUST_USE bool caller_require(const struct caller *caller, enum role role, const char *action, struct error *err);

// NULL where there are no tokens, and so no users to keep apart.
static inline const char *caller_user(const struct caller *caller) {
    return caller->credential[0] ? caller->name : NULL;
}

const char *role_name(enum role role);
// ROLE_NONE for anything but "reader", "writer" and "admin", in any letter case.
enum role role_from_name(const char *name);
