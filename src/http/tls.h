// TLS 1.2 and 1.3 through OpenSSL. libmicrohttpd knows only GnuTLS, so each connection passes through a relay.
#pragma once

#include <stdatomic.h>

#include "base/platform/socket.h"

struct tls;

// `cert_path` is a PEM chain or a PFX file. `key_path` is NULL if that holds the key too. The strings must last.
// The files are read again, at most once a second, when a connection comes; a broken pair leaves the old one in use.
MUST_USE struct tls *tls_open(const char *cert_path, const char *key_path, const char *password, struct error *err);
void tls_close(struct tls *tls);

// A `SSL` with the current certificate, or NULL.
MUST_USE struct ssl_st *tls_new_connection(struct tls *tls);

// Shakes hands on `outside`, and moves bytes both ways until `inside` has closed. Each side reads only as fast as the
// other takes, and a client that takes nothing for `stall_ms` is given up. True if all that `inside` sent was passed
// on.
bool tls_relay(struct tls *tls, socket_handle outside, socket_handle inside, const char *peer, int stall_ms,
               const atomic_bool *is_stopping);

// Frees what OpenSSL keeps for this thread now, and not at a moment when the process may be ending.
void tls_end_thread(void);
