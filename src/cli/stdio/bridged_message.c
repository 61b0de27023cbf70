#include "cli/stdio/bridged_message.h"

#include <stdio.h>

#include "base/json_reader.h"
#include "base/text_encoding.h"
#include "base/utf8.h"
#include "cli/remote/event_reader.h"
#include "mcp/message.h"

static const char *printed(struct arena *arena, const cJSON *json) {
    char *text = cJSON_PrintUnformatted(json);
    arena->failed |= !text;
    const char *copy = arena_string(arena, text ? text : "");
    cJSON_free(text);
    return copy;
}

const char *bridged_id_text(struct arena *arena, const cJSON *id) {
    return cJSON_IsString(id) || cJSON_IsNumber(id) ? printed(arena, id) : NULL;
}

struct bridged_message *bridged_message_read(struct stdio_line *line) {
    struct error err = {0};
    struct bridged_message *message = ARENA_NEW(&line->arena, struct bridged_message, 1);
    cJSON *json = message ? json_read(line->bytes, &err) : NULL;
    if (!json) {
        stdio_write(mcp_error_text(&line->arena, NULL, message ? RPC_PARSE_ERROR : RPC_INTERNAL_ERROR,
                                   message ? error_message(&err).chars : "", NULL));
        stdio_line_free(line);
        return NULL;
    }
    const char *method = json_member_string(json, "method");
    message->line = line;
    message->json = json;
    message->method = method ? method : "";
    message->id = method ? bridged_id_text(&line->arena, json_member(json, "id")) : NULL;
    message->stateless_version =
        json_member_string(json_member(json_member(json, "params"), "_meta"), MCP_META_VERSION);
    return message;
}

void bridged_message_free(struct bridged_message *message) {
    cJSON_Delete(message->json);
    stdio_line_free(message->line);
}

bool bridged_message_is_cancelled(void *message) {
    return ((struct bridged_message *)message)->is_cancelled || stdio_is_broken();
}

void bridged_message_fail(struct bridged_message *message, const struct error *err) {
    if (message->is_answered || message->is_cancelled) {
        return;
    }
    if (message->id || cJSON_IsArray(message->json)) {
        stdio_write(
            mcp_error_text(&message->line->arena, message->id, RPC_SERVER_ERROR, error_message(err).chars, NULL));
    } else {
        log_event(LOG_LEVEL_WARNING, "A notification did not reach the server", "cause", err->cause, NULL);
    }
}

// A value that a header cannot carry as it is goes in Base64.
static void add_header(struct arena *arena, struct words *headers, const char *name, const char *value) {
    if (!value || !*value) {
        return;
    }
    bool is_plain = !fold_starts_with(value, "=?");
    for (const char *at = value; *at; at++) {
        is_plain &= *at > ' ' && *at <= '~';
    }
    struct text line = {.arena = arena};
    text_format(&line, "%s: %s", name, is_plain ? value : "=?base64?");
    if (!is_plain) {
        text_add_base64(&line, value);
        text_add(&line, "?=");
    }
    ARRAY_PUSH(arena, headers, text_chars(&line));
}

static const char *const *headers_of(struct bridged_message *message) {
    struct arena *arena = &message->line->arena;
    struct words headers = {0};
    ARRAY_PUSH(arena, &headers, "Content-Type: application/json");
    ARRAY_PUSH(arena, &headers, "Accept: application/json, text/event-stream");
    if (message->stateless_version) {
        const char *named_by = mcp_method_named_by(message->method);
        add_header(arena, &headers, "MCP-Protocol-Version", message->stateless_version);
        add_header(arena, &headers, "Mcp-Method", message->method);
        add_header(arena, &headers, "Mcp-Name",
                   named_by ? json_member_string(json_member(message->json, "params"), named_by) : NULL);
    } else {
        add_header(arena, &headers, "MCP-Protocol-Version", message->session.version);
        add_header(arena, &headers, "Mcp-Session-Id", message->session.id);
    }
    return ARRAY_PUSH(arena, &headers, NULL) ? headers.items : NULL;
}

// Progress must only rise, and the server's starts again at 0.
static const char *continued_progress(struct bridged_message *message, cJSON *notification) {
    cJSON *params = cJSON_GetObjectItemCaseSensitive(notification, "params");
    static const char *const names[] = {"progress", "total"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        cJSON *number = cJSON_GetObjectItemCaseSensitive(params, names[i]);
        if (cJSON_IsNumber(number)) {
            (void)cJSON_SetNumberHelper(number, number->valuedouble + (double)message->progress_sent + 1);
        }
    }
    return printed(&message->line->arena, notification);
}

static bool pass_back(void *context, UNUSED const char *name, const char *data, struct error *err) {
    struct bridged_message *message = context;
    cJSON *json = remote_read_json(data, err);
    const char *version = json_member_string(json_member(json, "result"), "protocolVersion");
    bool is_message = cJSON_IsArray(json) || json_member(json, "jsonrpc");
    if (version) {
        (void)snprintf(message->session.version, sizeof message->session.version, "%s", version);
    }
    if (is_message && !message->is_cancelled) {
        bool is_notification = json_member(json, "method") != NULL;
        message->is_answered |= !is_notification;
        stdio_write(is_notification && message->meter.sent_ns ? continued_progress(message, json) : data);
    }
    cJSON_Delete(json);
    return is_message || FAIL(err, ERROR_CODE_IO, "Check that --url names an etwlens server, with any path prefix.",
                              "The server's answer is no MCP message.");
}

// MCP's own refusals are passed on. Those of HTTP, such as for a token, become errors of the request.
static bool pass_back_refusal(struct bridged_message *message, const struct net_response *response, struct error *err) {
    struct arena *arena = &message->line->arena;
    cJSON *json = cJSON_Parse((const char *)response->body.data);
    bool is_message = json_member(json, "jsonrpc") != NULL;
    if (is_message && (message->id || !*message->method)) {
        stdio_write(printed(arena, json));
        message->is_answered = true;
    }
    cJSON_Delete(json);
    return is_message || remote_fail(arena, response, err);
}

void bridged_message_post(struct bridged_message *message, const struct remote *remote) {
    struct arena *arena = &message->line->arena;
    const char *body = message->is_rewritten ? printed(arena, message->json) : (const char *)message->line->bytes.data;
    struct event_reader reader = {arena, pass_back, message};
    struct progress progress = {NULL, bridged_message_is_cancelled, message};
    struct net_request request = {.headers = headers_of(message),
                                  .body = {(const uint8_t *)body, strlen(body)},
                                  .stream = event_reader_feed,
                                  .context = &reader,
                                  .progress = &progress};
    struct net_response response;
    struct error err = {0};
    bool ok = remote_send(remote, arena, remote->is_core ? "/mcp/core" : "/mcp", request, &response, &err) &&
              (net_is_success(&response) ? event_reader_finish(&reader, &response, &err)
                                         : pass_back_refusal(message, &response, &err));
    const char *session_id = net_response_header(&response, "Mcp-Session-Id");
    if (session_id) {
        (void)snprintf(message->session.id, sizeof message->session.id, "%s", session_id);
    }
    if (ok && message->id) {
        (void)FAIL(&err, ERROR_CODE_UNAVAILABLE, "Call again.", "The server ended its reply without an answer.");
    }
    if (err.code) {
        bridged_message_fail(message, &err);
    }
}
