// The tools that change the caller's symbol path, and the one that shows and clears the caches.
#include "base/text_encoding.h"
#include "base/timestamp.h"
#include "net/url.h"
#include "symbols/caches.h"
#include "symbols/lookup.h"
#include "tools/arg_values.h"
#include "tools/call_symbols.h"
#include "tools/symbols/symbol_tools.h"

static bool change_path(struct call *call, const char *text, bool appends) {
    struct symbol_context context = call_symbol_context(call, NULL);
    if (!symbol_service_set_path(call->arena, &context, text, appends, call->err)) {
        return false;
    }
    call->text = symbol_service_path(call->arena, &context);
    json_string(call->out, "currentSymbolPath", call->text);
    return true;
}

bool answer_set_symbol_path(struct call *call) {
    return change_path(call, arg_string(call, "path"), arg_bool(call, "append"));
}

bool answer_add_symbol_server(struct call *call) {
    const char *url = typed_unquoted(call->arena, arg_string(call, "url"));
    const char *cache = arg_text(call, "cacheDir") ? typed_unquoted(call->arena, arg_text(call, "cacheDir"))
                                                   : symbol_service_cache_folder(call->services->symbols);
    bool is_folder = *url && (strchr("/\\", *url) || url[1] == ':');
    if (strpbrk(url, "*;") || !(url_is_web(url) || is_folder)) {
        return FAIL(call->err, ERROR_CODE_INVALID_ARGUMENT,
                    "Write it as https://host/path. For a whole path, use set_symbol_path.",
                    "url must be one server's address or one share.");
    }
    if (strpbrk(cache, "*;") || strstr(cache, "://")) {
        return FAIL(call->err, ERROR_CODE_INVALID_ARGUMENT, "Leave it out to use the server's cache.",
                    "cacheDir must be one folder.");
    }
    return change_path(call, arena_format(call->arena, "SRV*%s*%s", cache, url), true);
}

// The names tell which programs are in the traces, the private ones included.
static void keep_names_for_admins(struct call *call, struct page *page, size_t count) {
    if (call->caller->role != ROLE_ADMIN && count) {
        page->stop = page->first;
        call_warn(call, "names_hidden", "Only an admin sees the entries; diagnose_symbols shows those of one trace.");
    }
}

static bool write_failures(struct call *call, bool clears, unsigned lists) {
    struct symbol_service *service = call->services->symbols;
    struct failures failures = failures_list(call->arena, service);
    if (clears) {
        if (!failures_clear(service, call->err)) {
            return false;
        }
        symbol_service_forget(service, NULL);
        json_uint(call->out, "clearedFailures", failures.count);
        failures.count = 0;
    }
    struct page page = page_rows_sharing(call, "failures", failures.count, lists);
    keep_names_for_admins(call, &page, failures.count);
    for (size_t i; page_next(&page, &i);) {
        const struct attempt *attempt = &failures.items[i].attempt;
        json_begin_object(call->out, NULL);
        write_shortened(call, "place", attempt->place, 500);
        json_string(call->out, "result", attempt_result_name(attempt->result));
        json_optional_string(call->out, "detail", attempt->detail);
        json_string(call->out, "untilTime", timestamp_text(failures.items[i].until_unix_us).chars);
        json_end_object(call->out);
    }
    return true;
}

static void write_processed(struct call *call, bool clears) {
    struct symbol_service *service = call->services->symbols;
    struct processed_files files = symbol_service_processed_files(call->arena, service);
    if (clears) {
        size_t before = files.count;
        symbol_service_clear_processed(call->arena, service);
        files = symbol_service_processed_files(call->arena, service);
        json_uint(call->out, "clearedProcessedFiles", before - MIN(before, files.count));
    }
    uint64_t total = 0;
    for (size_t i = 0; i < files.count; i++) {
        total += files.items[i].info.size;
    }
    json_uint(call->out, "processedBytes", total);
    struct page page = page_rows(call, "processedFiles", files.count);
    keep_names_for_admins(call, &page, files.count);
    for (size_t i; page_next(&page, &i);) {
        json_begin_object(call->out, NULL);
        json_string(call->out, "name", files.items[i].name);
        json_uint(call->out, "sizeBytes", files.items[i].info.size);
        json_string(call->out, "time", timestamp_text(files.items[i].info.modified_ns / 1000).chars);
        json_end_object(call->out);
    }
}

bool answer_symbol_cache(struct call *call) {
    bool clears = arg_is(call, "action", "clear");
    if (clears && !caller_require(call->caller, ROLE_WRITER, "Clearing the symbol cache", call->err)) {
        return false;
    }
    json_string(call->out, "cacheDir", symbol_service_cache_folder(call->services->symbols));
    if (!arg_is(call, "kind", "processed") && !write_failures(call, clears, arg_is(call, "kind", "all") ? 2 : 1)) {
        return false;
    }
    if (!arg_is(call, "kind", "failures")) {
        write_processed(call, clears);
    }
    return true;
}
