#include "base/platform/socket.h"

#include <stdio.h>
#include <string.h>

#include "base/platform/socket_system.h"

enum { LISTEN_BACKLOG = 512 };

static int family_of(const void *address) {
    return ((const struct sockaddr *)address)->sa_family;
}

static void set_option(socket_handle socket, int level, int name, int value) {
    (void)setsockopt((native_socket)socket, level, name, (const char *)&value, sizeof value);
}

bool socket_address_resolve(const char *host, uint16_t port, struct socket_address *address, struct error *err) {
    socket_system_start();
    char service[8];
    (void)snprintf(service, sizeof service, "%u", port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    if (getaddrinfo(host, service, &hints, &found) != 0 || !found) {
        return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Give one of this machine's addresses, or 0.0.0.0 for all.",
                    "The host name '%s' is not known.", host);
    }
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *each = found; each && chosen->ai_family != AF_INET; each = each->ai_next) {
        chosen = each->ai_family == AF_INET ? each : chosen;
    }
    *address = (struct socket_address){.size = (int)MIN(chosen->ai_addrlen, sizeof address->storage)};
    memcpy(address->storage, chosen->ai_addr, (size_t)address->size);
    freeaddrinfo(found);
    return true;
}

struct socket_address_text socket_address_host(const void *address) {
    struct socket_address_text text = {""};
    socklen_t size = family_of(address) == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    (void)getnameinfo(address, size, text.chars, sizeof text.chars, NULL, 0, NI_NUMERICHOST);
    return text;
}

uint16_t socket_address_port(const void *address) {
    return ntohs(family_of(address) == AF_INET6 ? ((const struct sockaddr_in6 *)address)->sin6_port
                                                : ((const struct sockaddr_in *)address)->sin_port);
}

bool socket_address_is_loopback(const void *address) {
    static const uint8_t loopback[16] = {[15] = 1};
    static const uint8_t mapped_loopback[13] = {[10] = 0xFF, [11] = 0xFF, [12] = 127};
    if (family_of(address) == AF_INET6) {
        const void *bytes = &((const struct sockaddr_in6 *)address)->sin6_addr;
        return memcmp(bytes, loopback, sizeof loopback) == 0 ||
               memcmp(bytes, mapped_loopback, sizeof mapped_loopback) == 0;
    }
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == 127;
}

const char *socket_host_name(char *name, size_t size) {
    socket_system_start();
    memset(name, 0, size);
    return gethostname(name, (int)size - 1) == 0 && *name ? name : "localhost";
}

static bool bind_and_listen(socket_handle listener, struct socket_address *address) {
    struct sockaddr *native = (struct sockaddr *)address->storage;
    socklen_t size = sizeof address->storage;
    socket_system_claim_port(listener);
    if (native->sa_family == AF_INET6) {
        set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0); // so that [::] means the same on every system
    }
    return bind((native_socket)listener, native, (socklen_t)address->size) == 0 &&
           listen((native_socket)listener, LISTEN_BACKLOG) == 0 &&
           getsockname((native_socket)listener, native, &size) == 0;
}

socket_handle socket_listen(struct socket_address *address, struct error *err) {
    socket_handle listener = socket_system_adopt(socket(family_of(address->storage), SOCK_STREAM, 0));
    if (listener != SOCKET_NONE && bind_and_listen(listener, address)) {
        return listener;
    }
    char buffer[128];
    const char *reason = socket_system_reason(buffer, sizeof buffer);
    error_set(err, ERROR_CODE_UNAVAILABLE, "Cannot listen on port %u of %s: %s.", socket_address_port(address->storage),
              socket_address_host(address->storage).chars, reason);
    error_suggest(err, "Stop the program that holds the port, or choose another with --listen.");
    socket_close(listener);
    return SOCKET_NONE;
}

socket_handle socket_accept(socket_handle listener, struct socket_address *peer) {
    socklen_t size = sizeof peer->storage;
    socket_handle socket =
        socket_system_adopt(accept((native_socket)listener, (struct sockaddr *)peer->storage, &size));
    peer->size = (int)size;
    if (socket != SOCKET_NONE) {
        set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1); // each event of a stream must leave at once
    }
    return socket;
}

void socket_finish_sending(socket_handle socket) {
    (void)shutdown((native_socket)socket, SOCKET_SHUT_SENDING);
}

void socket_finish_both(socket_handle socket) {
    (void)shutdown((native_socket)socket, SOCKET_SHUT_BOTH);
}

static int outcome(int moved) {
    if (moved >= 0) {
        return moved;
    }
    return socket_system_would_block() ? SOCKET_WOULD_BLOCK : SOCKET_BROKEN;
}

int socket_receive(socket_handle socket, void *bytes, int size) {
    return outcome((int)recv((native_socket)socket, bytes, size, 0));
}

int socket_send(socket_handle socket, const void *bytes, int size) {
    return outcome((int)send((native_socket)socket, bytes, size, SOCKET_SEND_FLAGS));
}

bool socket_peer_has_closed(socket_handle socket) {
    char byte;
    int got = outcome((int)recv((native_socket)socket, &byte, 1, MSG_PEEK));
    return got == 0 || got == SOCKET_BROKEN;
}
