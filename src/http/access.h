// Who a request is from, and whether they may make it.
#pragma once

#include "http/request.h"

bool access_needs_token(const struct http_server *server);

// For a route that needs a role: checks the token, fills in the caller, and counts the request against their limit.
MUST_USE bool access_admit(struct request *request);

// `action` completes "... needs the writer role".
MUST_USE bool access_require(struct request *request, enum role role, const char *action);
