#include "mcp/sessions.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <pthread.h>
#include <stdio.h>

#include "base/hex.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/platform/system.h"
#include "base/whole_file.h"

// An id is its nonce, whose first character is the version, and then as many characters of signature.
enum { KEY_SIZE = 32, NONCE_SIZE = 32 };

struct sessions {
    struct arena arena;
    uint8_t key[KEY_SIZE];
    const char *ended_path;

    pthread_mutex_t lock;
    char ended[2 * SESSIONS_ENDED_KEPT][NONCE_SIZE]; // oldest first, as in the file
    size_t ended_count;
};

static bool load_key(struct sessions *sessions, const char *path, struct error *err) {
    struct bytes content;
    struct error absent = {0};
    if (whole_file_read(&sessions->arena, path, KEY_SIZE, &content, &absent) && content.size == KEY_SIZE) {
        memcpy(sessions->key, content.data, KEY_SIZE);
        return true;
    }
    if (!system_random(sessions->key, KEY_SIZE)) {
        return FAIL(err, ERROR_CODE_INTERNAL, "Try again.", "The system gave no random bytes.");
    }
    // A server on a full disk must still start, since deleting a trace needs it.
    struct error unsaved = {0};
    if (!whole_file_write(path, sessions->key, KEY_SIZE, &unsaved)) {
        log_event(LOG_LEVEL_WARNING, "MCP sessions will not outlive a restart", "cause", unsaved.cause, NULL);
    }
    return true;
}

static void load_ended(struct sessions *sessions) {
    struct arena scratch = {0};
    struct bytes content;
    struct error absent = {0};
    if (whole_file_read(&scratch, sessions->ended_path, sizeof sessions->ended, &content, &absent)) {
        memcpy(sessions->ended, content.data, content.size);
        sessions->ended_count = content.size / NONCE_SIZE;
    }
    arena_deinit(&scratch);
}

struct sessions *sessions_open(const char *folder, struct error *err) {
    struct sessions *sessions = memory_alloc(sizeof *sessions);
    if (!sessions) {
        error_set_out_of_memory(err);
        return NULL;
    }
    pthread_mutex_init(&sessions->lock, NULL);
    sessions->ended_path = arena_format(&sessions->arena, "%s/mcp-ended-sessions", folder);
    const char *key_path = arena_format(&sessions->arena, "%s/mcp-session.key", folder);
    if (sessions->arena.failed ? !fail_out_of_memory(err) : !load_key(sessions, key_path, err)) {
        sessions_close(sessions);
        return NULL;
    }
    load_ended(sessions);
    return sessions;
}

void sessions_close(struct sessions *sessions) {
    if (sessions) {
        pthread_mutex_destroy(&sessions->lock);
        arena_deinit(&sessions->arena);
        memory_free(sessions);
    }
}

static bool sign(const struct sessions *sessions, const struct caller *caller, struct session_id *id) {
    char signed_text[NONCE_SIZE + CREDENTIAL_SIZE + USER_NAME_SIZE + 2];
    int size = snprintf(signed_text, sizeof signed_text, "%.*s%s\n%s", NONCE_SIZE, id->chars, caller->credential,
                        caller->name);
    uint8_t signature[EVP_MAX_MD_SIZE];
    if (!HMAC(EVP_sha256(), sessions->key, KEY_SIZE, (const uint8_t *)signed_text, (size_t)size, signature, NULL)) {
        return false;
    }
    hex_encode(signature, NONCE_SIZE / 2, id->chars + NONCE_SIZE);
    return true;
}

bool session_begin(struct sessions *sessions, const struct caller *caller, unsigned version, struct session_id *id) {
    uint8_t random[NONCE_SIZE / 2];
    if (!system_random(random, sizeof random)) {
        return false;
    }
    hex_encode(random, sizeof random, id->chars);
    id->chars[0] = (char)('0' + version);
    return sign(sessions, caller, id);
}

bool session_check(struct sessions *sessions, const struct caller *caller, const char *id, unsigned *version) {
    struct session_id expected;
    if (strlen(id) != SESSION_ID_SIZE - 1) {
        return false;
    }
    memcpy(expected.chars, id, SESSION_ID_SIZE);
    bool is_valid = sign(sessions, caller, &expected) && CRYPTO_memcmp(expected.chars, id, SESSION_ID_SIZE) == 0;
    pthread_mutex_lock(&sessions->lock);
    for (size_t i = 0; is_valid && i < sessions->ended_count; i++) {
        is_valid = memcmp(sessions->ended[i], id, NONCE_SIZE) != 0;
    }
    pthread_mutex_unlock(&sessions->lock);
    *version = (unsigned)(id[0] - '0');
    return is_valid;
}

// The file is cut to the older records first, which also drops half a record that a crash left.
static bool append_ended(const struct sessions *sessions, size_t from, struct error *err) {
    struct file *file = file_open(sessions->ended_path, FILE_MODE_APPEND, err);
    bool ok = file && file_truncate(file, from * NONCE_SIZE, err) &&
              file_write(file, sessions->ended[from], (sessions->ended_count - from) * NONCE_SIZE, err);
    file_close(file);
    return ok;
}

void session_end(struct sessions *sessions, const char *id) {
    pthread_mutex_lock(&sessions->lock);
    size_t saved_count = sessions->ended_count;
    if (saved_count == COUNT_OF(sessions->ended)) {
        memcpy(sessions->ended, sessions->ended[SESSIONS_ENDED_KEPT], sizeof sessions->ended / 2);
        sessions->ended_count = SESSIONS_ENDED_KEPT;
        saved_count = 0;
    }
    memcpy(sessions->ended[sessions->ended_count++], id, NONCE_SIZE);
    struct error err = {0};
    if (!append_ended(sessions, saved_count, &err)) {
        log_event(LOG_LEVEL_WARNING, "The end of an MCP session was not saved", "cause", err.cause, NULL);
    }
    pthread_mutex_unlock(&sessions->lock);
}
