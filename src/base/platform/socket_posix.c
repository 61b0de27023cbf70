#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>

#include "base/platform/socket_system.h"

// A TLS connection takes three descriptors, so the usual soft limit of 1,024 would come before our own.
void socket_system_start(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, 65536));
        (void)setrlimit(RLIMIT_NOFILE, &limit);
    }
}

socket_handle socket_system_adopt(native_socket socket) {
    if (socket >= 0 && (fcntl(socket, F_SETFL, O_NONBLOCK) != 0 || fcntl(socket, F_SETFD, FD_CLOEXEC) != 0)) {
        socket_close(socket);
        return SOCKET_NONE;
    }
    return socket;
}

void socket_system_claim_port(socket_handle listener) {
    int on = 1;
    (void)setsockopt((int)listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
}

bool socket_system_would_block(void) {
    return errno == EAGAIN || errno == EINTR;
}

const char *socket_system_reason(char *reason, size_t size) {
    return strerror_r(errno, reason, size);
}

bool socket_pair(socket_handle pair[2]) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0) {
        return false;
    }
    pair[0] = ends[0];
    pair[1] = ends[1];
    return true;
}

void socket_close(socket_handle socket) {
    if (socket != SOCKET_NONE) {
        (void)close((int)socket);
    }
}

bool socket_wait(const struct socket_interest *interests, size_t count, int timeout_ms) {
    struct pollfd polled[SOCKET_MAX_INTERESTS];
    for (size_t i = 0; i < count; i++) {
        short events = (short)((interests[i].read ? POLLIN : 0) | (interests[i].write ? POLLOUT : 0));
        polled[i] = (struct pollfd){.fd = events ? (int)interests[i].socket : -1, .events = events};
    }
    return poll(polled, count, timeout_ms) != 0;
}
