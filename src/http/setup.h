// The one PowerShell line that sets up a teammate's machine.
#pragma once

#include "http/server.h"
#include "http/tls.h"

struct setup_certificate {
    const char *host; // its first name that is no wildcard, or NULL
    const char *pem;  // NULL if clients do not meet this server's own certificate
    const char *pin;  // for curl's --pinnedpubkey; NULL unless it is self-signed, and so has no other way to be trusted
};

// `tls` may be NULL.
struct setup_certificate setup_certificate_of(struct arena *arena, const struct http_options *options, struct tls *tls);

const char *setup_line(struct arena *arena, const char *base_url, const struct setup_certificate *certificate);
