// JSON-RPC bodies, through to the tools, on one small trace.
#include "fuzz/fuzzing.h"
#include "mcp/mcp.h"

static struct mcp_server *server;

void write_seeds(struct arena *arena) {
    struct worker_pool *pool = worker_pool_create(1, 0, &(struct error){0});
    REQUIRE(pool);
    server = mcp_server_create(fuzz_services(), pool, NULL, &(struct error){0});
    REQUIRE(server);
    work_file(arena, "traces/app.etl", varied_trace(arena, TRACE_PLAIN));
    const char *meta = "\"_meta\":{\"progressToken\":1,\"" MCP_META_VERSION "\":\"" MCP_STATELESS_VERSION
                       "\",\"io.modelcontextprotocol/clientCapabilities\":{}}";
    const char *head = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":";
    for (size_t i = 0; i < tool_count(); i++) {
        cJSON *args = example_for(tool_at(i), "app.etl");
        char *text = cJSON_PrintUnformatted(args);
        add_text_seed(arena_format(arena, "%s\"tools/call\",\"params\":{\"name\":\"%s\",\"arguments\":%s}}", head,
                                   tool_at(i)->name, text));
        cJSON_free(text);
        cJSON_Delete(args);
    }
    const char *const methods[] = {"server/discover",
                                   "ping",
                                   "prompts/list",
                                   "prompts/get",
                                   "resources/list",
                                   "resources/read",
                                   "resources/templates/list",
                                   "notifications/cancelled"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        add_text_seed(arena_format(arena,
                                   "%s\"%s\",\"params\":{%s,\"name\":\"hang\",\"uri\":\"etwlens://traces/app.etl\"}}",
                                   head, methods[i], meta));
    }
    add_text_seed(arena_format(arena, "%s\"initialize\",\"params\":{\"protocolVersion\":\"2025-03-26\"}}", head));
    add_text_seed(arena_format(arena, "[%s\"ping\"},%s\"ping\"}]", head, head));
    add_text_seed(arena_format(
        arena,
        "%s\"tools/call\",\"params\":{\"name\":\"top_stacks\",\"arguments\":{\"path\":\"app.etl\",\"source\":\"wait\","
        "\"tid\":44,\"startUs\":5,\"endTime\":\"2025-01-01T00:00:00.5Z\",\"whenBuckets\":3,\"offset\":1,\"top\":2,"
        "\"groupBy\":\"address\",\"fold\":[\"nt*\"],\"function\":\"app!work()\"}}}",
        head));
}

static void check_notification(UNUSED void *context, const char *json) {
    require_json(json);
}

void fuzz(struct arena *arena, struct bytes input) {
    struct mcp_exchange exchange = {
        .server = server, .arena = arena, .caller = &fuzz_caller, .notify = check_notification};
    mcp_exchange_begin(&exchange, input);
    const char *reply = mcp_exchange_answer(&exchange);
    if (reply) {
        require_json(reply);
    }
    mcp_exchange_end(&exchange);
}
