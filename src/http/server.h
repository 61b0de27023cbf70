// The HTTP server. Each connection has a thread, which may wait but leaves all computing to the worker pool.
#pragma once

#include "base/array.h"
#include "base/worker_pool.h"
#include "http/oidc.h"
#include "tools/dispatch.h"

struct http_options {
    const char *listen; // HOST:PORT
    const char *tls_cert, *tls_key, *tls_password;
    const char *public_url; // how users reach the server; its path is the prefix of every route
    ARRAY(const char *) allowed_hosts;
    bool is_behind_proxy;    // which provides TLS, and whose X-Forwarded headers are believed
    const char *windows_exe; // for teammates to fetch
    unsigned max_connections;
    unsigned idle_seconds, drain_seconds;
    struct oidc_options oidc; // off without an issuer
    const char *oidc_scope;
};

struct http_server;

// Makes every check of http_server_start that needs no port, and contacts nobody.
MUST_USE bool http_options_check(const struct http_options *options, bool has_tokens, struct error *err);

// The arguments must outlive the server.
MUST_USE struct http_server *http_server_start(const struct http_options *options, const struct tool_services *services,
                                               struct worker_pool *pool, struct error *err);

// Where it listens, such as "http://127.0.0.1:8642".
const char *http_server_url(const struct http_server *server);

// Takes no new request, gives those under way `drain_seconds` to finish, cancels the rest, and frees the server.
void http_server_stop(struct http_server *server);
