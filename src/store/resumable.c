// Uploads that go on over several connections. The catalog holds what was announced, and the file's size is the offset.
#include <inttypes.h>
#include <stdio.h>

#include "base/platform/system.h"
#include "store/incoming.h"

static bool read_row(struct store *store, const struct caller *caller, const char *id, struct arena *arena,
                     struct upload_request *request, struct resumable_status *status, struct error *err) {
    if (!caller_require(caller, ROLE_WRITER, "Uploading", err)) {
        return false;
    }
    struct transaction tx = transaction_begin(store, CATALOG_LOOK_UP, arena, err);
    struct rows rows = SQL(&tx,
                           "SELECT name, sha256, size, is_private, expires_us, is_finished, is_new, metadata "
                           "FROM resumables WHERE id = ?1 AND owner = ?2",
                           sql_text(id), sql_text(caller->name));
    if (!transaction_end(&tx)) {
        return false;
    }
    if (!rows.count) {
        return FAIL(err, ERROR_CODE_NOT_FOUND, "Start a new upload.", "There is no such upload; it may have expired.");
    }
    const struct cell *row = rows.cells;
    *request = (struct upload_request){row[0].text, (uint64_t)row[2].number, row[1].text, row[3].number};
    *status = (struct resumable_status){
        .size = request->size, .expires_unix_us = row[4].number, .is_finished = row[5].number};
    (void)snprintf(status->id, sizeof status->id, "%s", id);
    (void)snprintf(status->result.name, sizeof status->result.name, "%s", request->name);
    (void)snprintf(status->metadata, sizeof status->metadata, "%s", row[7].text);
    if (status->is_finished) {
        status->offset = status->result.size = request->size;
        status->result.is_new = row[6].number;
        (void)snprintf(status->result.sha256, SHA256_TEXT_SIZE, "%s", request->sha256);
        (void)snprintf(status->result.trace_id, TRACE_ID_SIZE, "%.*s", TRACE_ID_SIZE - 1, request->sha256);
    }
    return true;
}

bool resumable_create(struct store *store, const struct caller *caller, const struct upload_request *request,
                      struct resumable_status *status, struct error *err) {
    if (request->size == UPLOAD_SIZE_UNKNOWN) {
        return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Send Upload-Length.", "A resumable upload needs its size.");
    }
    char id[UPLOAD_ID_SIZE];
    struct upload *upload = random_hex(id, sizeof id, err) ? upload_create(store, caller, request, err) : NULL;
    if (!upload) {
        return false;
    }
    struct transaction tx = transaction_begin(store, CATALOG_WRITE, &upload->arena, err);
    upload_check_room(upload, &tx);
    struct parameter owner = sql_text(caller->name);
    if (first_number(SQL(&tx, "SELECT count(*) FROM resumables WHERE owner = ?1 AND NOT is_finished", owner)) >=
        MAX_RESUMABLES_PER_USER) {
        (void)FAIL(err, ERROR_CODE_RATE_LIMITED, "Finish or delete one; idle ones expire after a day.",
                   "You have %d unfinished uploads, which is the limit for one user.", MAX_RESUMABLES_PER_USER);
    }
    SQL(&tx,
        "INSERT INTO resumables (id, owner, name, sha256, size, is_private, expires_us, metadata) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        sql_text(id), owner, sql_text(upload->request.name), sql_text(upload->request.sha256),
        sql_int((int64_t)request->size), sql_int(request->is_private),
        sql_int(system_unix_us() + RESUMABLE_IDLE_HOURS * US_PER_HOUR),
        sql_text(request->metadata ? request->metadata : ""));
    bool created =
        transaction_end(&tx) && read_row(store, caller, id, &upload->arena, &(struct upload_request){0}, status, err);
    upload_close(upload);
    return created;
}

// With the incoming file's lock held. The row is read again, since the last writer may just have finished.
static bool read_status(struct store *store, const struct caller *caller, const struct incoming *incoming,
                        struct arena *arena, struct resumable_status *status, struct error *err) {
    const char *path = store_path(store, arena, "incoming", incoming->id);
    if (!read_row(store, caller, incoming->id, arena, &(struct upload_request){0}, status, err)) {
        return false;
    }
    struct file_info info = {.size = incoming->size};
    if (!status->is_finished) {
        status->offset = incoming->writer || path_get_info(path, &info, &(struct error){0}) ? info.size : 0;
    }
    return true;
}

static bool take_over(struct upload *upload, uint64_t offset, struct error *err) {
    struct incoming *incoming = upload->incoming;
    struct resumable_status status;
    if (!read_status(upload->store, &upload->caller, incoming, &upload->arena, &status, err)) {
        return false;
    }
    if (status.is_finished || status.offset != offset) {
        return FAIL(err, ERROR_CODE_CONFLICT, "Ask for its offset, and go on from there.",
                    "The upload stands at byte %" PRIu64 "%s.", status.offset, status.is_finished ? ", its end" : "");
    }
    incoming_end_writing(incoming);
    if (incoming->digest.size > offset) {
        digest_deinit(&incoming->digest);
    }
    upload->offset = incoming->size = offset;
    incoming->file = file_open(upload->path, FILE_MODE_APPEND, err);
    incoming->writer = incoming->file ? upload : NULL;
    return incoming->file != NULL;
}

struct upload *resumable_continue(struct store *store, const struct caller *caller, const char *id, uint64_t offset,
                                  struct error *err) {
    struct arena arena = {0};
    struct upload_request request;
    struct upload *upload = read_row(store, caller, id, &arena, &request, &(struct resumable_status){0}, err)
                                ? upload_create(store, caller, &request, err)
                                : NULL;
    arena_deinit(&arena);
    if (!upload) {
        return NULL;
    }
    upload->is_resumable = true;
    upload->path = store_path(store, &upload->arena, "incoming", id);
    upload->incoming = incoming_acquire(store, id);
    bool ok = upload->incoming || fail_out_of_memory(err);
    if (ok) {
        pthread_mutex_lock(&upload->incoming->lock);
        ok = take_over(upload, offset, err);
        pthread_mutex_unlock(&upload->incoming->lock);
    }
    if (!ok) {
        upload_close(upload);
    }
    return ok ? upload : NULL;
}

static struct incoming *lock_own(struct store *store, const struct caller *caller, const char *id, struct arena *arena,
                                 struct error *err) {
    if (!read_row(store, caller, id, arena, &(struct upload_request){0}, &(struct resumable_status){0}, err)) {
        return NULL;
    }
    struct incoming *incoming = incoming_acquire(store, id);
    if (incoming) {
        pthread_mutex_lock(&incoming->lock);
    } else {
        error_set_out_of_memory(err);
    }
    return incoming;
}

static void unlock(struct store *store, struct incoming *incoming, bool is_done) {
    if (incoming) {
        pthread_mutex_unlock(&incoming->lock);
        incoming_release(store, incoming, is_done);
    }
}

static bool get_status(struct store *store, const struct caller *caller, const char *id,
                       struct resumable_status *status, struct error *err) {
    struct arena arena = {0};
    struct incoming *incoming = lock_own(store, caller, id, &arena, err);
    bool ok = incoming && read_status(store, caller, incoming, &arena, status, err);
    unlock(store, incoming, false);
    arena_deinit(&arena);
    return ok;
}

// A client that hears of a full offset takes the upload for done, so one that was cut off just then is finished here.
bool resumable_get_status(struct store *store, const struct caller *caller, const char *id,
                          struct resumable_status *status, struct error *err) {
    if (!get_status(store, caller, id, status, err)) {
        return false;
    }
    if (status->is_finished || status->offset < status->size) {
        return true;
    }
    struct error failure = {0};
    struct upload *upload = resumable_continue(store, caller, id, status->offset, &failure);
    (void)(upload && upload_finish(upload, &status->result, &failure));
    upload_close(upload);
    if (get_status(store, caller, id, status, &(struct error){0}) && status->is_finished) {
        return true;
    }
    *err = failure;
    return FAIL(err, ERROR_CODE_UNAVAILABLE, failure.next_step, "The upload could not be finished.");
}

bool resumable_delete(struct store *store, const struct caller *caller, const char *id, struct error *err) {
    struct arena arena = {0};
    struct incoming *incoming = lock_own(store, caller, id, &arena, err);
    bool deleted = false;
    if (incoming) {
        incoming_end_writing(incoming);
        struct transaction tx = transaction_begin(store, CATALOG_WRITE, &arena, err);
        SQL(&tx, "DELETE FROM resumables WHERE id = ?1", sql_text(id));
        deleted = transaction_end(&tx);
    }
    if (deleted) {
        remove_quietly(store_path(store, &arena, "incoming", id));
    }
    unlock(store, incoming, deleted);
    arena_deinit(&arena);
    return deleted;
}
