#include "http/tls.h"

#include <openssl/err.h>
#include <openssl/pkcs12.h>
#include <openssl/provider.h>
#include <openssl/ssl.h>
#include <pthread.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/platform/system.h"
#include "base/text_encoding.h"
#include "base/whole_file.h"

#define TLS_1_2_CIPHERS "ECDHE+AESGCM:ECDHE+CHACHA20"

enum { MAX_FILE_SIZE = 1 << 20, RENEWAL_CHECK_NS = 1000000000 };

struct tls {
    const char *cert_path, *key_path, *password;

    pthread_mutex_t lock;
    SSL_CTX *context;
    uint64_t files_hash; // of those last tried, whether or not they served
    int64_t checked_ns;
};

struct identity {
    X509 *certificate;
    STACK_OF(X509) * chain;
    EVP_PKEY *key;
};

static const char *openssl_reason(void) {
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    return reason ? reason : "no reason given";
}

static bool read_pem(const struct tls *tls, const char *cert_text, const char *key_text, struct identity *identity,
                     struct error *err) {
    BIO *certs = BIO_new_mem_buf(cert_text, -1);
    BIO *key = BIO_new_mem_buf(key_text ? key_text : "", -1);
    void *password = (void *)(tls->password ? tls->password : ""); // with none, OpenSSL would ask at the terminal
    identity->chain = sk_X509_new_null();
    if (certs && key && identity->chain) {
        identity->certificate = PEM_read_bio_X509(certs, NULL, NULL, password);
        X509 *issuer;
        while ((issuer = PEM_read_bio_X509(certs, NULL, NULL, password)) && sk_X509_push(identity->chain, issuer)) {
        }
        X509_free(issuer);
        identity->key = PEM_read_bio_PrivateKey(key, NULL, NULL, password);
    }
    BIO_free(certs);
    BIO_free(key);
    if (!identity->certificate) {
        return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Give the server's certificate first, and then its issuers.",
                    "%s holds no certificate.", tls->cert_path);
    }
    return identity->key ||
           FAIL(err, ERROR_CODE_INVALID_ARGUMENT,
                "Give a PEM key with --tls-key, and any password with --tls-password.",
                "No private key could be read from %s.", tls->key_path ? tls->key_path : tls->cert_path);
}

static bool parse_pfx(PKCS12 *pfx, const char *password, struct identity *identity) {
    return PKCS12_parse(pfx, password, &identity->key, &identity->certificate, &identity->chain);
}

static bool read_pfx(const struct tls *tls, struct bytes bytes, struct identity *identity, struct error *err) {
    PKCS12 *pfx = d2i_PKCS12(NULL, &bytes.data, (long)bytes.size);
    if (!pfx) {
        return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Export the certificate with its private key, as PFX or PEM.",
                    "%s is neither PEM nor PFX.", tls->cert_path);
    }
    bool is_open = parse_pfx(pfx, tls->password, identity);
    if (!is_open) {
        // Older Windows wraps the certificates in RC2, which OpenSSL 3 keeps apart.
        OSSL_PROVIDER *legacy = OSSL_PROVIDER_try_load(NULL, "legacy", 1);
        is_open = legacy && parse_pfx(pfx, tls->password, identity);
        if (legacy) {
            (void)OSSL_PROVIDER_unload(legacy);
        }
    }
    PKCS12_free(pfx);
    if (!is_open) {
        return FAIL(err, ERROR_CODE_INVALID_ARGUMENT,
                    "Check --tls-password, or export the file again with AES256-SHA256.",
                    "%s could not be opened: the password is wrong, or its cipher is too old.", tls->cert_path);
    }
    return (identity->key && identity->certificate) ||
           FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Export it again with the private key.",
                "%s does not hold both a certificate and its key.", tls->cert_path);
}

static SSL_CTX *create_context(const struct tls *tls, const struct identity *identity, struct error *err) {
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
        !SSL_CTX_set_cipher_list(context, TLS_1_2_CIPHERS) ||
        !SSL_CTX_use_cert_and_key(context, identity->certificate, identity->key, identity->chain, 1)) {
        error_set(err, ERROR_CODE_INVALID_ARGUMENT, "The certificate in %s cannot be used: %s.", tls->cert_path,
                  openssl_reason());
        error_suggest(err, "Check that the key belongs to it, and that it comes before its issuers.");
        SSL_CTX_free(context);
        return NULL;
    }
    // HTTP tells a cut body from a whole one itself, and many clients close without notice.
    SSL_CTX_set_options(context,
                        SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF); // tickets resume sessions with no memory here
    if (X509_cmp_current_time(X509_get0_notAfter(identity->certificate)) < 0) {
        log_event(LOG_LEVEL_WARNING, "The TLS certificate has expired", "file", tls->cert_path, NULL);
    }
    return context;
}

static SSL_CTX *load(const struct tls *tls, struct arena *arena, struct bytes cert, struct bytes key,
                     struct error *err) {
    struct identity identity = {0};
    const char *cert_text = text_decode(arena, cert);
    bool is_read = cert_text && strstr(cert_text, "-----BEGIN")
                       ? read_pem(tls, cert_text, tls->key_path ? text_decode(arena, key) : cert_text, &identity, err)
                       : read_pfx(tls, cert, &identity, err);
    SSL_CTX *context = is_read ? create_context(tls, &identity, err) : NULL;
    X509_free(identity.certificate);
    sk_X509_pop_free(identity.chain, X509_free);
    EVP_PKEY_free(identity.key);
    ERR_clear_error();
    return context;
}

// Fails only the first time that it meets a given pair of files, so that one bad renewal is one line in the log.
static bool refresh(struct tls *tls, struct error *err) {
    struct arena arena = {0};
    struct bytes cert = {0}, key = {0};
    struct error read_err = {0};
    bool is_read = whole_file_read(&arena, tls->cert_path, MAX_FILE_SIZE, &cert, &read_err) &&
                   (!tls->key_path || whole_file_read(&arena, tls->key_path, MAX_FILE_SIZE, &key, &read_err));
    uint64_t hash = is_read ? hash_pair(hash_bytes(cert.data, cert.size), hash_bytes(key.data, key.size)) : 0;
    bool is_new = !tls->context || hash != tls->files_hash;
    SSL_CTX *context = is_new && is_read ? load(tls, &arena, cert, key, err) : NULL;
    if (is_new && !is_read) {
        *err = read_err;
        error_suggest(err, "Check --tls-cert and --tls-key; 'etwlens cert' makes a pair for a first try.");
    }
    if (context) {
        if (tls->context) {
            log_event(LOG_LEVEL_INFO, "A renewed TLS certificate is in use", "file", tls->cert_path, NULL);
        }
        SSL_CTX_free(tls->context); // open connections keep their own references
        tls->context = context;
    }
    tls->files_hash = arena.failed ? 0 : hash;
    tls->checked_ns = system_monotonic_ns();
    arena_deinit(&arena);
    return context || !is_new;
}

struct tls *tls_open(const char *cert_path, const char *key_path, const char *password, struct error *err) {
    struct tls *tls = memory_alloc(sizeof *tls);
    if (!tls) {
        error_set_out_of_memory(err);
        return NULL;
    }
    *tls = (struct tls){cert_path, key_path, password};
    pthread_mutex_init(&tls->lock, NULL);
    if (!refresh(tls, err)) {
        tls_close(tls);
        return NULL;
    }
    return tls;
}

void tls_close(struct tls *tls) {
    if (tls) {
        SSL_CTX_free(tls->context);
        pthread_mutex_destroy(&tls->lock);
        memory_free(tls);
    }
}

SSL *tls_new_connection(struct tls *tls) {
    struct error err = {0};
    pthread_mutex_lock(&tls->lock);
    if (system_monotonic_ns() - tls->checked_ns >= RENEWAL_CHECK_NS && !refresh(tls, &err)) {
        log_event(LOG_LEVEL_WARNING, "The TLS files changed, but the old certificate stays in use", "cause", err.cause,
                  NULL);
    }
    SSL *ssl = SSL_new(tls->context);
    pthread_mutex_unlock(&tls->lock);
    return ssl;
}

void tls_end_thread(void) {
    OPENSSL_thread_stop();
}
