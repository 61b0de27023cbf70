#include "store/caller.h"

#include "base/utf8.h"

static const char *const role_names[] = {"none", "reader", "writer", "admin"};

struct caller caller_local(bool reads_any_file) {
    return (struct caller){.name = "local", .role = ROLE_ADMIN, .reads_any_file = reads_any_file};
}

bool caller_require(const struct caller *caller, enum role role, const char *action, struct error *err) {
    return caller->role >= role ||
           FAIL(err, ERROR_CODE_FORBIDDEN, "Ask this server's administrator for a token with that role.",
                "%s needs the %s role, and your role is %s.", action, role_name(role), role_name(caller->role));
}

const char *role_name(enum role role) {
    return role_names[role];
}

enum role role_from_name(const char *name) {
    for (enum role role = ROLE_READER; role <= ROLE_ADMIN; role++) {
        if (fold_equal(name, role_names[role])) {
            return role;
        }
    }
    return ROLE_NONE;
}
