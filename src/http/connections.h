// The open connections, and how long each has gone without a request to work on.
//
// libmicrohttpd's time-out starts again with every byte, so it never ends a client that only drips its headers. And
// connections that sit idle must not keep out one that has work.
#pragma once

#include <microhttpd.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/compiler.h"

struct connection;

struct connections {
    pthread_mutex_t lock;
    struct connection *first;
    unsigned count;
    atomic_uint_least64_t started; // ever
};

// MHD_OPTION_NOTIFY_CONNECTION's callback, whose context is the list.
void connections_track(void *context, struct MHD_Connection *connection, void **own,
                       enum MHD_ConnectionNotificationCode change);

void connections_set_busy(struct connections *list, struct MHD_Connection *connection, bool is_busy);
unsigned connections_count(struct connections *list);

// Ends those that have not been busy for that long.
void connections_drop_idle(struct connections *list, int64_t idle_ms);

// Ends only the one that has been idle longest, and says whether there was one.
bool connections_drop_idlest(struct connections *list, int64_t idle_ms);
