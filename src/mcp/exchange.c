// Decides which era a body belongs to and whether it may be answered, and tracks the calls that can be cancelled.
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/json_reader.h"
#include "base/memory.h"
#include "base/text_encoding.h"
#include "mcp/message.h"
#include "mcp/sessions.h"

#define META_CAPABILITIES "io.modelcontextprotocol/clientCapabilities"
#define BATCH_VERSION "2025-03-26"

enum { STATUS_OK = 200, STATUS_ACCEPTED = 202, STATUS_BAD_REQUEST = 400, STATUS_NOT_FOUND = 404, STATUS_BUSY = 503 };

struct mcp_server {
    const struct tool_services *services;
    struct sessions *sessions; // NULL on stdio
    atomic_uint stdio_version; // an index of mcp_session_versions

    pthread_mutex_t lock;
    struct mcp_exchange *running;
};

struct mcp_server *mcp_server_create(const struct tool_services *services, const char *session_folder,
                                     struct error *err) {
    struct mcp_server *server = memory_alloc(sizeof *server);
    if (!server) {
        error_set_out_of_memory(err);
        return NULL;
    }
    server->services = services;
    pthread_mutex_init(&server->lock, NULL);
    server->sessions = session_folder ? sessions_open(session_folder, err) : NULL;
    if (session_folder && !server->sessions) {
        mcp_server_destroy(server);
        return NULL;
    }
    return server;
}

void mcp_server_destroy(struct mcp_server *server) {
    if (server) {
        sessions_close(server->sessions);
        pthread_mutex_destroy(&server->lock);
        memory_free(server);
    }
}

const struct tool_services *mcp_services(const struct mcp_message *message) {
    return message->exchange->server->services;
}

// ---- Cancelling

// Request ids mean something only within this: a session, or the one client of stdio. NULL if there is neither.
static const char *scope_of_ids(const struct mcp_exchange *exchange) {
    if (!exchange->headers) {
        return "";
    }
    return exchange->is_stateless ? NULL : exchange->headers->session_id;
}

// With no `id`, every call in the scope.
static void cancel(struct mcp_server *server, const char *scope, const char *id) {
    pthread_mutex_lock(&server->lock);
    for (struct mcp_exchange *each = server->running; each; each = each->next_running) {
        for (size_t i = 0; i < each->messages.count && strcmp(scope_of_ids(each), scope) == 0; i++) {
            struct mcp_message *message = &each->messages.items[i];
            if (!id || (message->id && strcmp(message->id, id) == 0)) {
                message->is_cancelled = true;
            }
        }
    }
    pthread_mutex_unlock(&server->lock);
}

bool mcp_end_session(struct mcp_server *server, const struct caller *caller, const char *session_id) {
    unsigned version;
    if (!session_check(server->sessions, caller, session_id, &version)) {
        return false;
    }
    session_end(server->sessions, session_id);
    cancel(server, session_id, NULL);
    return true;
}

static void track(struct mcp_exchange *exchange) {
    pthread_mutex_lock(&exchange->server->lock);
    exchange->next_running = exchange->server->running;
    exchange->server->running = exchange;
    pthread_mutex_unlock(&exchange->server->lock);
}

void mcp_exchange_end(struct mcp_exchange *exchange) {
    if (exchange->effort != MCP_EFFORT_NONE) {
        pthread_mutex_lock(&exchange->server->lock);
        struct mcp_exchange **link = &exchange->server->running;
        while (*link && *link != exchange) {
            link = &(*link)->next_running;
        }
        if (*link) {
            *link = exchange->next_running;
        }
        pthread_mutex_unlock(&exchange->server->lock);
    }
    cJSON_Delete(exchange->body);
    exchange->body = NULL;
}

// ---- Reading a body

// cJSON holds numbers as doubles, so the digits of a larger integer are looked up in the body.
static const char *long_integer_text(struct arena *arena, double value, struct bytes body) {
    for (size_t at = 0; at < body.size; at++) {
        size_t start = at;
        while (at < body.size && body.data[at] >= '0' && body.data[at] <= '9') {
            at++;
        }
        char digits[24] = "";
        if (at - start < sizeof digits) {
            memcpy(digits, body.data + start, at - start);
        }
        if (*digits != '0' && strtod(digits, NULL) == fabs(value)) {
            return arena_format(arena, "%s%s", value < 0 ? "-" : "", digits);
        }
    }
    return NULL;
}

// An id or a progress token as JSON text. NULL unless it is a string or an integer.
static const char *id_text(struct arena *arena, const cJSON *id, struct bytes body) {
    if (cJSON_IsString(id)) {
        struct json_writer out = {.text.arena = arena};
        json_string(&out, NULL, id->valuestring);
        return text_chars(&out.text);
    }
    if (!cJSON_IsNumber(id) || id->valuedouble != floor(id->valuedouble)) {
        return NULL;
    }
    return fabs(id->valuedouble) < 0x1p53 ? arena_format(arena, "%.0f", id->valuedouble)
                                          : long_integer_text(arena, id->valuedouble, body);
}

static bool refuse(struct mcp_exchange *exchange, int status, const char *id, enum rpc_code code, const char *message) {
    exchange->status = status;
    exchange->refusal = mcp_error_text(exchange->arena, id, code, message, NULL);
    return false;
}

static bool is_response(const cJSON *json) {
    return !json_member(json, "method") && (json_member(json, "result") || json_member(json, "error"));
}

// What keeps it from being a JSON-RPC message, or NULL.
static const char *shape_fault(const cJSON *json, const char *id) {
    const char *version = json_member_string(json, "jsonrpc");
    const cJSON *params = json_member(json, "params");
    if (!version || strcmp(version, "2.0") != 0) {
        return "This is no JSON-RPC message: it must be an object with \"jsonrpc\": \"2.0\". To call a tool with plain "
               "JSON, use /api/TOOL.";
    }
    if (is_response(json)) {
        return NULL;
    }
    if (!json_member_string(json, "method")) {
        return "A request needs a \"method\" string.";
    }
    if (json_member(json, "id") && !id) {
        return "A request's \"id\" must be a string or an integer.";
    }
    return params && !cJSON_IsObject(params) && !cJSON_IsNull(params) ? "\"params\" must be an object." : NULL;
}

static int session_version_index(const char *version) {
    for (int i = 0; version && i < MCP_SESSION_VERSION_COUNT; i++) {
        if (strcmp(version, mcp_session_versions[i]) == 0) {
            return i;
        }
    }
    return -1;
}

static bool is_stateless_header(const struct mcp_headers *headers) {
    const char *version = headers ? headers->version : NULL;
    return version && strlen(version) == strlen(MCP_STATELESS_VERSION) &&
           !version[strspn(version, "0123456789-")] && strcmp(version, MCP_STATELESS_VERSION) >= 0;
}

static bool header_repeats(struct arena *arena, const char *header, const char *value) {
    static const char opening[] = "=?base64?", closing[] = "?=";
    size_t size = header ? strlen(header) : 0;
    size_t wrapping = strlen(opening) + strlen(closing);
    if (size >= wrapping && strncmp(header, opening, strlen(opening)) == 0 &&
        strcmp(header + size - strlen(closing), closing) == 0) {
        header = text_from_base64(arena, header + strlen(opening), size - wrapping);
    }
    return header && value && strcmp(header, value) == 0;
}

static bool refuse_version(struct mcp_exchange *exchange, const char *id, const char *version) {
    struct json_writer data = {.text.arena = exchange->arena};
    json_begin_object(&data, NULL);
    mcp_write_versions(&data, "supported");
    json_string(&data, "requested", version);
    json_end_object(&data);
    exchange->status = STATUS_BAD_REQUEST;
    exchange->refusal = mcp_error_text(exchange->arena, id, RPC_UNSUPPORTED_VERSION,
                                       "Unsupported protocol version. Use " MCP_STATELESS_VERSION
                                       " in _meta, or an earlier one through initialize.",
                                       text_chars(&data.text));
    return false;
}

static bool admit_stateless(struct mcp_exchange *exchange, const char *id) {
    const struct mcp_headers *headers = exchange->headers;
    const cJSON *params = json_member(exchange->body, "params");
    const cJSON *meta = json_member(params, "_meta");
    const char *version = json_member_string(meta, MCP_META_VERSION);
    const char *method = json_member_string(exchange->body, "method");
    const char *named_by = mcp_method_named_by(method);
    if (!version || !cJSON_IsObject(json_member(meta, META_CAPABILITIES))) {
        return refuse(exchange, STATUS_BAD_REQUEST, id, RPC_INVALID_PARAMS,
                      "params._meta needs the string " MCP_META_VERSION " and the object " META_CAPABILITIES ".");
    }
    if (headers && (!headers->version || strcmp(headers->version, version) != 0)) {
        return refuse(exchange, STATUS_BAD_REQUEST, id, RPC_HEADER_MISMATCH,
                      "The MCP-Protocol-Version header must repeat the version in params._meta.");
    }
    if (strcmp(version, MCP_STATELESS_VERSION) != 0) {
        return refuse_version(exchange, id, version);
    }
    if (headers && !header_repeats(exchange->arena, headers->method, method)) {
        return refuse(exchange, STATUS_BAD_REQUEST, id, RPC_HEADER_MISMATCH,
                      "The Mcp-Method header must repeat the request's method.");
    }
    if (headers && named_by && !header_repeats(exchange->arena, headers->name, json_member_string(params, named_by))) {
        return refuse(exchange, STATUS_BAD_REQUEST, id, RPC_HEADER_MISMATCH,
                      arena_format(exchange->arena, "The Mcp-Name header must repeat params.%s.", named_by));
    }
    exchange->version = MCP_STATELESS_VERSION;
    exchange->status = mcp_method_find(method, ERA_STATELESS) ? STATUS_OK : STATUS_NOT_FOUND;
    return true;
}

static bool open_session(struct mcp_exchange *exchange, const char *id) {
    const cJSON *params = json_member(exchange->body, "params");
    unsigned version = (unsigned)MAX(session_version_index(json_member_string(params, "protocolVersion")), 0);
    exchange->version = mcp_session_versions[version];
    if (!exchange->headers) {
        exchange->server->stdio_version = version;
        return true;
    }
    struct session_id session;
    if (!session_begin(exchange->server->sessions, exchange->caller, version, &session)) {
        return refuse(exchange, STATUS_BUSY, id, RPC_INTERNAL_ERROR, "No session id could be made. Try again.");
    }
    exchange->session_id = arena_string(exchange->arena, session.chars);
    return true;
}

static bool admit_to_session(struct mcp_exchange *exchange, const char *id) {
    const struct mcp_headers *headers = exchange->headers;
    const char *method = json_member_string(exchange->body, "method");
    if (id && method && strcmp(method, "initialize") == 0) {
        return open_session(exchange, id);
    }
    unsigned version = exchange->server->stdio_version;
    if (headers && !headers->session_id) {
        return refuse(exchange, STATUS_BAD_REQUEST, id, RPC_SERVER_ERROR,
                      "The Mcp-Session-Id header is missing. Send initialize first, and repeat the id that it gives.");
    }
    if (headers && !session_check(exchange->server->sessions, exchange->caller, headers->session_id, &version)) {
        return refuse(exchange, STATUS_NOT_FOUND, id, RPC_SERVER_ERROR,
                      "This session is not known, or has ended. Send initialize again.");
    }
    if (headers && headers->version && session_version_index(headers->version) < 0) {
        return refuse(exchange, STATUS_BAD_REQUEST, id, RPC_SERVER_ERROR,
                      "The MCP-Protocol-Version header names a version that is not served. Send the agreed one.");
    }
    exchange->version = headers && headers->version ? headers->version : mcp_session_versions[version];
    return true;
}

static void take_notification(struct mcp_exchange *exchange, const cJSON *json, struct bytes body) {
    const char *id = id_text(exchange->arena, json_member(json_member(json, "params"), "requestId"), body);
    if (id && scope_of_ids(exchange) && strcmp(json_member_string(json, "method"), "notifications/cancelled") == 0) {
        cancel(exchange->server, scope_of_ids(exchange), id);
    }
}

static void take_message(struct mcp_exchange *exchange, const cJSON *json, struct bytes body) {
    struct arena *arena = exchange->arena;
    const char *id = id_text(arena, json_member(json, "id"), body);
    const char *fault = shape_fault(json, id);
    const char *name = json_member_string(json, "method");
    if (!fault && (!id || !name)) {
        if (name) {
            take_notification(exchange, json, body);
        }
        return;
    }
    const cJSON *params = json_member(json, "params");
    struct mcp_message message = {
        .exchange = exchange,
        .id = id,
        .progress_token = id_text(arena, json_member(json_member(params, "_meta"), "progressToken"), body),
        .params = params,
        .method = fault ? NULL : mcp_method_find(name, exchange->is_stateless ? ERA_STATELESS : ERA_SESSION),
        .out.text.arena = arena,
    };
    if (fault || (exchange->is_batch && strcmp(name, "initialize") == 0)) {
        mcp_fail(&message, RPC_INVALID_REQUEST, NULL, "%s", fault ? fault : "initialize cannot be part of a batch.");
    } else if (!message.method) {
        mcp_fail(&message, RPC_METHOD_NOT_FOUND, NULL, "Method not found: %.80s. Tools are called with tools/call.",
                 name);
    } else {
        exchange->effort = MAX(exchange->effort, message.method->effort);
        exchange->wants_progress |= message.progress_token != NULL;
        exchange->tool_name = strcmp(name, "tools/call") == 0 ? json_member_string(params, "name") : NULL;
    }
    ARRAY_PUSH(arena, &exchange->messages, message);
}

static bool take_batch(struct mcp_exchange *exchange, struct bytes body) {
    int count = cJSON_GetArraySize(exchange->body);
    if (is_stateless_header(exchange->headers) || (exchange->headers && !exchange->headers->session_id)) {
        exchange->version = MCP_STATELESS_VERSION;
    } else if (!admit_to_session(exchange, NULL)) {
        return false;
    }
    if (strcmp(exchange->version, BATCH_VERSION) != 0) {
        return refuse(exchange, STATUS_BAD_REQUEST, NULL, RPC_INVALID_REQUEST,
                      "Only a session of version " BATCH_VERSION " takes a batch. Send one message at a time.");
    }
    if (!count || count > MCP_MAX_BATCH) {
        return refuse(exchange, STATUS_BAD_REQUEST, NULL, RPC_INVALID_REQUEST,
                      arena_format(exchange->arena, "A batch holds 1 to %d messages.", MCP_MAX_BATCH));
    }
    exchange->is_batch = true;
    for (const cJSON *json = exchange->body->child; json; json = json->next) {
        take_message(exchange, json, body);
    }
    return true;
}

static bool take_single(struct mcp_exchange *exchange, struct bytes body) {
    const cJSON *json = exchange->body;
    const char *id = id_text(exchange->arena, json_member(json, "id"), body);
    const char *fault = shape_fault(json, id);
    if (fault) {
        return refuse(exchange, STATUS_BAD_REQUEST, id, RPC_INVALID_REQUEST, fault);
    }
    const cJSON *meta = json_member(json_member(json, "params"), "_meta");
    exchange->is_stateless = json_member(meta, MCP_META_VERSION) || is_stateless_header(exchange->headers);
    bool is_admitted = exchange->is_stateless ? !id || is_response(json) || admit_stateless(exchange, id)
                                              : admit_to_session(exchange, id);
    if (is_admitted) {
        take_message(exchange, json, body);
    }
    return is_admitted;
}

void mcp_exchange_begin(struct mcp_exchange *exchange, struct bytes body) {
    struct error err = {0};
    exchange->status = STATUS_OK;
    exchange->body = json_read(body, &err);
    if (!exchange->body) {
        bool is_ours = err.code == ERROR_CODE_OUT_OF_MEMORY;
        refuse(exchange, is_ours ? STATUS_BUSY : STATUS_BAD_REQUEST, NULL, is_ours ? RPC_INTERNAL_ERROR : RPC_PARSE_ERROR,
               error_message(&err).chars);
        return;
    }
    bool is_taken = cJSON_IsArray(exchange->body) ? take_batch(exchange, body) : take_single(exchange, body);
    if (is_taken && !exchange->messages.count) {
        exchange->status = exchange->arena->failed ? STATUS_BUSY : STATUS_ACCEPTED;
    }
    if (exchange->effort != MCP_EFFORT_NONE && scope_of_ids(exchange)) {
        track(exchange);
    }
}

// ---- Replying

const char *mcp_exchange_answer(struct mcp_exchange *exchange) {
    struct text batch = {.arena = exchange->arena};
    for (size_t i = 0; i < exchange->messages.count; i++) {
        struct mcp_message *message = &exchange->messages.items[i];
        const char *reply = message->is_cancelled ? NULL : mcp_message_answer(message);
        if (message->is_cancelled) {
            continue;
        }
        if (!exchange->is_batch) {
            return reply;
        }
        text_format(&batch, "%c%s", batch.size ? ',' : '[', reply);
    }
    if (!batch.size) {
        return exchange->refusal;
    }
    text_add_char(&batch, ']');
    return exchange->arena->failed ? mcp_error_text(exchange->arena, NULL, RPC_INTERNAL_ERROR, "", NULL) : batch.chars;
}

const char *mcp_exchange_refuse(struct mcp_exchange *exchange, const struct error *err) {
    for (size_t i = 0; i < exchange->messages.count; i++) {
        mcp_fail(&exchange->messages.items[i], RPC_SERVER_ERROR, NULL, "%s", error_message(err).chars);
    }
    return mcp_exchange_answer(exchange);
}
