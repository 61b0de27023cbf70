#include "http/request.h"

#include <microhttpd.h>

#include "base/text_encoding.h"
#include "base/word_list.h"
#include "http/server_state.h"

const char *request_header(struct request *request, const char *name) {
    const char *value = MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
    char *copy = value ? arena_copy(&request->arena, value, strlen(value)) : NULL;
    const char *trimmed = copy ? text_trim(copy) : "";
    return *trimmed ? trimmed : NULL;
}

// A value that is not UTF-8 stays as it came, for its reader to refuse.
const char *request_query(struct request *request, const char *name) {
    const char *value = NULL;
    size_t size = 0;
    if (MHD_lookup_connection_value_n(request->connection, MHD_GET_ARGUMENT_KIND, name, strlen(name), &value, &size) !=
        MHD_YES) {
        return NULL;
    }
    const char *decoded = text_from_percent(&request->arena, value, value ? size : 0);
    return decoded ? decoded : value;
}

struct query_check {
    struct request *request;
    const char *known;
};

static enum MHD_Result check_query_name(void *context, UNUSED enum MHD_ValueKind kind, const char *name,
                                        UNUSED const char *value) {
    const struct query_check *check = context;
    struct request *request = check->request;
    if (!*name || word_list_find(check->known, " ", name)) {
        return MHD_YES;
    }
    error_set(&request->err, ERROR_CODE_INVALID_ARGUMENT, "There is no query parameter '%.80s' here.", name);
    error_suggest(&request->err, "This route takes: %s.", check->known);
    return MHD_NO;
}

bool request_check_query(struct request *request, const char *known) {
    struct query_check check = {request, known};
    (void)MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, check_query_name, &check);
    return !request->err.code;
}

bool request_has_content_type(struct request *request, const char *type) {
    const char *header = request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    return header && fold_starts_with(header, type) && strcspn(header, "; \t") == strlen(type);
}

bool request_accepts(struct request *request, const char *type) {
    const char *header = request_header(request, MHD_HTTP_HEADER_ACCEPT);
    return header && word_list_find(header, ",; \t", type);
}

// libmicrohttpd starts its clock anew when a time-out is turned on.
void request_restart_timeout(const struct request *request) {
    (void)MHD_set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    (void)MHD_set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                    request->server->options->idle_seconds);
}

const char *request_url(struct request *request, const char *format, ...) {
    struct text url = {.arena = &request->arena};
    text_add(&url, request->caller.base_url);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&url, format, arguments);
    va_end(arguments);
    return text_chars(&url);
}
