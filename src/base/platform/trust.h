// Which servers' certificates the system trusts.
#pragma once

// Makes an OpenSSL client's `SSL_CTX` leave each chain to the system. The caller still checks the host's name.
void trust_system_certificates(void *ssl_context);
