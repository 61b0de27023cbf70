// Reads a body into messages, and joins their replies.
#include <math.h>
#include <stdlib.h>

#include "base/json_reader.h"
#include "base/platform/system.h"
#include "mcp/admission.h"
#include "mcp/message.h"
#include "mcp/server.h"

#define BATCH_VERSION "2025-03-26"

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
        if (*digits > '0' && strtod(digits, NULL) == fabs(value)) {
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

static void take_notification(struct mcp_exchange *exchange, const cJSON *json, struct bytes body) {
    const char *id = id_text(exchange->arena, json_member(json_member(json, "params"), "requestId"), body);
    if (id && strcmp(json_member_string(json, "method"), "notifications/cancelled") == 0) {
        mcp_cancel_request(exchange, id);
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
    if (mcp_is_stateless_header(exchange->headers) || (exchange->headers && !exchange->headers->session_id)) {
        exchange->version = MCP_STATELESS_VERSION;
    } else if (!mcp_admit_to_session(exchange, NULL)) {
        return false;
    }
    if (strcmp(exchange->version, BATCH_VERSION) != 0) {
        return mcp_refuse(exchange, STATUS_BAD_REQUEST, NULL, RPC_INVALID_REQUEST,
                          "Only a session of version " BATCH_VERSION " takes a batch. Send one message at a time.");
    }
    if (!count || count > MCP_MAX_BATCH) {
        return mcp_refuse(exchange, STATUS_BAD_REQUEST, NULL, RPC_INVALID_REQUEST,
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
        return mcp_refuse(exchange, STATUS_BAD_REQUEST, id, RPC_INVALID_REQUEST, fault);
    }
    const cJSON *meta = json_member(json_member(json, "params"), "_meta");
    exchange->is_stateless = json_member(meta, MCP_META_VERSION) || mcp_is_stateless_header(exchange->headers);
    bool is_admitted = exchange->is_stateless ? !id || is_response(json) || mcp_admit_stateless(exchange, id)
                                              : mcp_admit_to_session(exchange, id);
    if (is_admitted) {
        take_message(exchange, json, body);
    }
    return is_admitted;
}

void mcp_exchange_begin(struct mcp_exchange *exchange, struct bytes body) {
    struct error err = {0};
    exchange->status = STATUS_OK;
    exchange->received_ns = system_monotonic_ns();
    exchange->body = json_read(body, &err);
    if (!exchange->body) {
        bool is_ours = err.code == ERROR_CODE_OUT_OF_MEMORY;
        mcp_refuse(exchange, is_ours ? STATUS_BUSY : STATUS_BAD_REQUEST, NULL,
                   is_ours ? RPC_INTERNAL_ERROR : RPC_PARSE_ERROR, error_message(&err).chars);
        return;
    }
    bool is_taken = cJSON_IsArray(exchange->body) ? take_batch(exchange, body) : take_single(exchange, body);
    if (is_taken && !exchange->messages.count && exchange->arena->failed) {
        error_set_out_of_memory(&err);
        mcp_refuse(exchange, STATUS_BUSY, id_text(exchange->arena, json_member(exchange->body, "id"), body),
                   RPC_INTERNAL_ERROR, error_message(&err).chars);
    } else if (is_taken && !exchange->messages.count) {
        exchange->status = STATUS_ACCEPTED;
    }
    if (exchange->effort != MCP_EFFORT_NONE) {
        mcp_track(exchange);
    }
}

// The calls of a batch run in turn, so each starts when it is answered.
struct worker_pool *mcp_exchange_start(struct mcp_exchange *exchange, struct error *err) {
    if (exchange->tool_name && !exchange->is_batch && exchange->messages.count &&
        !mcp_start_tool(exchange->messages.items, err)) {
        return NULL;
    }
    return exchange->effort == MCP_EFFORT_MUCH ? exchange->server->waiters : exchange->server->workers;
}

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

void mcp_exchange_end(struct mcp_exchange *exchange) {
    if (exchange->messages.count) {
        patient_call_cancel(exchange->messages.items->started);
    }
    if (exchange->effort != MCP_EFFORT_NONE) {
        mcp_untrack(exchange);
    }
    cJSON_Delete(exchange->body);
    exchange->body = NULL;
}
