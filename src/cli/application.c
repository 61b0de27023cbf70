#include "cli/application.h"

#include "base/memory.h"
#include "base/platform/program.h"
#include "base/platform/system.h"
#include "base/text_encoding.h"
#include "symbols/service.h"
#include "trace/schema/catalog.h"

static enum log_level log_level_named(const char *name, enum log_level fallback) {
    static const char *const names[] = {"debug", "info", "warning", "error", "off"};
    for (size_t i = 0; name && i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            return (enum log_level)i;
        }
    }
    return fallback;
}

bool application_complete_settings(struct settings *settings, struct error *err) {
    struct arena *arena = settings->arena;
    struct store_options *store = &settings->store;
    store->data_dir = store->data_dir ? store->data_dir : program_user_data_folder(arena);
    store->workers = store->workers ? store->workers : system_processor_count();
    store->trace_roots = settings->trace_roots.items;
    store->trace_root_count = settings->trace_roots.count;
    const char *inherited = system_environment(arena, "WPRMCP_CACHE_SIZE");
    uint64_t cache_size;
    if (!store->cache_size && inherited && text_to_uint(inherited, &cache_size) && cache_size <= UINT16_MAX) {
        store->cache_size = (unsigned)cache_size;
    }
    settings->memory_limit = settings->memory_limit ? settings->memory_limit : system_memory_size() / 4 * 3;

    struct http_options *http = &settings->http;
    http->tls_password = http->tls_password ? http->tls_password : system_environment(arena, "ETWLENS_TLS_PASSWORD");
    http->oidc.role_map = settings->oidc_roles.items;
    http->oidc.role_map_count = settings->oidc_roles.count;
    http->oidc.ca_file = settings->ca_cert;
    http->oidc.default_role = role_from_name(settings->oidc_default_role);

    struct symbol_settings *symbols = &settings->symbols;
    symbols->data_folder = store->data_dir;
    symbols->ca_file = settings->ca_cert;
    symbols->trace_roots = (struct symbol_texts){settings->trace_roots.items, settings->trace_roots.count};
    return !arena->failed || fail_out_of_memory(err);
}

const char *application_upload_state_folder(struct arena *arena) {
    const char *folder = program_user_data_folder(arena);
    return folder ? arena_format(arena, "%s/unfinished-uploads", folder) : NULL;
}

static bool check_has_data_folder(const struct settings *settings, struct error *err) {
    return settings->store.data_dir ||
           FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Give --data-dir.", "This account has no folder for its data.");
}

struct store *application_open_data(struct settings *settings, struct error *err) {
    if (!application_complete_settings(settings, err) || !check_has_data_folder(settings, err)) {
        return NULL;
    }
    return store_open(&(struct store_options){.data_dir = settings->store.data_dir}, err);
}

bool application_open(struct settings *settings, enum application_kind kind, struct tool_services *services,
                      struct error *err) {
    *services = (struct tool_services){0};
    bool is_server = kind == APPLICATION_SERVER;
    if (!application_complete_settings(settings, err) || (is_server && !check_has_data_folder(settings, err))) {
        return false;
    }
    log_set_level(log_level_named(settings->log_level, is_server ? LOG_LEVEL_INFO : LOG_LEVEL_WARNING));
    memory_set_limit(settings->memory_limit);
    settings->store.is_server = is_server;
    settings->store.skips_index_writing = kind == APPLICATION_ONE_CALL;
    settings->symbols.trusts_callers = !is_server;

    services->schemas = ARENA_NEW(settings->arena, struct schema_library, 1);
    if (!services->schemas) {
        return fail_out_of_memory(err);
    }
    *services->schemas = (struct schema_library){settings->manifest_folders.items, settings->manifest_folders.count};
    services->call_seconds = is_server ? settings->call_seconds : 0;
    services->store = store_open(&settings->store, err);
    services->symbols = services->store ? symbol_service_create(&settings->symbols, err) : NULL;
    return services->symbols != NULL;
}

void application_close(struct tool_services *services) {
    if (services->store) {
        store_close(services->store);
    }
    if (services->symbols) {
        symbol_service_destroy(services->symbols);
    }
    *services = (struct tool_services){0};
}
