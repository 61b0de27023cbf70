#include "store/quota.h"

#include "base/byte_size.h"

uint64_t quota_left(const struct store *store, struct transaction *tx, const char *user) {
    uint64_t quota = store->options.user_quota;
    if (!quota) {
        return UINT64_MAX;
    }
    uint64_t used =
        (uint64_t)first_number(SQL(tx,
                                   "SELECT sum(size) FROM (SELECT size FROM traces WHERE owner = ?1"
                                   "  UNION ALL SELECT size FROM resumables WHERE owner = ?1 AND NOT is_finished"
                                   "  UNION ALL SELECT size FROM exports WHERE owner = ?1"
                                   "  UNION ALL SELECT size FROM symbol_files WHERE owner = ?1"
                                   "  UNION ALL SELECT size FROM handoffs WHERE owner = ?1)",
                                   sql_text(user)));
    return quota - MIN(quota, used);
}

bool quota_check(const struct store *store, uint64_t size, uint64_t left, struct error *err) {
    return size <= left ||
           FAIL(err, ERROR_CODE_TOO_LARGE, "Delete uploads that you no longer need, or ask for a larger --user-quota.",
                "This takes more than the %s that is left of your quota of %s.", byte_size_text(left).chars,
                byte_size_text(store->options.user_quota).chars);
}
