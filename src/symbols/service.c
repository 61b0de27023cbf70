#include "symbols/service.h"

#include "base/memory.h"
#include "base/utf8.h"

struct symbol_service {
    struct arena arena;
    struct symbol_settings settings;
    const char *cache_folder;
};

struct symbol_service *symbol_service_create(const struct symbol_settings *settings, struct error *err) {
    struct symbol_service *service = memory_alloc(sizeof *service);
    if (!service) {
        error_set_out_of_memory(err);
        return NULL;
    }
    service->settings = *settings;
    service->cache_folder = arena_format(&service->arena, "%s/symbols", settings->data_folder);
    return service;
}

void symbol_service_destroy(struct symbol_service *service) {
    if (service) {
        arena_deinit(&service->arena);
        memory_free(service);
    }
}

const char *symbol_service_path(struct arena *arena, const struct symbol_context *context) {
    struct text path = {.arena = arena};
    for (size_t i = 0; context->service && i < context->service->settings.path.count; i++) {
        text_format(&path, "%s%s", i ? ";" : "", context->service->settings.path.items[i]);
    }
    return text_chars(&path);
}

const char *symbol_service_cache_folder(const struct symbol_service *service) {
    return service ? service->cache_folder : "";
}

void symbol_service_write_configuration(const struct symbol_context *context, struct json_writer *out,
                                        const char *key) {
    const char *path = symbol_service_path(out->text.arena, context);
    json_begin_object(out, key);
    json_string(out, "symbolPath", path);
    json_end_object(out);
}

bool symbol_file_name_is_wanted(const char *name) {
    static const char *const endings[] = {".pdb", ".pd_", ".pdz", ".dll", ".dl_", ".exe", ".ex_", ".sys", ".sy_"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (fold_ends_with(name, endings[i])) {
            return true;
        }
    }
    return false;
}
