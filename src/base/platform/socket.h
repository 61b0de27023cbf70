// TCP sockets, as far as a server needs them. Every socket made here is non-blocking and not inherited.
#pragma once

#include "base/error.h"

typedef intptr_t socket_handle;
#define SOCKET_NONE ((socket_handle)-1)

// A `struct sockaddr` of any family.
struct socket_address {
    uint64_t storage[16];
    int size;
};

struct socket_address_text {
    char chars[64];
};

// `host` is a name, or an IPv4 or IPv6 address without brackets. A name with addresses of both kinds gives IPv4.
MUST_USE bool socket_address_resolve(const char *host, uint16_t port, struct socket_address *address,
                                     struct error *err);

// These take a `struct sockaddr`. The text has no port and no brackets.
struct socket_address_text socket_address_host(const void *address);
uint16_t socket_address_port(const void *address);
bool socket_address_is_loopback(const void *address);

// This machine's name, or "localhost".
const char *socket_host_name(char *name, size_t size);

// Port 0 picks a free port, which is written back to `address`. SOCKET_NONE on failure.
MUST_USE socket_handle socket_listen(struct socket_address *address, struct error *err);

// SOCKET_NONE if nobody is waiting, or the system refuses.
MUST_USE socket_handle socket_accept(socket_handle listener, struct socket_address *peer);

// Two sockets joined to each other, which no other process can join.
MUST_USE bool socket_pair(socket_handle pair[2]);

void socket_close(socket_handle socket);

// The peer reads the end of the stream, and can still send.
void socket_finish_sending(socket_handle socket);

// Ends both directions, for the thread that owns the socket to notice and close it.
void socket_finish_both(socket_handle socket);

enum { SOCKET_WOULD_BLOCK = -1, SOCKET_BROKEN = -2 };

// The number of bytes moved, or one of the values above. Receiving 0 is the end of the stream.
int socket_receive(socket_handle socket, void *bytes, int size);
int socket_send(socket_handle socket, const void *bytes, int size);

// Takes nothing from the stream.
bool socket_peer_has_closed(socket_handle socket);

struct socket_interest {
    socket_handle socket;
    bool read, write;
};

enum { SOCKET_MAX_INTERESTS = 4 };

// False if the time passed before any socket was ready or broke. One with neither interest is ignored.
bool socket_wait(const struct socket_interest *interests, size_t count, int timeout_ms);
