// What the requests of one server share.
#pragma once

#include <stdatomic.h>

#include "http/connections.h"
#include "http/metrics.h"
#include "http/server.h"
#include "http/site.h"
#include "mcp/mcp.h"

struct http_server {
    struct arena arena;
    const struct http_options *options;
    const struct tool_services *services;
    struct worker_pool *pool;
    struct site site;
    const char *url;

    struct tls *tls;   // or NULL
    struct oidc *oidc; // or NULL
    struct mcp_server *mcp;
    struct metrics *metrics;
    struct MHD_Daemon *daemon;
    struct listener *listener;

    struct connections connections;
    atomic_uint requests;    // under way
    atomic_bool is_draining; // new requests are refused
    atomic_bool is_aborting; // running ones are cancelled
};
