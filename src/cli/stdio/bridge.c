#include "cli/stdio/bridge.h"

#include <pthread.h>
#include <string.h>

#include "base/json_reader.h"
#include "cli/stdio/bridged_message.h"

enum { REQUESTS_AT_ONCE = 64, GOODBYE_TIMEOUT_S = 2 };

struct bridge {
    struct remote remote;
    struct local_files *files;
    struct worker_pool *pool;
    struct bridge_session session; // the reading thread's alone

    pthread_mutex_t lock;
    struct bridged_message *running;
};

static void untrack(struct bridged_message *message) {
    struct bridge *bridge = message->bridge;
    pthread_mutex_lock(&bridge->lock);
    struct bridged_message **link = &bridge->running;
    while (*link != message) {
        link = &(*link)->next;
    }
    *link = message->next;
    pthread_mutex_unlock(&bridge->lock);
    bridged_message_free(message);
}

static void pass_on(void *context) {
    struct bridged_message *message = context;
    const struct bridge *bridge = message->bridge;
    bool is_call = message->id && strcmp(message->method, "tools/call") == 0;
    if (!message->is_cancelled && (!is_call || bridged_call_translate(message, bridge->files))) {
        bridged_message_post(message, &bridge->remote);
    }
    untrack(message);
}

static void start(struct bridge *bridge, struct bridged_message *message) {
    message->bridge = bridge;
    pthread_mutex_lock(&bridge->lock);
    message->next = bridge->running;
    bridge->running = message;
    pthread_mutex_unlock(&bridge->lock);
    struct error err = {0};
    if (!worker_pool_submit(bridge->pool, "", pass_on, message, &err)) {
        bridged_message_fail(message, &err);
        untrack(message);
    }
}

// The call's own thread then closes its connection, which is all that the stateless era needs.
static void cancel(struct bridge *bridge, struct bridged_message *notice) {
    const cJSON *request_id = json_member(json_member(notice->json, "params"), "requestId");
    const char *id = bridged_id_text(&notice->line->arena, request_id);
    pthread_mutex_lock(&bridge->lock);
    for (struct bridged_message *each = bridge->running; each && id; each = each->next) {
        if (each->id && strcmp(each->id, id) == 0) {
            each->is_cancelled = true;
        }
    }
    pthread_mutex_unlock(&bridge->lock);
}

static void take_message(struct bridge *bridge, struct bridged_message *message) {
    if (strcmp(message->method, "notifications/cancelled") == 0) {
        cancel(bridge, message);
    }
    if (strcmp(message->method, "initialize") == 0) {
        bridged_message_post(message, &bridge->remote); // at once, since every later message needs its session
        bridge->session = *message->session.id ? message->session : bridge->session;
    } else if (message->id || !*message->method || *bridge->session.id) { // stateless HTTP has no notifications
        message->session = bridge->session;
        start(bridge, message);
        return;
    }
    bridged_message_free(message);
}

static void end_session(const struct bridge *bridge, struct arena *arena) {
    const char *headers[] = {arena_format(arena, "Mcp-Session-Id: %s", bridge->session.id), NULL};
    struct net_request request = {.method = "DELETE", .headers = headers, .total_timeout_s = GOODBYE_TIMEOUT_S};
    struct net_response response;
    struct error err = {0};
    if (!remote_send(&bridge->remote, arena, "/mcp", request, &response, &err)) {
        log_event(LOG_LEVEL_DEBUG, "The session was not ended", "cause", err.cause, NULL);
    }
}

bool bridge_run(const struct settings *settings, struct error *err) {
    struct bridge bridge = {0};
    bridge.files =
        remote_init(&bridge.remote, settings, err) ? local_files_create(&bridge.remote, settings, err) : NULL;
    bridge.pool = bridge.files ? worker_pool_create(REQUESTS_AT_ONCE, 0, err) : NULL;
    if (bridge.pool) {
        pthread_mutex_init(&bridge.lock, NULL);
        for (struct stdio_line *line; (line = stdio_line_read());) {
            struct bridged_message *message = bridged_message_read(line);
            if (message) {
                take_message(&bridge, message);
            }
        }
        worker_pool_destroy(bridge.pool);
        pthread_mutex_destroy(&bridge.lock);
    }
    local_files_destroy(bridge.files);
    if (*bridge.session.id) {
        end_session(&bridge, settings->arena);
    }
    return bridge.pool != NULL;
}
