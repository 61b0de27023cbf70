// What the exchanges of one server share: its sessions, and the calls that a later message can cancel.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "mcp/mcp.h"
#include "mcp/patient_call.h"
#include "mcp/sessions.h"

struct mcp_server {
    const struct tool_services *services;
    struct worker_pool *workers;
    struct worker_pool *waiters; // apart, so that a reply within `waitMs` needs no free worker
    struct patient_calls *calls;
    struct sessions *sessions; // NULL on stdio
    atomic_uint stdio_version; // an index of mcp_session_versions

    pthread_mutex_t lock;
    struct mcp_exchange *running;
};

void mcp_track(struct mcp_exchange *exchange);
// Takes one that is not tracked.
void mcp_untrack(struct mcp_exchange *exchange);

// Cancels the request of that id, as JSON text, in the session that the notice came in.
void mcp_cancel_request(const struct mcp_exchange *notice, const char *id);
