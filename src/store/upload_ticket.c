// The secrets of one-time upload URLs. Only their hashes are stored.
#include <stdio.h>

#include "base/platform/system.h"
#include "store/incoming.h"

enum { MAX_TICKETS_PER_USER = 1000 };

bool upload_ticket_create(struct store *store, const struct caller *caller, const struct upload_request *request,
                          unsigned lifetime_seconds, struct upload_ticket *ticket, struct error *err) {
    struct upload_request unsized = *request;
    unsized.size = UPLOAD_SIZE_UNKNOWN;
    char hash[SHA256_TEXT_SIZE];
    struct upload *upload =
        random_hex(ticket->secret, sizeof ticket->secret, err) && digest_text(ticket->secret, hash, err)
            ? upload_create(store, caller, &unsized, err)
            : NULL;
    if (!upload) {
        return false;
    }
    int64_t now_us = system_unix_us();
    ticket->expires_unix_us = now_us + lifetime_seconds * US_PER_SECOND;
    struct transaction tx = transaction_begin(store, CATALOG_WRITE, &upload->arena, err);
    upload_check_room(upload, &tx);
    if (first_number(SQL(&tx, "SELECT count(*) FROM tickets WHERE owner = ?1 AND expires_us > ?2",
                         sql_text(caller->name), sql_int(now_us))) >= MAX_TICKETS_PER_USER) {
        (void)FAIL(err, ERROR_CODE_RATE_LIMITED, "Use one, or wait for one to expire.",
                   "You have %d unused upload URLs, which is the limit for one user.", MAX_TICKETS_PER_USER);
    }
    SQL(&tx, "INSERT INTO tickets VALUES (?, ?, ?, ?, ?, ?, ?)", sql_text(hash), sql_text(caller->name),
        sql_text(caller->credential), sql_text(request->name && request->name[0] ? upload->request.name : ""),
        sql_text(upload->request.sha256), sql_int(request->is_private), sql_int(ticket->expires_unix_us));
    bool created = transaction_end(&tx);
    upload_close(upload);
    return created;
}

// A ticket ends with the token that made it, and one made before there were tokens ends with the first.
static bool read_ticket(struct store *store, const char *hash, struct arena *arena, struct upload_request *request,
                        struct caller *maker, struct error *err) {
    struct transaction tx = transaction_begin(store, CATALOG_LOOK_UP, arena, err);
    struct rows rows =
        SQL(&tx,
            "SELECT owner, credential, name, sha256, is_private FROM tickets t "
            "WHERE secret_sha256 = ?1 AND expires_us > ?2 AND NOT EXISTS (SELECT 1 FROM tokens WHERE"
            "  credential = '' OR (id = credential AND (revoked_us OR tokens.expires_us BETWEEN 1 AND ?2)))",
            sql_text(hash), sql_int(system_unix_us()));
    if (!transaction_end(&tx)) {
        return false;
    }
    if (!rows.count) {
        return FAIL(err, ERROR_CODE_NOT_FOUND, "Call create_upload_url for another.",
                    "This upload URL is unknown, has been used or has expired.");
    }
    const struct cell *row = rows.cells;
    *maker = (struct caller){.role = ROLE_WRITER};
    (void)snprintf(maker->name, sizeof maker->name, "%s", row[0].text);
    (void)snprintf(maker->credential, sizeof maker->credential, "%s", row[1].text);
    request->name = row[2].text[0] ? row[2].text : request->name;
    request->sha256 = row[3].text[0] ? row[3].text : request->sha256;
    request->is_private |= row[4].number != 0;
    return true;
}

struct upload *upload_begin_with_ticket(struct store *store, const char *secret, const struct upload_request *request,
                                        struct caller *maker, struct error *err) {
    struct arena arena = {0};
    char hash[SHA256_TEXT_SIZE];
    struct upload_request bound = *request;
    struct upload *upload = digest_text(secret, hash, err) && read_ticket(store, hash, &arena, &bound, maker, err)
                                ? upload_begin(store, maker, &bound, err)
                                : NULL;
    arena_deinit(&arena);
    if (upload) {
        memcpy(upload->ticket_sha256, hash, sizeof hash);
    }
    return upload;
}
