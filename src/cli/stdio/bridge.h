// MCP on stdio, passed on to a server's streamable HTTP endpoint.
#pragma once

#include "cli/settings.h"

// Returns when stdin has ended and every call has been answered. A server that is down fails each request, not this.
MUST_USE bool bridge_run(const struct settings *settings, struct error *err);
