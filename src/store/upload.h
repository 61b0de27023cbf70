// Getting a trace in: streamed to disk and hashed on the way, at constant memory. One thread at a time may use an
// upload.
#pragma once

#include "store/traces.h"

#define UPLOAD_SIZE_UNKNOWN UINT64_MAX

enum { UPLOAD_NAME_SIZE = 256, UPLOAD_ID_SIZE = 33, UPLOAD_METADATA_SIZE = 4097 };

struct upload_request {
    const char *name;   // any folders before it are dropped
    uint64_t size;      // or UPLOAD_SIZE_UNKNOWN
    const char *sha256; // what the bytes must hash to, or NULL
    bool is_private;
    const char *metadata; // for resumable_create, which keeps it for the status; or NULL
};

struct upload_result {
    char trace_id[TRACE_ID_SIZE];
    char sha256[SHA256_TEXT_SIZE];
    char name[UPLOAD_NAME_SIZE];
    uint64_t size;
    bool is_new; // false if the caller could already see these bytes
};

struct upload;

// Quick. Needs the writer role. Where the size is known, this is what refuses it: ERROR_CODE_TOO_LARGE for
// --max-upload or the user's quota, and ERROR_CODE_NO_SPACE for the disk.
MUST_USE struct upload *upload_begin(struct store *store, const struct caller *caller,
                                     const struct upload_request *request, struct error *err);

// Also fails once a limit is passed, and with ERROR_CODE_BAD_TRACE if the first bytes are neither ETL nor an archive.
MUST_USE bool upload_write(struct upload *upload, const void *bytes, size_t size, struct error *err);

// For a form whose fields follow its file. `sha256` may be NULL. Nothing that the request asked for is taken back.
MUST_USE bool upload_amend(struct upload *upload, const char *sha256, bool is_private, struct error *err);

// Waits for the disk, so call it on a worker. After success the trace survives a crash. The upload must still be
// closed.
MUST_USE bool upload_finish(struct upload *upload, struct upload_result *result, struct error *err);

// Discards the bytes of an unfinished upload, unless it is resumable. Takes NULL.
void upload_close(struct upload *upload);

// Resumable uploads, for tus. One belongs to the user who created it, outlives a restart, and expires when idle.

struct resumable_status {
    char id[UPLOAD_ID_SIZE];
    uint64_t offset, size;
    int64_t expires_unix_us;
    bool is_finished;
    struct upload_result result; // if finished; else only its name
    char metadata[UPLOAD_METADATA_SIZE];
};

// The size must be known.
MUST_USE bool resumable_create(struct store *store, const struct caller *caller, const struct upload_request *request,
                               struct resumable_status *status, struct error *err);
MUST_USE bool resumable_get_status(struct store *store, const struct caller *caller, const char *id,
                                   struct resumable_status *status, struct error *err);

// ERROR_CODE_CONFLICT unless `offset` is where it stands. It takes over from an earlier connection that is still open,
// whose writes then fail. Write, call upload_finish if upload_is_whole, and close.
MUST_USE struct upload *resumable_continue(struct store *store, const struct caller *caller, const char *id,
                                           uint64_t offset, struct error *err);
MUST_USE bool resumable_delete(struct store *store, const struct caller *caller, const char *id, struct error *err);

bool upload_is_whole(const struct upload *upload);

// A ticket is the secret in a one-time upload URL, BASE/upload/TICKET/NAME. It stands in for its maker's token.

enum { UPLOAD_TICKET_SIZE = 65 };

struct upload_ticket {
    char secret[UPLOAD_TICKET_SIZE];
    int64_t expires_unix_us;
};

// The request's name, if any, and its SHA-256 and privacy bind the upload. Its size is ignored.
MUST_USE bool upload_ticket_create(struct store *store, const struct caller *caller,
                                   const struct upload_request *request, unsigned lifetime_seconds,
                                   struct upload_ticket *ticket, struct error *err);

// As upload_begin, and gives the maker. A finished upload spends the ticket; a broken one may be tried again.
// An unknown, spent or expired ticket is ERROR_CODE_NOT_FOUND.
MUST_USE struct upload *upload_begin_with_ticket(struct store *store, const char *secret,
                                                 const struct upload_request *request, struct caller *maker,
                                                 struct error *err);
