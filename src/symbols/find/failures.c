#include "symbols/find/failures.h"

#include "base/json_reader.h"
#include "base/log.h"
#include "base/platform/system.h"
#include "base/sort.h"
#include "base/whole_file.h"
#include "symbols/find/staging.h"
#include "symbols/service_state.h"

enum { MAX_RECORD_SIZE = 16384, WRITES_BETWEEN_SWEEPS = 4096 };

static bool is_switched_on(const struct symbol_service *service) {
    return service->settings.remembers_failures && *service->folders.failures;
}

// False for a record that has expired or is damaged.
static bool read_failure(struct arena *arena, const struct symbol_service *service, const char *name,
                         struct failure *failure) {
    struct error ignored = {0};
    struct bytes bytes;
    const char *path = arena_format(arena, "%s/%s", service->folders.failures, name);
    cJSON *record = whole_file_read(arena, path, MAX_RECORD_SIZE, &bytes, &ignored) ? json_read(bytes, &ignored) : NULL;
    const char *result = json_member_string(record, "result");
    struct attempt attempt = {ATTEMPT_NOT_FOUND, json_member_string(record, "place"),
                              json_member_string(record, "detail"), json_member_string(record, "nextStep"), true};
    while (result && attempt.result < ATTEMPT_PENDING && strcmp(result, attempt_result_name(attempt.result)) != 0) {
        attempt.result++;
    }
    const struct symbol_settings *settings = &service->settings;
    double lasts_us =
        (attempt.result == ATTEMPT_NOT_FOUND ? settings->not_found_seconds : settings->outage_seconds) * 1e6;
    double failed_us = cJSON_GetNumberValue(json_member(record, "unixUs")), now_us = (double)system_unix_us();
    bool holds = result && attempt.result < ATTEMPT_PENDING && failed_us <= now_us && now_us < failed_us + lasts_us;
    if (holds) {
        *failure = (struct failure){attempt_copy(arena, attempt), (int64_t)(failed_us + lasts_us)};
    }
    cJSON_Delete(record);
    return holds;
}

bool failure_recall(struct arena *arena, const struct symbol_service *service, const char *subject,
                    struct attempt *attempt) {
    struct failure failure;
    bool holds = is_switched_on(service) && read_failure(arena, service, stable_name(arena, subject), &failure);
    if (holds) {
        *attempt = failure.attempt;
    }
    return holds;
}

void failure_remember(struct symbol_service *service, const char *subject, const struct attempt *attempt) {
    if (!is_switched_on(service) || attempt->is_remembered || atomic_load(&service->is_stopping)) {
        return;
    }
    struct arena arena = {0};
    struct error ignored = {0};
    if (atomic_fetch_add(&service->failures_written, 1) % WRITES_BETWEEN_SWEEPS == WRITES_BETWEEN_SWEEPS - 1 &&
        failures_list(&arena, service).count > FAILURES_MAX - WRITES_BETWEEN_SWEEPS) {
        path_remove(service->folders.failures, &ignored);
    }
    struct json_writer out = {.text.arena = &arena};
    json_begin_object(&out, NULL);
    json_int(&out, "unixUs", system_unix_us());
    json_string(&out, "result", attempt_result_name(attempt->result));
    json_string(&out, "place", attempt->place);
    json_optional_string(&out, "detail", attempt->detail);
    json_optional_string(&out, "nextStep", attempt->next_step);
    json_end_object(&out);
    const char *path = arena_format(&arena, "%s/%s", service->folders.failures, stable_name(&arena, subject));
    if (arena.failed || !folder_create(service->folders.failures, &ignored) ||
        !whole_file_write(path, out.text.chars, out.text.size, &ignored)) {
        log_event(LOG_LEVEL_DEBUG, "a failed download was not remembered", "cause", ignored.cause, NULL);
    }
    arena_deinit(&arena);
}

static int compare_places(const void *a, const void *b, UNUSED const void *context) {
    return strcmp(((const struct failure *)a)->attempt.place, ((const struct failure *)b)->attempt.place);
}

struct failures failures_list(struct arena *arena, const struct symbol_service *service) {
    struct failures failures = {0};
    struct folder_listing listing = {0};
    struct error ignored = {0};
    bool exists = is_switched_on(service) && folder_list(arena, service->folders.failures, &listing, &ignored);
    for (size_t i = 0; exists && i < listing.count && !arena->failed; i++) {
        struct failure failure;
        const char *path = arena_format(arena, "%s/%s", service->folders.failures, listing.items[i].name);
        if (strchr(listing.items[i].name, '.')) { // still being written
            continue;
        }
        if (read_failure(arena, service, listing.items[i].name, &failure)) {
            ARRAY_PUSH(arena, &failures, failure);
        } else if (!arena->failed) {
            path_remove(path, &ignored);
        }
    }
    SORT_ARRAY(arena, &failures, compare_places, NULL);
    return failures;
}

bool failures_clear(const struct symbol_service *service, struct error *err) {
    return !*service->folders.failures || path_remove(service->folders.failures, err);
}
