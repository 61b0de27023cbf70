#include "mcp/patient_call.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/platform/system.h"
#include "base/timed_wait.h"
#include "mcp/tool_runner.h"
#include "tools/spelling.h"

enum { MAX_STEPS = 32, TICK_MS = 50, NS_PER_MS = 1000000 };

struct step {
    char phase[64];
    uint64_t done, total;
};

// Those that the waiter has not passed on: of each phase the first and the latest.
struct steps {
    struct step items[MAX_STEPS];
    size_t count;
};

struct patient_call {
    struct patient_call *next; // the newest is first
    struct patient_calls *calls;
    struct caller caller;
    struct tool_request request;
    cJSON *args;
    const char *key; // the same for calls that may stand in for each other
    char request_id[LOG_REQUEST_ID_SIZE];
    int64_t deadline_ns; // of its holder
    atomic_bool is_cancelled;

    // The worker's until it is done.
    struct arena arena;
    bool has_answer;
    struct tool_answer answer;
    struct error err;

    // Under the lock.
    pthread_cond_t changed;
    bool is_held, is_done;
    int64_t done_ns;
    struct step latest;
    struct steps steps;
};

struct patient_calls {
    const struct tool_services *services;
    struct worker_pool *pool;
    pthread_mutex_t lock;
    struct patient_call *first;
};

struct patient_calls *patient_calls_create(const struct tool_services *services, struct worker_pool *pool,
                                           struct error *err) {
    struct patient_calls *calls = memory_alloc(sizeof *calls);
    if (!calls) {
        error_set_out_of_memory(err);
        return NULL;
    }
    *calls = (struct patient_calls){services, pool};
    pthread_mutex_init(&calls->lock, NULL);
    return calls;
}

static void destroy(struct patient_call *call) {
    pthread_cond_destroy(&call->changed);
    cJSON_Delete(call->args);
    arena_deinit(&call->arena);
    memory_free(call);
}

// With the lock held. Destroys the finished calls that nobody holds or is likely to come back for.
static void sweep(struct patient_calls *calls) {
    int64_t oldest_ns = system_monotonic_ns() - (int64_t)PATIENT_KEPT_SECONDS * 1000 * NS_PER_MS;
    size_t kept = 0;
    for (struct patient_call **link = &calls->first; *link;) {
        struct patient_call *call = *link;
        if (call->is_done && !call->is_held &&
            (call->is_cancelled || call->done_ns < oldest_ns || ++kept > PATIENT_MAX_KEPT)) {
            *link = call->next;
            destroy(call);
        } else {
            link = &call->next;
        }
    }
}

void patient_calls_destroy(struct patient_calls *calls) {
    if (!calls) {
        return;
    }
    for (bool has_any = true; has_any; system_sleep_ms(has_any ? 5 : 0)) {
        pthread_mutex_lock(&calls->lock);
        for (struct patient_call *call = calls->first; call; call = call->next) {
            call->is_cancelled = true;
        }
        sweep(calls);
        has_any = calls->first != NULL;
        pthread_mutex_unlock(&calls->lock);
    }
    pthread_mutex_destroy(&calls->lock);
    memory_free(calls);
}

static void note_step(void *context, const char *phase, uint64_t done, uint64_t total) {
    struct patient_call *call = context;
    struct steps *steps = &call->steps;
    pthread_mutex_lock(&call->calls->lock);
    bool is_new = strncmp(call->latest.phase, phase, sizeof call->latest.phase - 1) != 0;
    if (is_new) {
        (void)snprintf(call->latest.phase, sizeof call->latest.phase, "%s", phase);
        pthread_cond_signal(&call->changed);
    }
    call->latest.done = done;
    call->latest.total = total;
    bool replaces = !is_new && steps->count > 1 && strcmp(steps->items[steps->count - 2].phase, phase) == 0;
    steps->count += !replaces && steps->count < MAX_STEPS;
    steps->items[steps->count - 1] = call->latest;
    pthread_mutex_unlock(&call->calls->lock);
}

static bool is_cancelled(void *call) {
    return ((struct patient_call *)call)->is_cancelled;
}

static void work(void *context) {
    struct patient_call *call = context;
    struct patient_calls *calls = call->calls;
    struct progress progress = {note_step, is_cancelled, call};
    call->request.progress = &progress;
    log_set_request_id(call->request_id);
    call->has_answer = tool_run_apart(calls->services, &call->request, &call->arena, &call->answer, &call->err);
    log_set_request_id(NULL);
    pthread_mutex_lock(&calls->lock);
    call->request.progress = NULL;
    call->is_done = true;
    call->done_ns = system_monotonic_ns();
    pthread_cond_signal(&call->changed);
    sweep(calls);
    pthread_mutex_unlock(&calls->lock);
}

// A client may be more or less patient the second time.
static const char *key_of(struct arena *arena, const struct tool_request *request) {
    const struct caller *caller = request->caller;
    struct text key = {.arena = arena};
    text_format(&key, "%s\n%s\n%d\n%s", caller->name, caller->credential, (int)caller->role, request->tool->name);
    for (const cJSON *arg = request->args ? request->args->child : NULL; arg; arg = arg->next) {
        char *value = cJSON_PrintUnformatted(arg);
        arena->failed |= !value;
        if (value && !spelling_equal(arg->string, "waitMs")) {
            text_format(&key, "\n%zu %s %s", strlen(arg->string), arg->string, value);
        }
        cJSON_free(value);
    }
    return text_chars(&key);
}

static struct patient_call *create(struct patient_calls *calls, const struct tool_request *request) {
    struct patient_call *call = memory_alloc(sizeof *call);
    if (!call) {
        return NULL;
    }
    *call = (struct patient_call){
        NULL, calls, *request->caller, *request, cJSON_Duplicate(request->args, true), .is_held = true};
    pthread_cond_init(&call->changed, NULL);
    call->request.caller = &call->caller;
    call->request.args = call->args;
    call->key = key_of(&call->arena, request);
    (void)snprintf(call->request_id, sizeof call->request_id, "%s", log_request_id());
    int64_t wait_ms;
    (void)tool_read_wait_ms(&call->arena, request->args, &wait_ms);
    call->deadline_ns = request->received_ns + wait_ms * NS_PER_MS;
    if (call->arena.failed || (request->args && !call->args)) {
        destroy(call);
        return NULL;
    }
    return call;
}

// Takes over the same call if one was left, and otherwise lists the new one.
static struct patient_call *hold(struct patient_calls *calls, struct patient_call *newcomer) {
    pthread_mutex_lock(&calls->lock);
    sweep(calls);
    struct patient_call *call = calls->first;
    while (call && (call->is_held || call->is_cancelled || strcmp(call->key, newcomer->key) != 0)) {
        call = call->next;
    }
    if (call) {
        call->is_held = true;
        call->deadline_ns = newcomer->deadline_ns;
    } else {
        newcomer->next = calls->first;
        calls->first = call = newcomer;
    }
    pthread_mutex_unlock(&calls->lock);
    return call;
}

static void let_go(struct patient_call *call, bool is_wanted_later) {
    struct patient_calls *calls = call->calls;
    pthread_mutex_lock(&calls->lock);
    call->is_held = false;
    call->is_cancelled = !is_wanted_later;
    sweep(calls);
    pthread_mutex_unlock(&calls->lock);
}

void patient_call_cancel(struct patient_call *call) {
    if (call) {
        let_go(call, false);
    }
}

struct patient_call *patient_call_begin(struct patient_calls *calls, const struct tool_request *request,
                                        struct error *err) {
    struct patient_call *newcomer = create(calls, request);
    if (!newcomer) {
        error_set_out_of_memory(err);
        return NULL;
    }
    struct patient_call *call = hold(calls, newcomer);
    if (call != newcomer) {
        destroy(newcomer);
    } else if (!worker_pool_submit(calls->pool, call->caller.name, work, call, err)) {
        pthread_mutex_lock(&calls->lock);
        call->is_done = true;
        pthread_mutex_unlock(&calls->lock);
        let_go(call, false);
        return NULL;
    }
    return call;
}

static bool pass_on_news(struct patient_call *call, const struct progress *progress, struct step *latest) {
    pthread_mutex_lock(&call->calls->lock);
    if (!call->is_done) {
        cond_wait_ms(&call->changed, &call->calls->lock, TICK_MS);
    }
    struct steps steps = call->steps;
    call->steps.count = 0;
    *latest = call->latest;
    bool is_done = call->is_done;
    pthread_mutex_unlock(&call->calls->lock);
    for (size_t i = 0; i < steps.count && progress && progress->report; i++) {
        progress->report(progress->context, steps.items[i].phase, steps.items[i].done, steps.items[i].total);
    }
    return is_done;
}

// A phase that has ended says nothing of the analysis that followed it.
static struct tool_answer still_working(struct arena *arena, struct step step) {
    step = step.done < step.total ? step : (struct step){"analysing"};
    struct json_writer out = {.text.arena = arena};
    json_begin_object(&out, NULL);
    tool_write_loading(&out, step.phase, step.done, step.total,
                       "The work goes on. Make the same call again to join it.");
    json_end_object(&out);
    return (struct tool_answer){text_chars(&out.text), text_chars(&out.text), .is_loading = true};
}

bool patient_call_await(struct patient_call *call, const struct progress *progress, struct arena *arena,
                        struct tool_answer *answer, struct error *err) {
    int64_t until_ns = MAX(call->deadline_ns, system_monotonic_ns()) + (int64_t)PATIENT_GRACE_MS * NS_PER_MS;
    struct step latest = {0};
    bool is_done = false;
    while (!is_done && !progress_is_cancelled(progress) && system_monotonic_ns() < until_ns) {
        is_done = pass_on_news(call, progress, &latest);
    }
    if (is_done && !call->has_answer) {
        *err = call->err;
    } else if (is_done) {
        *answer = tool_answer_copy(arena, call->answer);
    } else if (progress_is_cancelled(progress)) {
        (void)FAIL(err, ERROR_CODE_CANCELLED, "Call again to start it anew.", "The call was cancelled.");
    } else {
        *answer = still_working(arena, latest);
    }
    let_go(call, !is_done && !err->code);
    return !err->code && (!arena->failed || fail_out_of_memory(err));
}
