// Access tokens. Only their hashes are stored, and a change by any process holds from the next request.
#pragma once

#include "base/array.h"
#include "store/caller.h"
#include "store/store.h"

#define TOKEN_PREFIX "etwl_"

struct token_secret {
    char chars[96];
};

struct token {
    const char *id; // the part of the token that is no secret
    const char *name;
    enum role role;
    int64_t created_unix_us;
    int64_t expires_unix_us; // or 0
    int64_t revoked_unix_us; // or 0
};

struct token_list ARRAY_OF(struct token);

// A name is a user, and may have several tokens.
MUST_USE bool token_add(struct store *store, const char *name, enum role role, int64_t expires_unix_us,
                        struct token_secret *secret, struct error *err);
MUST_USE bool token_list(struct store *store, struct arena *arena, struct token_list *tokens, struct error *err);

// One token by its id, or all of a name. ERROR_CODE_NOT_FOUND if that matches none in force.
MUST_USE bool token_revoke(struct store *store, const char *name_or_id, unsigned *count, struct error *err);

// Whether a token was ever added, so that revoking the last does not open the server. True if that cannot be told.
// This and token_verify take microseconds and never wait for a writer, so a network thread may call them.
bool tokens_are_required(struct store *store);

// Fills all of the caller but `base_url`. A bad token is ERROR_CODE_UNAUTHENTICATED.
MUST_USE bool token_verify(struct store *store, const char *secret, struct caller *caller, struct error *err);
