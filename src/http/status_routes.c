#include "http/access.h"
#include "http/routes.h"

// `needsToken` lets the web page ask for one without first being refused.
bool answer_health(struct request *request) {
    return reply_json(request, 200,
                      arena_format(&request->arena,
                                   "{\"status\":\"ok\",\"version\":\"" ETWLENS_VERSION "\",\"needsToken\":%s}",
                                   access_needs_token(request->server) ? "true" : "false"));
}
