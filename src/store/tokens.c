#include "store/tokens.h"

#include <openssl/crypto.h>
#include <stdio.h>

#include "base/platform/system.h"
#include "base/timestamp.h"
#include "base/utf8.h"
#include "store/audit.h"
#include "store/catalog.h"
#include "store/digest.h"

// A token is PREFIX, ID, '_' and 192 random bits, which need no slow hash.
enum { ID_DIGITS = 12, SECRET_DIGITS = 48, PREFIX_SIZE = sizeof TOKEN_PREFIX - 1, MAX_NAME_SIZE = 64 };

// No ':', so that a name cannot be that of someone who signs in through an issuer.
static bool is_valid_name(const char *name) {
    size_t size = strlen(name);
    for (size_t i = 0; i < size; i++) {
        if ((unsigned char)name[i] < ' ' || name[i] == ':' || name[i] == 0x7F) {
            return false;
        }
    }
    return size && size <= MAX_NAME_SIZE && name[0] != ' ' && name[size - 1] != ' ' && utf8_is_valid(name, size);
}

bool token_add(struct store *store, const char *name, enum role role, int64_t expires_unix_us,
               struct token_secret *secret, struct error *err) {
    if (!is_valid_name(name)) {
        return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Use a name such as alice or nightly-build.",
                    "A token's name is 1 to %d bytes, with no colon or control character, and no space at either end.",
                    MAX_NAME_SIZE);
    }
    char id[ID_DIGITS + 1];
    char random[SECRET_DIGITS + 1];
    char hash[SHA256_TEXT_SIZE];
    if (!random_hex(id, sizeof id, err) || !random_hex(random, sizeof random, err)) {
        return false;
    }
    (void)snprintf(secret->chars, sizeof secret->chars, TOKEN_PREFIX "%s_%s", id, random);
    if (!digest_text(secret->chars, hash, err)) {
        return false;
    }
    struct arena arena = {0};
    struct transaction tx = transaction_begin(store, CATALOG_WRITE, &arena, err);
    SQL(&tx, "INSERT INTO tokens (id, sha256, name, role, created_us, expires_us) VALUES (?, ?, ?, ?, ?, ?)",
        sql_text(id), sql_text(hash), sql_text(name), sql_text(role_name(role)), sql_int(system_unix_us()),
        sql_int(expires_unix_us));
    bool added = transaction_end(&tx);
    if (added) {
        audit_record(store, NULL, "token_add", "name", name, "tokenId", id, "role", role_name(role), NULL);
    }
    arena_deinit(&arena);
    return added;
}

#define SELECT_TOKENS "SELECT id, name, role, created_us, expires_us, revoked_us, sha256 FROM tokens "

static struct token token_from(const struct cell *row) {
    return (struct token){row[0].text,   row[1].text,   role_from_name(row[2].text),
                          row[3].number, row[4].number, row[5].number};
}

bool token_list(struct store *store, struct arena *arena, struct token_list *tokens, struct error *err) {
    *tokens = (struct token_list){0};
    struct transaction tx = transaction_begin(store, CATALOG_SCAN, arena, err);
    struct rows rows = transaction_run(&tx, SELECT_TOKENS "ORDER BY name, created_us", NULL, 0);
    for (size_t i = 0; i < rows.count; i++) {
        ARRAY_PUSH(arena, tokens, token_from(row_at(rows, i)));
    }
    return transaction_end(&tx);
}

bool token_revoke(struct store *store, const char *name_or_id, unsigned *count, struct error *err) {
    struct arena arena = {0};
    struct transaction tx = transaction_begin(store, CATALOG_WRITE, &arena, err);
    struct rows rows =
        SQL(&tx, "UPDATE tokens SET revoked_us = ?2 WHERE ?1 IN (id, name) AND NOT revoked_us RETURNING id, name",
            sql_text(name_or_id), sql_int(system_unix_us()));
    *count = transaction_end(&tx) ? (unsigned)rows.count : 0;
    for (size_t i = 0; i < *count; i++) {
        const struct cell *row = row_at(rows, i);
        audit_record(store, NULL, "token_revoke", "name", row[1].text, "tokenId", row[0].text, NULL);
    }
    arena_deinit(&arena);
    // What was given is not repeated: it may be a whole token.
    return *count || (err->code == ERROR_CODE_NONE &&
                      FAIL(err, ERROR_CODE_NOT_FOUND, "Run `etwlens token list` with the same --data-dir.",
                           "No token in force has that name or id."));
}

bool tokens_are_required(struct store *store) {
    struct arena arena = {0};
    struct error err = {0};
    struct transaction tx = transaction_begin(store, CATALOG_LOOK_UP, &arena, &err);
    bool has_any = transaction_run(&tx, "SELECT 1 FROM tokens LIMIT 1", NULL, 0).count;
    bool is_known = transaction_end(&tx);
    arena_deinit(&arena);
    return has_any || !is_known;
}

static bool accept_token(struct rows rows, const char *hash, struct caller *caller, struct error *err) {
    static const char next_step[] = "Ask this server's administrator for a token (etwlens token add NAME).";
    const char *stored = rows.count ? rows.cells[6].text : "";
    if (strlen(stored) != SHA256_TEXT_SIZE - 1 || CRYPTO_memcmp(stored, hash, SHA256_TEXT_SIZE - 1) != 0) {
        return FAIL(err, ERROR_CODE_UNAUTHENTICATED, next_step, "The token is not one of this server's.");
    }
    struct token token = token_from(rows.cells);
    if (token.revoked_unix_us) {
        return FAIL(err, ERROR_CODE_UNAUTHENTICATED, next_step, "The token has been revoked.");
    }
    if (token.expires_unix_us && token.expires_unix_us <= system_unix_us()) {
        return FAIL(err, ERROR_CODE_UNAUTHENTICATED, next_step, "The token expired at %s.",
                    timestamp_text(token.expires_unix_us).chars);
    }
    (void)snprintf(caller->name, sizeof caller->name, "%s", token.name);
    (void)snprintf(caller->credential, sizeof caller->credential, "%s", token.id);
    caller->role = token.role;
    caller->reads_any_file = false;
    return true;
}

bool token_verify(struct store *store, const char *secret, struct caller *caller, struct error *err) {
    char id[ID_DIGITS + 1];
    char hash[SHA256_TEXT_SIZE];
    (void)snprintf(id, sizeof id, "%.*s", ID_DIGITS, strlen(secret) > PREFIX_SIZE ? secret + PREFIX_SIZE : "");
    if (!digest_text(secret, hash, err)) {
        return false;
    }
    struct arena arena = {0};
    struct transaction tx = transaction_begin(store, CATALOG_LOOK_UP, &arena, err);
    struct rows rows = SQL(&tx, SELECT_TOKENS "WHERE id = ?1", sql_text(id));
    bool accepted = transaction_end(&tx) && accept_token(rows, hash, caller, err);
    arena_deinit(&arena);
    return accepted;
}
