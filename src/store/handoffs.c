#include "store/handoffs.h"

#include "base/byte_size.h"
#include "store/audit.h"
#include "store/quota.h"
#include "store/trace_rows.h"
#include "store/trace_source.h"

bool handoff_save(struct store *store, const struct caller *caller, const char *id, const char *json,
                  const struct trace_listing *cited, struct error *err) {
    size_t size = strlen(json);
    if (size > HANDOFF_MAX_SIZE) {
        return FAIL(err, ERROR_CODE_TOO_LARGE, "Give fewer calls, or a smaller `top` in them.",
                    "The handoff takes %s, and the limit is %s.", byte_size_text(size).chars,
                    byte_size_text(HANDOFF_MAX_SIZE).chars);
    }
    struct arena arena = {0};
    struct transaction tx = transaction_begin(store, CATALOG_WRITE, &arena, err);
    uint64_t left = quota_left(store, &tx, caller->name);
    (void)(transaction_ok(&tx) && quota_check(store, size, left, err));
    SQL(&tx, "INSERT INTO handoffs VALUES (?, ?, ?, ?)", sql_text(id), sql_text(caller->name), sql_int((int64_t)size),
        sql_text(json));
    for (size_t i = 0; i < cited->count; i++) {
        int64_t row = trace_row_require(&tx, caller, &cited->items[i]);
        SQL(&tx, "INSERT OR IGNORE INTO citations VALUES (?, ?)", sql_text(id), sql_int(row));
    }
    bool saved = transaction_end(&tx);
    if (saved) {
        audit_record(store, caller, "handoff", "handoff", id, "trace", cited->items[0].reference, NULL);
    }
    arena_deinit(&arena);
    return saved;
}

const char *handoff_read(struct store *store, const struct caller *caller, const char *id, struct arena *arena,
                         struct error *err) {
    if (!caller_require(caller, ROLE_READER, "Reading a handoff", err)) {
        return NULL;
    }
    struct transaction tx = transaction_begin(store, CATALOG_SCAN, arena, err);
    struct rows found = SQL(&tx, "SELECT json FROM handoffs WHERE id = lower(?1)", sql_text(id));
    struct rows cited = SQL(&tx,
                            "SELECT reference, sha256 != '', NOT is_private OR owner = ?2 OR ?3 "
                            "FROM citations JOIN traces ON id = trace WHERE handoff = lower(?1)",
                            sql_text(id), sql_text(caller->name), sql_int(caller->role == ROLE_ADMIN));
    if (!transaction_end(&tx)) {
        return NULL;
    }
    bool is_visible = found.count;
    for (size_t i = 0; i < cited.count; i++) {
        const struct cell *row = row_at(cited, i);
        is_visible = is_visible && (row[1].number ? row[2].number : caller_may_read_path(store, caller, row[0].text));
    }
    if (!is_visible) {
        (void)FAIL(err, ERROR_CODE_NOT_FOUND, "Check the id. A handoff goes when its trace is deleted.",
                   "There is no handoff %.80s.", id);
        return NULL;
    }
    audit_record(store, caller, "read", "handoff", id, NULL);
    return found.cells->text;
}
