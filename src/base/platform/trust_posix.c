#include "base/compiler.h"
#include "base/platform/trust.h"

// libcurl has loaded the distribution's certificates already.
void trust_system_certificates(UNUSED void *ssl_context) {
}
