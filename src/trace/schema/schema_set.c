#include "trace/schema/schema_set.h"

void schema_set_add_provider(struct schema_set *set, const struct guid *provider, const char *name) {
    name = name && *name ? name : NULL;
    uint32_t number = map_get(&set->provider_numbers, GUID_KEY(provider), 0);
    if (!number && ARRAY_PUSH(set->arena, &set->provider_names, name)) {
        map_put(set->arena, &set->provider_numbers, GUID_KEY(provider), (uint32_t)set->provider_names.count);
    } else if (number && !set->provider_names.items[number - 1]) {
        set->provider_names.items[number - 1] = name;
    }
}

static uint64_t event_key(unsigned id, unsigned version) {
    return (uint64_t)id << 32 | version;
}

void schema_set_add(struct schema_set *set, const struct guid *provider, unsigned id, unsigned version,
                    struct event_schema schema) {
    schema_set_add_provider(set, provider, NULL);
    if (schema_set_find(set, provider, id, version)) {
        return;
    }
    const struct event_schema *kept = arena_copy(set->arena, &schema, sizeof schema);
    uint32_t number = map_get(&set->provider_numbers, GUID_KEY(provider), 0);
    if (kept && number && ARRAY_PUSH(set->arena, &set->schemas, kept)) {
        map_put(set->arena, &set->schema_numbers, number, event_key(id, version), (uint32_t)set->schemas.count);
    }
}

const char *schema_set_provider_name(const struct schema_set *set, const struct guid *provider) {
    uint32_t number = map_get(&set->provider_numbers, GUID_KEY(provider), 0);
    return number ? set->provider_names.items[number - 1] : NULL;
}

const struct event_schema *schema_set_find(const struct schema_set *set, const struct guid *provider, unsigned id,
                                           unsigned version) {
    uint32_t provider_number = map_get(&set->provider_numbers, GUID_KEY(provider), 0);
    uint32_t number = map_get(&set->schema_numbers, provider_number, event_key(id, version), 0);
    return number ? set->schemas.items[number - 1] : NULL;
}
