// The public symbol servers that etwlens recommends, and the modules that each is likely to hold.
#pragma once

#include "base/compiler.h"

enum public_server_id { PUBLIC_SERVER_CHROMIUM, PUBLIC_SERVER_MICROSOFT, PUBLIC_SERVER_COUNT };

struct public_server {
    const char *url;
    const char *reason;
    const char *storage; // where it redirects downloads to, or NULL
};

extern const struct public_server public_servers[PUBLIC_SERVER_COUNT];

// NULL if none is known. `module` is a name such as "ntdll", and `path` its file's.
const struct public_server *public_server_for(const char *module, const char *path);

// Whether it is known that nobody publishes this module's symbols.
bool module_has_no_public_symbols(const char *module);
