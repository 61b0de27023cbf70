#include "symbols/caches.h"

#include "symbols/lookup.h"
#include "symbols/service_state.h"

struct processed_files symbol_service_processed_files(struct arena *arena, const struct symbol_service *service) {
    return *service->folders.processed ? processed_list(arena, service->folders.processed)
                                       : (struct processed_files){0};
}

void symbol_service_clear_processed(struct arena *arena, struct symbol_service *service) {
    symbol_service_forget(service, NULL);
    struct processed_files files = symbol_service_processed_files(arena, service);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = arena_format(arena, "%s/%s", service->folders.processed, files.items[i].name);
        if (!arena->failed) {
            path_remove(path, &(struct error){0});
        }
    }
}
