#include "mcp/server.h"

#include "base/memory.h"
#include "base/platform/system.h"
#include "mcp/message.h"

enum { MAX_WAITERS = 1024 };

struct mcp_server *mcp_server_create(const struct tool_services *services, struct worker_pool *pool,
                                     const char *session_folder, struct error *err) {
    struct mcp_server *server = memory_alloc(sizeof *server);
    if (!server) {
        error_set_out_of_memory(err);
        return NULL;
    }
    server->services = services;
    pthread_mutex_init(&server->lock, NULL);
    server->workers = pool;
    server->waiters = worker_pool_create(MAX_WAITERS, 0, err);
    server->calls = server->waiters ? patient_calls_create(services, pool, err) : NULL;
    server->sessions = server->calls && session_folder ? sessions_open(session_folder, err) : NULL;
    if (!server->calls || (session_folder && !server->sessions)) {
        mcp_server_destroy(server);
        return NULL;
    }
    return server;
}

static bool has_exchanges(struct mcp_server *server) {
    pthread_mutex_lock(&server->lock);
    bool has_any = server->running != NULL;
    pthread_mutex_unlock(&server->lock);
    return has_any;
}

void mcp_server_destroy(struct mcp_server *server) {
    if (server) {
        while (has_exchanges(server)) {
            system_sleep_ms(5);
        }
        worker_pool_destroy(server->waiters);
        patient_calls_destroy(server->calls);
        sessions_close(server->sessions);
        pthread_mutex_destroy(&server->lock);
        memory_free(server);
    }
}

const struct tool_services *mcp_services(const struct mcp_message *message) {
    return message->exchange->server->services;
}

// Request ids mean something only within this: a session, or the one client of stdio. NULL if there is neither.
static const char *scope_of_ids(const struct mcp_exchange *exchange) {
    if (!exchange->headers) {
        return "";
    }
    return exchange->is_stateless ? NULL : exchange->headers->session_id;
}

// With no `id`, every call in the scope.
static void cancel(struct mcp_server *server, const char *scope, const char *id) {
    pthread_mutex_lock(&server->lock);
    for (struct mcp_exchange *each = server->running; each; each = each->next_running) {
        for (size_t i = 0; i < each->messages.count && strcmp(scope_of_ids(each), scope) == 0; i++) {
            struct mcp_message *message = &each->messages.items[i];
            if (!id || (message->id && strcmp(message->id, id) == 0)) {
                message->is_cancelled = true;
            }
        }
    }
    pthread_mutex_unlock(&server->lock);
}

bool mcp_end_session(struct mcp_server *server, const struct caller *caller, const char *session_id) {
    unsigned version;
    if (!session_check(server->sessions, caller, session_id, &version)) {
        return false;
    }
    session_end(server->sessions, session_id);
    cancel(server, session_id, NULL);
    return true;
}

void mcp_cancel_request(const struct mcp_exchange *notice, const char *id) {
    if (scope_of_ids(notice)) {
        cancel(notice->server, scope_of_ids(notice), id);
    }
}

void mcp_track(struct mcp_exchange *exchange) {
    if (!scope_of_ids(exchange)) {
        return;
    }
    pthread_mutex_lock(&exchange->server->lock);
    exchange->next_running = exchange->server->running;
    exchange->server->running = exchange;
    pthread_mutex_unlock(&exchange->server->lock);
}

void mcp_untrack(struct mcp_exchange *exchange) {
    pthread_mutex_lock(&exchange->server->lock);
    struct mcp_exchange **link = &exchange->server->running;
    while (*link && *link != exchange) {
        link = &(*link)->next_running;
    }
    if (*link) {
        *link = exchange->next_running;
    }
    pthread_mutex_unlock(&exchange->server->lock);
}
