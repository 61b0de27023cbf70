// The names of well-known providers.
#pragma once

#include "trace/event_tables.h"

// "Windows Kernel" for every kernel event. NULL for a provider that is not well known.
const char *well_known_provider_name(const struct event_identity *identity);

// The GUID that an EventSource or a TraceLogging provider derives from its name, whatever its letter case.
MUST_USE bool provider_guid_of_name(const char *name, struct guid *guid);
