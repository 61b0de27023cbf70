#include "http/listener.h"

#include <microhttpd.h>
#include <pthread.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/platform/system.h"
#include "http/server_state.h"
#include "http/tls.h"

enum {
    LINGER_MS = 10000,
    LINGER_IDLE_MS = 2000,
    TICK_MS = 100,
    SWEEP_MS = 1000,
    GIVES_WAY_AFTER_MS = 1000, // an idle connection to a new one, when there is no room for both
    FULL_WARNING_PAUSE_MS = 10000,
};

struct listener {
    struct http_server *server;
    socket_handle socket;
    socket_handle alarm[2]; // closing the second wakes the thread
    pthread_t thread;
    bool is_running;
    atomic_bool is_stopping;
    atomic_uint relays;
    int64_t warned_ms;
    uint64_t handed_over; // connections given to libmicrohttpd, and when the latest was
    int64_t handed_over_ms;
};

struct relay {
    struct listener *listener;
    socket_handle outside, inside;
    struct socket_address_text peer;
};

void linger(socket_handle socket, const atomic_bool *gives_up) {
    socket_finish_sending(socket);
    struct socket_interest interest = {socket, .read = true};
    int64_t start = system_monotonic_ms(), heard = start;
    while (!*gives_up && system_monotonic_ms() - start < LINGER_MS && system_monotonic_ms() - heard < LINGER_IDLE_MS) {
        char dropped[16 << 10];
        int got = socket_receive(socket, dropped, sizeof dropped);
        if (got == SOCKET_WOULD_BLOCK) {
            (void)socket_wait(&interest, 1, TICK_MS);
        } else if (got > 0) {
            heard = system_monotonic_ms();
        } else {
            return;
        }
    }
}

static void *run_relay(void *context) {
    struct relay relay = *(struct relay *)context;
    const struct http_server *server = relay.listener->server;
    memory_free(context);
    bool has_replied = tls_relay(server->tls, relay.outside, relay.inside, relay.peer.chars,
                                 (int)server->options->idle_seconds * 1000, &server->is_aborting);
    socket_close(relay.inside);
    if (has_replied) {
        linger(relay.outside, &server->is_aborting);
    }
    socket_close(relay.outside);
    tls_end_thread();
    relay.listener->relays--;
    return NULL;
}

// Takes the socket, and gives the plain side.
static socket_handle start_relay(struct listener *listener, socket_handle outside, const struct socket_address *peer) {
    socket_handle pair[2];
    struct relay *relay = memory_alloc(sizeof *relay);
    if (relay && socket_pair(pair)) {
        *relay = (struct relay){listener, outside, pair[0], socket_address_host(peer->storage)};
        pthread_t thread;
        listener->relays++;
        if (pthread_create(&thread, NULL, run_relay, relay) == 0) {
            (void)pthread_detach(thread);
            return pair[1];
        }
        listener->relays--;
        socket_close(pair[0]);
        socket_close(pair[1]);
    }
    memory_free(relay);
    socket_close(outside);
    return SOCKET_NONE;
}

static void turn_away(struct listener *listener, socket_handle socket) {
    static const char reply[] =
        "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\nContent-Type: "
        "application/json\r\n\r\n"
        "{\"error\":{\"code\":\"unavailable\",\"message\":\"The server has no connection to spare. Try again, or raise "
        "--max-connections.\"}}\n";
    if (!listener->server->tls) {
        char dropped[4096];
        (void)socket_receive(socket, dropped, sizeof dropped);
        (void)socket_send(socket, reply, sizeof reply - 1);
    }
    socket_close(socket);
    if (!listener->warned_ms || system_monotonic_ms() - listener->warned_ms > FULL_WARNING_PAUSE_MS) {
        listener->warned_ms = system_monotonic_ms();
        log_event(LOG_LEVEL_WARNING, "Connections are being refused: --max-connections is reached", NULL);
    }
}

// libmicrohttpd owns the socket from here, even if it refuses. It is told the real peer, for its limit and our log.
static void hand_over(struct listener *listener, socket_handle socket, const struct socket_address *peer) {
    struct http_server *server = listener->server;
    uint64_t started = server->connections.started;
    if (MHD_add_connection(server->daemon, (MHD_socket)socket, (const void *)peer->storage, (socklen_t)peer->size) ==
        MHD_YES) {
        listener->handed_over = MAX(listener->handed_over, started) + 1;
        listener->handed_over_ms = system_monotonic_ms();
    }
}

// libmicrohttpd's thread sleeps with no time-out. Under Wine it can miss its wake-up, and a connection then waits until
// the next one comes. An empty connection is the only way to wake it again.
static void wake_daemon_if_stuck(struct listener *listener) {
    uint64_t started = listener->server->connections.started;
    socket_handle pair[2];
    if (listener->handed_over > started && system_monotonic_ms() - listener->handed_over_ms >= SWEEP_MS &&
        socket_pair(pair)) {
        log_event(LOG_LEVEL_DEBUG, "A connection was not taken up within a second", NULL);
        socket_close(pair[0]);
        listener->handed_over = started; // one that was refused later never starts
        hand_over(listener, pair[1], &listener->server->site.address);
    }
}

static void take_connection(struct listener *listener, socket_handle socket, const struct socket_address *peer) {
    struct http_server *server = listener->server;
    unsigned limit = server->options->max_connections;
    // A relay outlasts its connection while it lingers.
    if (listener->relays / 2 >= limit || (connections_count(&server->connections) >= limit &&
                                          !connections_drop_idlest(&server->connections, GIVES_WAY_AFTER_MS))) {
        turn_away(listener, socket);
        return;
    }
    socket_handle plain = server->tls ? start_relay(listener, socket, peer) : socket;
    if (plain != SOCKET_NONE) {
        hand_over(listener, plain, peer);
    }
}

static void *accept_connections(void *context) {
    struct listener *listener = context;
    struct socket_interest interests[] = {{listener->socket, .read = true}, {listener->alarm[0], .read = true}};
    struct http_server *server = listener->server;
    int64_t swept_ms = system_monotonic_ms();
    while (!listener->is_stopping) {
        if (system_monotonic_ms() - swept_ms >= SWEEP_MS) {
            connections_drop_idle(&server->connections, (int64_t)server->options->idle_seconds * 1000);
            wake_daemon_if_stuck(listener);
            swept_ms = system_monotonic_ms();
        }
        if (!socket_wait(interests, COUNT_OF(interests), SWEEP_MS) || listener->is_stopping) {
            continue;
        }
        struct socket_address peer = {0};
        socket_handle socket = socket_accept(listener->socket, &peer);
        if (socket == SOCKET_NONE) {
            system_sleep_ms(10); // with no descriptor to spare, the listener stays ready
        } else {
            take_connection(listener, socket, &peer);
        }
    }
    return NULL;
}

struct listener *listener_open(struct http_server *server, struct error *err) {
    struct listener *listener = ARENA_NEW(&server->arena, struct listener, 1);
    if (!listener) {
        error_set_out_of_memory(err);
        return NULL;
    }
    listener->server = server;
    listener->socket = socket_listen(&server->site.address, err);
    return listener->socket != SOCKET_NONE ? listener : NULL;
}

bool listener_start(struct listener *listener, struct error *err) {
    if (socket_pair(listener->alarm)) {
        listener->is_running = pthread_create(&listener->thread, NULL, accept_connections, listener) == 0;
        if (!listener->is_running) {
            socket_close(listener->alarm[0]);
            socket_close(listener->alarm[1]);
        }
    }
    return listener->is_running || FAIL(err, ERROR_CODE_UNAVAILABLE, "Check the limits on threads and open files.",
                                        "The system would not let the server start accepting connections.");
}

void listener_stop(struct listener *listener) {
    if (listener->is_running) {
        listener->is_stopping = true;
        socket_close(listener->alarm[1]);
        (void)pthread_join(listener->thread, NULL);
        socket_close(listener->alarm[0]);
        listener->is_running = false;
    }
    socket_close(listener->socket);
    listener->socket = SOCKET_NONE;
}

void listener_await_relays(struct listener *listener) {
    while (listener->relays) {
        system_sleep_ms(5);
    }
}
