// etwlens symbols fetch: from the keys that a server lacks to an archive for its PUT /symbols.
#include <stdio.h>

#include "base/json_reader.h"
#include "base/string_pool.h"
#include "base/text_encoding.h"
#include "base/utf8.h"
#include "base/whole_file.h"
#include "cli/application.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "symbols/bundle.h"
#include "symbols/lookup.h"

enum { MAX_LIST_SIZE = 16 << 20, MAX_KEYS = 10000 };

#define LIST_FORMS "Give the saved answer of diagnose_symbols, or one key a line: app.pdb/GUIDAGE/app.pdb."

struct fetching {
    struct arena *arena;
    struct string_pool keys;
    ARRAY(struct symbol_want) wants;
    uint64_t keys_omitted;
    struct error *err;
};

static bool add_key(struct fetching *job, const char *key) {
    struct symbol_want want = {0};
    if (!symbol_file_parse_store_path(key, &want.file)) {
        return FAIL(job->err, ERROR_CODE_INVALID_ARGUMENT, LIST_FORMS, "\"%.200s\" is not a symbol key.", key);
    }
    if (string_pool_add_text(&job->keys, symbol_file_store_path(job->arena, &want.file)) > job->wants.count) {
        ARRAY_PUSH(job->arena, &job->wants, want);
    }
    return job->wants.count <= MAX_KEYS ||
           FAIL(job->err, ERROR_CODE_TOO_LARGE, "Split the list.", "The list has more than %d keys.", MAX_KEYS);
}

static bool add_answer_keys(struct fetching *job, const char *text) {
    cJSON *answer = json_read((struct bytes){(const uint8_t *)text, strlen(text)}, job->err);
    const cJSON *keys = cJSON_IsArray(answer) ? answer : json_member(answer, "missingKeys");
    bool ok = answer && (cJSON_IsArray(keys) ||
                         FAIL(job->err, ERROR_CODE_INVALID_ARGUMENT, LIST_FORMS, "The JSON has no missingKeys."));
    for (const cJSON *key = ok ? keys->child : NULL; ok && key; key = key->next) {
        ok = add_key(job, cJSON_IsString(key) ? key->valuestring : "");
    }
    double omitted = cJSON_GetNumberValue(json_member(answer, "missingKeysOmitted"));
    job->keys_omitted = omitted > 0 && omitted < UINT32_MAX ? (uint64_t)omitted : 0;
    cJSON_Delete(answer);
    return ok;
}

static bool read_list(struct fetching *job, const char *path) {
    struct text typed = {.arena = job->arena};
    struct bytes bytes;
    if (strcmp(path, "-") == 0) {
        if (terminal_read(&typed, EOF, MAX_LIST_SIZE) == INPUT_TOO_LONG) {
            return FAIL(job->err, ERROR_CODE_TOO_LARGE, LIST_FORMS, "The list is above 16 MB.");
        }
        bytes = (struct bytes){(const uint8_t *)text_chars(&typed), typed.size};
    } else if (!whole_file_read(job->arena, path, MAX_LIST_SIZE, &bytes, job->err)) {
        return false;
    }
    char *text = (char *)text_decode(job->arena, bytes);
    if (!text) {
        return FAIL(job->err, ERROR_CODE_INVALID_ARGUMENT, LIST_FORMS, "%s is not text.", path);
    }
    text = text_trim(text);
    if (*text == '{' || *text == '[') {
        return add_answer_keys(job, text);
    }
    while (*text) {
        char *line = text;
        text += strcspn(text, "\n");
        if (*text) {
            *text++ = '\0';
        }
        line = text_trim(line);
        if (*line && *line != '#' && !add_key(job, line)) {
            return false;
        }
    }
    return true;
}

static void write_missing(struct json_writer *out, const char *key, const struct symbol_outcome *outcome) {
    const struct attempt *verdict = outcome->result > ATTEMPT_NOT_FOUND ? attempts_verdict(&outcome->attempts) : NULL;
    json_begin_object(out, NULL);
    json_string(out, "key", key);
    json_string(out, "result", attempt_result_name(outcome->result));
    json_optional_string(out, "place", verdict ? verdict->place : NULL);
    json_optional_string(out, "detail", verdict ? verdict->detail : NULL);
    json_end_object(out);
}

static bool fetch(struct fetching *job, const struct symbol_context *context, const char *archive,
                  struct json_writer *out) {
    if (!*symbol_service_path(job->arena, context)) {
        return FAIL(job->err, ERROR_CODE_INVALID_ARGUMENT, "Give --public-symbols or --symbol-path.",
                    "No symbol path is set.");
    }
    struct symbol_outcome *outcomes = ARENA_NEW(job->arena, struct symbol_outcome, job->wants.count);
    ARRAY(struct bundle_file) files = {0};
    if (!(outcomes || fail_out_of_memory(job->err)) ||
        !symbol_service_find(job->arena, context, job->wants.items, job->wants.count, outcomes, job->err)) {
        return false;
    }
    json_begin_object(out, NULL);
    json_begin_array(out, "missing");
    for (size_t i = 0; i < job->wants.count; i++) {
        if (outcomes[i].result == ATTEMPT_FOUND) {
            ARRAY_PUSH(job->arena, &files, (struct bundle_file){&job->wants.items[i].file, outcomes[i].path});
        } else {
            write_missing(out, string_pool_text(&job->keys, (uint32_t)i + 1), &outcomes[i]);
        }
    }
    json_end_array(out);
    json_uint(out, "fetchedCount", files.count);
    json_optional_string(out, "archive", files.count ? archive : NULL);
    json_end_object(out);
    if (job->arena->failed) {
        return fail_out_of_memory(job->err);
    }
    return files.count ? bundle_write(archive, files.items, files.count, context->progress, job->err)
                       : FAIL(job->err, ERROR_CODE_NOT_FOUND, "Check the list and the symbol path.",
                              "None of the %zu files was found, so no archive was written.", job->wants.count);
}

int symbols_command(struct settings *settings, struct error *err) {
    const struct words *words = &settings->words;
    if (words->count != 3 || !fold_equal(words->items[0], "fetch")) {
        return command_misused("symbols", err);
    }
    struct fetching job = {settings->arena, {.arena = settings->arena}, .err = err};
    if (!read_list(&job, words->items[1]) || !application_complete_settings(settings, err)) {
        return EXIT_CODE_FAILED;
    }
    if (job.keys_omitted) {
        (void)fprintf(stderr,
                      "etwlens: The answer left out %llu keys. For all, call diagnose_symbols with "
                      "missingKeysOnly=true top=1000.\n",
                      (unsigned long long)job.keys_omitted);
    }
    settings->symbols.trusts_callers = true;
    struct progress_bar bar = {0};
    struct progress progress = progress_bar_start(&bar);
    struct symbol_context context = {symbol_service_create(&settings->symbols, err), .progress = &progress};
    struct json_writer out = {.text.arena = settings->arena};
    bool ok = context.service && fetch(&job, &context, words->items[2], &out);
    progress_bar_clear(&bar);
    symbol_service_destroy(context.service);
    bool has_report = ok || err->code == ERROR_CODE_NOT_FOUND;
    return exit_code_of(has_report && print_line(text_chars(&out.text), err) && ok);
}
