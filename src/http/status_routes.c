#include "http/routes.h"

bool answer_health(struct request *request) {
    return reply_json(request, 200, "{\"status\":\"ok\",\"version\":\"" ETWLENS_VERSION "\"}");
}

bool answer_home(struct request *request) {
    const char *base = request->caller.base_url;
    return reply_text(request, 200, "text/plain; charset=utf-8",
                      arena_format(&request->arena,
                                   "etwlens " ETWLENS_VERSION " answers questions about Windows ETW traces.\n\n"
                                   "MCP:     %s/mcp\n"
                                   "Upload:  curl -T app.etl %s/traces/\n"
                                   "Ask:     curl %s/api/list_processes -d '{\"path\": \"app.etl\"}'\n"
                                   "Routes:  %s/openapi.json\n",
                                   base, base, base, base));
}
