#include "tools/store/handoff_parts.h"

#include "analysis/symbol_advice.h"
#include "base/json_reader.h"
#include "tools/call_symbols.h"

const char *handoff_sha256(struct call *call, const struct trace_entry *entry) {
    if (entry->is_upload) {
        return entry->sha256;
    }
    char text[SHA256_TEXT_SIZE];
    struct digest digest = {0};
    struct file *file = store_open_trace_file(call->services->store, entry, call->err);
    bool hashed =
        file && digest_add_rest(&digest, file, call->progress, call->err) && digest_finish(&digest, text, call->err);
    digest_deinit(&digest);
    file_close(file);
    return hashed ? arena_string(call->arena, text) : NULL;
}

void handoff_write_symbols(struct call *call, struct json_writer *out, const char *key,
                           const struct loaded_trace *loaded) {
    struct symbol_context context = call_symbol_context(call, loaded);
    json_begin_object(out, key);
    symbol_service_write_configuration(&context, out, "configuration");
    symbol_identities_write(out, "pdbs", loaded->trace);
    json_end_object(out);
}

bool handoff_must_wait(struct call *call, const struct tool_answer *answer) {
    if (!answer->is_loading && !strstr(answer->json, "\"pendingModules\":[\"") &&
        !strstr(answer->json, "\"symbols_pending: ")) {
        return false;
    }
    const cJSON *progress = json_member(call_parse_json(call, answer->json), "progress");
    json_string(call->out, "status", "loading");
    json_raw(call->out, "progress",
             answer->is_loading && progress ? printed_json(call->arena, progress) : "{\"phase\":\"fetching symbols\"}");
    json_string(call->out, "nextStep", "A trace or its symbols are still loading. Make the same call again.");
    return true;
}

const char *printed_json(struct arena *arena, const cJSON *value) {
    char *printed = cJSON_PrintUnformatted(value);
    const char *copy = printed ? arena_string(arena, printed) : "";
    arena->failed |= !printed;
    cJSON_free(printed);
    return copy;
}
