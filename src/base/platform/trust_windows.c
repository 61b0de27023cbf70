// Windows fetches most roots only when a chain needs them, so a copy of its store would not do.
#include "base/platform/trust.h"
#include "base/platform/win32.h"

// These need windows.h first, and OpenSSL must then take back names that wincrypt.h defines.
#include <wincrypt.h>

#include <openssl/ssl.h>

static bool add_certificate(HCERTSTORE store, X509 *certificate, PCCERT_CONTEXT *added) {
    uint8_t *der = NULL;
    int size = i2d_X509(certificate, &der);
    bool is_added = size > 0 && CertAddEncodedCertificateToStore(store, X509_ASN_ENCODING, der, (DWORD)size,
                                                                 CERT_STORE_ADD_ALWAYS, added);
    OPENSSL_free(der);
    return is_added;
}

// A revoked certificate fails, but an unreachable list of revoked ones does not.
static DWORD fault_of(PCCERT_CONTEXT leaf) {
    char *uses[] = {szOID_PKIX_KP_SERVER_AUTH};
    CERT_CHAIN_PARA wanted = {.cbSize = sizeof wanted,
                              .RequestedUsage = {USAGE_MATCH_TYPE_AND, {COUNT_OF(uses), uses}}};
    PCCERT_CHAIN_CONTEXT chain = NULL;
    if (!CertGetCertificateChain(NULL, leaf, NULL, leaf->hCertStore, &wanted,
                                 CERT_CHAIN_REVOCATION_CHECK_CHAIN_EXCLUDE_ROOT |
                                     CERT_CHAIN_REVOCATION_ACCUMULATIVE_TIMEOUT,
                                 NULL, &chain)) {
        return (DWORD)CERT_E_CHAINING;
    }
    SSL_EXTRA_CERT_CHAIN_POLICY_PARA server = {.cbSize = sizeof server, .dwAuthType = AUTHTYPE_SERVER};
    CERT_CHAIN_POLICY_PARA policy = {sizeof policy, CERT_CHAIN_POLICY_IGNORE_ALL_REV_UNKNOWN_FLAGS, &server};
    CERT_CHAIN_POLICY_STATUS status = {.cbSize = sizeof status};
    bool is_judged = CertVerifyCertificateChainPolicy(CERT_CHAIN_POLICY_SSL, chain, &policy, &status);
    CertFreeCertificateChain(chain);
    return is_judged ? status.dwError : (DWORD)CERT_E_CHAINING;
}

static int reason_of(DWORD fault) {
    switch ((HRESULT)fault) {
    case S_OK:
        return X509_V_OK;
    case CERT_E_EXPIRED:
        return X509_V_ERR_CERT_HAS_EXPIRED;
    case CERT_E_REVOKED:
    case CRYPT_E_REVOKED:
        return X509_V_ERR_CERT_REVOKED;
    default:
        return X509_V_ERR_CERT_UNTRUSTED;
    }
}

static int verify_chain(X509_STORE_CTX *presented, UNUSED void *context) {
    HCERTSTORE store = CertOpenStore(CERT_STORE_PROV_MEMORY, 0, 0, 0, NULL);
    PCCERT_CONTEXT leaf = NULL;
    bool is_copied = store && add_certificate(store, X509_STORE_CTX_get0_cert(presented), &leaf);
    STACK_OF(X509) *issuers = X509_STORE_CTX_get0_untrusted(presented);
    for (int i = 0; is_copied && i < sk_X509_num(issuers); i++) {
        is_copied = add_certificate(store, sk_X509_value(issuers, i), NULL);
    }
    int reason = is_copied ? reason_of(fault_of(leaf)) : X509_V_ERR_CERT_UNTRUSTED;
    CertFreeCertificateContext(leaf);
    if (store) {
        CertCloseStore(store, 0);
    }
    X509_STORE_CTX_set_error(presented, reason);
    return reason == X509_V_OK;
}

void trust_system_certificates(void *ssl_context) {
    SSL_CTX_set_cert_verify_callback(ssl_context, verify_chain, NULL);
}
