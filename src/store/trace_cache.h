// The traces in memory and on their way there: reference counted, and dropped least recently used first.
#pragma once

#include "store/state.h"

struct trace_cache *trace_cache_create(struct store *store);
void trace_cache_destroy(struct trace_cache *cache);

// Whether a trace is loaded, by its reference.
bool trace_cache_holds(struct trace_cache *cache, const char *reference);

// Whether a load or a trace needs the derived folder of that key.
bool trace_cache_uses(struct trace_cache *cache, const char *key);

// Forgets a trace, and returns whether it was loaded. A load of it stops if nobody is waiting, or it was deleted.
bool trace_cache_drop(struct trace_cache *cache, const char *reference, bool was_deleted);

struct store_metrics trace_cache_get_metrics(struct trace_cache *cache);
