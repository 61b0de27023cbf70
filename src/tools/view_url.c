// The link that opens an answer in the web page: BASE/#/trace?path=...&view=..., then the caller's own arguments.
#include "net/url.h"
#include "tools/arg_values.h"
#include "tools/call_state.h"
#include "tools/spelling.h"

enum { LONGEST_URL = 1500 };

static void add_parameter(struct text *url, const char *name, const char *value) {
    text_format(url, "&%s=", name);
    text_add_url_encoded(url, value, "");
}

const char *call_view_url(struct call *call) {
    const struct tool *tool = call->tool;
    if (!tool_only_reads(tool) || !call->loaded || !call->caller->base_url[0]) {
        return NULL;
    }
    struct text url = {.arena = call->arena};
    text_format(&url, "%s/#/trace?path=", call->caller->base_url);
    text_add_url_encoded(&url, call->loaded->reference, "");
    add_parameter(&url, "view", tool->view ? tool->view : "answer");
    if (!tool->view) {
        add_parameter(&url, "tool", tool->name);
    }
    if (call->source) {
        add_parameter(&url, "source", call->source->source->name);
    }
    for (const cJSON *arg = call->args->child; arg; arg = arg->next) {
        if (!arg_was_given(call, arg->string) || spelling_in_list(arg->string, "path source waitMs top offset")) {
            continue;
        }
        const struct loaded_trace *other = arg_loaded_trace(call, arg->string);
        const char *name = strcmp(arg->string, "focusFunction") == 0 ? "function" : arg->string;
        bool is_list = cJSON_IsArray(arg);
        for (const cJSON *value = is_list ? arg->child : arg; value; value = is_list ? value->next : NULL) {
            const char *text = other ? other->reference : typed_text(call->arena, value);
            if (text) {
                add_parameter(&url, name, text);
            }
        }
    }
    return url.size <= LONGEST_URL ? text_chars(&url) : NULL;
}
