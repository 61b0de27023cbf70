// A self-signed certificate for a first try.
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "base/platform/socket.h"
#include "base/whole_file.h"
#include "cli/application.h"
#include "cli/commands.h"

enum { SERIAL_BITS = 127, CLOCK_SLACK_S = 3600, MAX_COMMON_NAME_SIZE = 64 };

// OpenSSL reads the list as text, so a name may hold nothing that it would take for syntax.
static bool add_name(struct text *names, const char *name, struct error *err) {
    ASN1_OCTET_STRING *address = a2i_IPADDRESS(name);
    bool is_address = address != NULL;
    ASN1_OCTET_STRING_free(address);
    if (!is_address && name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._*")]) {
        return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Give a DNS name in ASCII, or an IP address, with no port.",
                    "'%.100s' is no host name.", name);
    }
    text_format(names, "%s%s:%s", names->size ? "," : "", is_address ? "IP" : "DNS", name);
    return true;
}

static bool add_extension(X509 *certificate, int id, const char *value) {
    X509V3_CTX context;
    X509V3_set_ctx(&context, certificate, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, id, value);
    bool ok = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return ok;
}

// It is no authority, so a client that trusts it trusts these names alone.
static bool fill_certificate(X509 *certificate, EVP_PKEY *key, const char *common_name, const char *names,
                             unsigned days) {
    BIGNUM *serial = BN_new();
    bool has_serial = serial && BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
                      BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate));
    BN_free(serial);
    X509_NAME *subject = X509_get_subject_name(certificate);
    return has_serial && X509_set_version(certificate, X509_VERSION_3) &&
           X509_NAME_add_entry_by_txt(subject, "O", MBSTRING_ASC, (const uint8_t *)"etwlens", -1, -1, 0) &&
           X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, (const uint8_t *)common_name,
                                      (int)MIN(strlen(common_name), MAX_COMMON_NAME_SIZE), -1, 0) &&
           X509_set_issuer_name(certificate, subject) &&
           X509_gmtime_adj(X509_getm_notBefore(certificate), -CLOCK_SLACK_S) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), (int)days, -CLOCK_SLACK_S, NULL) &&
           X509_set_pubkey(certificate, key) &&
           add_extension(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
           add_extension(certificate, NID_ext_key_usage, "serverAuth") &&
           add_extension(certificate, NID_subject_key_identifier, "hash") &&
           add_extension(certificate, NID_subject_alt_name, names) && X509_sign(certificate, key, EVP_sha256());
}

static bool save(BIO *pem, const char *path, struct error *err) {
    char *bytes = NULL;
    long size = BIO_get_mem_data(pem, &bytes);
    return whole_file_write(path, bytes, (size_t)size, err);
}

static bool make_pair(const struct settings *settings, const char *common_name, const char *names, struct error *err) {
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    BIO *key_pem = BIO_new(BIO_s_mem());
    BIO *cert_pem = BIO_new(BIO_s_mem());
    bool is_made = key && certificate && key_pem && cert_pem &&
                   fill_certificate(certificate, key, common_name, names, settings->days) &&
                   PEM_write_bio_PrivateKey(key_pem, key, NULL, NULL, 0, NULL, NULL) &&
                   PEM_write_bio_X509(cert_pem, certificate);
    bool ok = is_made
                  ? save(key_pem, settings->http.tls_key, err) && save(cert_pem, settings->http.tls_cert, err)
                  : FAIL(err, ERROR_CODE_INTERNAL, "Check the host names.", "OpenSSL could not make a certificate.");
    BIO_free(cert_pem);
    BIO_free(key_pem);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return ok;
}

static bool check_is_free(const struct settings *settings, const char *path, struct error *err) {
    struct file_info info;
    struct error absent = {0};
    return settings->overwrites || !path_get_info(path, &info, &absent) ||
           FAIL(err, ERROR_CODE_CONFLICT, "Give --force to replace it.", "%s exists already.", path);
}

static bool choose_paths(struct settings *settings, struct error *err) {
    struct http_options *http = &settings->http;
    const char *folder = settings->store.data_dir;
    if (!http->tls_cert && !http->tls_key && folder) {
        http->tls_cert = arena_format(settings->arena, "%s/cert.pem", folder);
        http->tls_key = arena_format(settings->arena, "%s/key.pem", folder);
        if (!folder_create(folder, err)) {
            return false;
        }
    }
    if (!http->tls_cert || !http->tls_key || strcmp(http->tls_cert, http->tls_key) == 0) {
        return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Give both --tls-cert and --tls-key, or --data-dir alone.",
                    "The certificate and the key each need a file.");
    }
    return check_is_free(settings, http->tls_cert, err) && check_is_free(settings, http->tls_key, err);
}

const char *cert_create(struct settings *settings, struct error *err) {
    char buffer[256];
    struct error unusable = {0};
    struct text names = {.arena = settings->arena};
    const char *machine = socket_host_name(buffer, sizeof buffer);
    for (size_t i = 0; i < settings->hosts.count; i++) {
        if (!add_name(&names, settings->hosts.items[i], err)) {
            return NULL;
        }
    }
    machine = add_name(&names, machine, &unusable) ? machine : "localhost";
    text_format(&names, "%sDNS:localhost,IP:127.0.0.1,IP:::1", names.size ? "," : "");
    const char *common_name = settings->hosts.count ? settings->hosts.items[0] : machine;
    if (!application_complete_settings(settings, err) || !choose_paths(settings, err) ||
        !make_pair(settings, common_name, text_chars(&names), err)) {
        return NULL;
    }
    return text_chars(&names);
}

int cert_command(struct settings *settings, struct error *err) {
    if (settings->words.count || !settings->days) {
        return command_misused("cert", err);
    }
    const char *names = cert_create(settings, err);
    if (!names) {
        return EXIT_CODE_FAILED;
    }
    return exit_code_of(print_line(
        arena_format(settings->arena,
                     "# A self-signed certificate for %s\n"
                     "# Clients trust it with a copy of the first file: curl --cacert, etwlens --ca-cert, or\n"
                     "# NODE_EXTRA_CA_CERTS for Node-based MCP clients. The server's flags or configuration lines:\n"
                     "tls-cert = %s\ntls-key = %s\n",
                     names, settings->http.tls_cert, settings->http.tls_key),
        err));
}
