#include "analysis/symbol_advice.h"

void symbol_status_write(struct json_writer *out, const char *key, UNUSED const struct trace *trace,
                         const struct symbol_context *context) {
    const char *path = symbol_service_path(out->text.arena, context);
    json_begin_object(out, key);
    json_optional_string(out, "ntSymbolPath", path);
    json_string(out, "cacheDir", symbol_service_cache_folder(context->service));
    json_begin_array(out, "recommendations");
    json_end_array(out);
    json_end_object(out);
}

void symbol_identities_write(struct json_writer *out, const char *key, UNUSED const struct trace *trace) {
    json_begin_array(out, key);
    json_end_array(out);
}
