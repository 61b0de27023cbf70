#include "base/parallel.h"

#include <pthread.h>

#include "base/memory.h"

struct crew {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    crew_task *task;
    void *context;
    size_t count, started, finished;
    bool stopping;
    unsigned helper_count;
    pthread_t helpers[];
};

// Called and left with the lock held.
static void run_tasks(struct crew *crew) {
    while (crew->started < crew->count) {
        size_t index = crew->started++;
        pthread_mutex_unlock(&crew->lock);
        crew->task(crew->context, index);
        pthread_mutex_lock(&crew->lock);
        if (++crew->finished == crew->count) {
            pthread_cond_broadcast(&crew->changed);
        }
    }
}

static void *help(void *context) {
    struct crew *crew = context;
    pthread_mutex_lock(&crew->lock);
    for (run_tasks(crew); !crew->stopping; run_tasks(crew)) {
        pthread_cond_wait(&crew->changed, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

struct crew *crew_create(unsigned threads) {
    struct crew *crew = threads > 1 ? memory_alloc(sizeof *crew + threads * sizeof(pthread_t)) : NULL;
    if (!crew) {
        return NULL;
    }
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->changed, NULL);
    while (crew->helper_count < threads - 1 &&
           pthread_create(&crew->helpers[crew->helper_count], NULL, help, crew) == 0) {
        crew->helper_count++;
    }
    return crew;
}

void crew_destroy(struct crew *crew) {
    if (!crew) {
        return;
    }
    pthread_mutex_lock(&crew->lock);
    crew->stopping = true;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
    for (unsigned i = 0; i < crew->helper_count; i++) {
        pthread_join(crew->helpers[i], NULL);
    }
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
    memory_free(crew);
}

void crew_run(struct crew *crew, size_t count, crew_task *task, void *context) {
    if (!crew) {
        for (size_t i = 0; i < count; i++) {
            task(context, i);
        }
        return;
    }
    pthread_mutex_lock(&crew->lock);
    crew->task = task;
    crew->context = context;
    crew->count = count;
    crew->started = crew->finished = 0;
    pthread_cond_broadcast(&crew->changed);
    run_tasks(crew);
    while (crew->finished < count) {
        pthread_cond_wait(&crew->changed, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
}
