// libmicrohttpd's two callbacks, which lead a request through admission, its body, its answer and the log.
#pragma once

#include <microhttpd.h>

enum MHD_Result handle_request(void *server, struct MHD_Connection *connection, const char *target, const char *method,
                               const char *version, const char *piece, size_t *piece_size, void **context);

void end_request(void *owner, struct MHD_Connection *connection, void **context,
                 enum MHD_RequestTerminationCode reason);
