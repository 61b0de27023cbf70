#include "store/incoming.h"

#include <stdio.h>

#include "base/memory.h"

struct incoming_list {
    pthread_mutex_t lock;
    struct incoming *first;
};

struct incoming_list *incoming_list_create(void) {
    struct incoming_list *list = memory_alloc(sizeof *list);
    if (list) {
        pthread_mutex_init(&list->lock, NULL);
    }
    return list;
}

static void remove_at(struct incoming **link) {
    struct incoming *incoming = *link;
    *link = incoming->next;
    digest_deinit(&incoming->digest);
    pthread_mutex_destroy(&incoming->lock);
    memory_free(incoming);
}

void incoming_list_destroy(struct incoming_list *list) {
    if (list) {
        while (list->first) {
            remove_at(&list->first);
        }
        pthread_mutex_destroy(&list->lock);
        memory_free(list);
    }
}

static struct incoming **find_link(struct incoming_list *list, const char *id) {
    struct incoming **link = &list->first;
    while (*link && strcmp((*link)->id, id) != 0) {
        link = &(*link)->next;
    }
    return link;
}

struct incoming *incoming_acquire(struct store *store, const char *id) {
    pthread_mutex_lock(&store->incoming->lock);
    struct incoming **link = find_link(store->incoming, id);
    struct incoming *incoming = *link ? *link : memory_alloc(sizeof *incoming);
    if (incoming && !*link) {
        (void)snprintf(incoming->id, sizeof incoming->id, "%s", id);
        pthread_mutex_init(&incoming->lock, NULL);
        *link = incoming;
    }
    if (incoming) {
        incoming->references++;
    }
    pthread_mutex_unlock(&store->incoming->lock);
    return incoming;
}

void incoming_release(struct store *store, struct incoming *incoming, bool is_done) {
    pthread_mutex_lock(&store->incoming->lock);
    incoming->is_finished |= is_done;
    if (!--incoming->references && (incoming->is_finished || !incoming->digest.size)) {
        remove_at(find_link(store->incoming, incoming->id));
    }
    pthread_mutex_unlock(&store->incoming->lock);
}

void incoming_end_writing(struct incoming *incoming) {
    file_close(incoming->file);
    incoming->file = NULL;
    incoming->writer = NULL;
}

bool incoming_forget_if_idle(struct store *store, const char *id) {
    struct arena arena = {0};
    pthread_mutex_lock(&store->incoming->lock);
    struct incoming **link = find_link(store->incoming, id);
    bool is_idle = !*link || !(*link)->references;
    if (is_idle && *link) {
        remove_at(link);
    }
    if (is_idle) {
        remove_quietly(store_path(store, &arena, "incoming", id));
    }
    pthread_mutex_unlock(&store->incoming->lock);
    arena_deinit(&arena);
    return is_idle;
}
