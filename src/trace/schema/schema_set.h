// Schemas by provider, event id and version, and the readers that add to them.
#pragma once

#include "base/guid.h"
#include "base/map.h"
#include "trace/schema/schema.h"

// Starts at zero but for `arena`. The first name or schema given for a key stays.
struct schema_set {
    struct arena *arena;
    struct map provider_numbers;
    ARRAY(const char *) provider_names;
    struct map schema_numbers;
    ARRAY(const struct event_schema *) schemas;
};

// The two halves of a GUID, as the key of a map.
#define GUID_KEY(guid) load_le64((guid)->bytes), load_le64((guid)->bytes + 8)

// `name` may be NULL. It must outlast the set, as must what a schema points to.
void schema_set_add_provider(struct schema_set *set, const struct guid *provider, const char *name);
void schema_set_add(struct schema_set *set, const struct guid *provider, unsigned id, unsigned version,
                    struct event_schema schema);

// NULL if absent.
const char *schema_set_provider_name(const struct schema_set *set, const struct guid *provider);
const struct event_schema *schema_set_find(const struct schema_set *set, const struct guid *provider, unsigned id,
                                           unsigned version);
