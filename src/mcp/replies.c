#include "mcp/replies.h"

enum { LIST_TTL_MS = 300000 };

// With no memory left for the text, the error loses its id, but is still JSON.
const char *mcp_error_text(struct arena *arena, const char *id, enum rpc_code code, const char *message,
                           const char *data) {
    struct arena own = {0}; // the caller's may have failed already
    struct json_writer out = {.text.arena = &own};
    json_begin_object(&out, NULL);
    json_string(&out, "jsonrpc", "2.0");
    json_raw(&out, "id", id && *id ? id : "null");
    json_begin_object(&out, "error");
    json_int(&out, "code", code);
    json_string(&out, "message", *message ? message : "There is not enough memory for this request. Try again.");
    if (data && !arena->failed) {
        json_raw(&out, "data", data);
    }
    json_end_object(&out);
    json_end_object(&out);
    bool is_whole = !own.failed;
    arena_absorb(arena, &own);
    return is_whole ? text_chars(&out.text)
                    : "{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":-32603,\"message\":\"Out of memory.\"}}";
}

void mcp_begin_result(struct json_writer *out, const char *id) {
    json_begin_object(out, NULL);
    json_string(out, "jsonrpc", "2.0");
    json_raw(out, "id", id);
    json_begin_object(out, "result");
}

static void write_stateless_fields(struct json_writer *out, enum mcp_caching caching) {
    json_string(out, "resultType", "complete");
    if (caching != CACHING_NONE) {
        json_int(out, "ttlMs", caching == CACHING_PUBLIC ? LIST_TTL_MS : 0);
        json_string(out, "cacheScope", caching == CACHING_PUBLIC ? "public" : "private");
    }
    json_begin_object(out, "_meta");
    json_raw(out, "io.modelcontextprotocol/serverInfo", MCP_SERVER_INFO);
    json_end_object(out);
}

const char *mcp_end_result(struct json_writer *out, const char *id, bool is_stateless, enum mcp_caching caching) {
    if (is_stateless) {
        write_stateless_fields(out, caching);
    }
    json_end_object(out);
    json_end_object(out);
    return out->text.arena->failed ? mcp_error_text(out->text.arena, id, RPC_INTERNAL_ERROR, "", NULL)
                                   : text_chars(&out->text);
}

static void write_text_content(struct json_writer *out, const char *text) {
    json_begin_array(out, "content");
    json_begin_object(out, NULL);
    json_string(out, "type", "text");
    json_string(out, "text", text);
    json_end_object(out);
    json_end_array(out);
}

// Some clients show only one of the two forms, and no error flag, so each says in words that the call failed.
void mcp_write_tool_failure(struct json_writer *out, const char *tool, const struct error *err) {
    const char *text = arena_format(out->text.arena, "%s failed: %s", tool, error_message(err).chars);
    write_text_content(out, text);
    json_begin_object(out, "structuredContent");
    json_begin_object(out, "error");
    json_string(out, "code", error_code_name(err->code));
    json_string(out, "message", text);
    json_end_object(out);
    json_end_object(out);
    json_bool(out, "isError", true);
}

void mcp_write_tool_answer(struct json_writer *out, const struct tool_answer *answer) {
    write_text_content(out, answer->text);
    json_raw(out, "structuredContent", answer->json);
}
