#include <stdlib.h>

#include "base/platform/service.h"
#include "base/platform/system.h"
#include "base/timestamp.h"
#include "base/utf8.h"
#include "cli/application.h"
#include "cli/commands.h"
#include "cli/config_file.h"
#include "store/tokens.h"

enum { MAX_SPAN_SECONDS_LOG2 = 32 };

static bool parse_span(const char *text, int64_t *span_us) {
    static const struct {
        const char *name;
        int seconds;
    } units[] = {{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 7 * 86400}, {"y", 365 * 86400}};
    size_t digits = strspn(text, "0123456789");
    for (size_t i = 0; digits && i < COUNT_OF(units); i++) {
        double seconds = strtod(text, NULL) * units[i].seconds;
        if (strcmp(text + digits, units[i].name) == 0 && seconds < (double)(INT64_C(1) << MAX_SPAN_SECONDS_LOG2)) {
            *span_us = (int64_t)seconds * 1000000;
            return true;
        }
    }
    return false;
}

static bool parse_expiry(const char *text, int64_t *unix_us, struct error *err) {
    int64_t now = system_unix_us();
    bool has_zone;
    if (parse_span(text, unix_us)) {
        *unix_us += now;
    } else if (!timestamp_parse(text, unix_us, &has_zone)) {
        return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Give a span in s, m, h, d, w or y, such as 90d, or 2031-01-31.",
                    "expires cannot be '%.80s'.", text);
    }
    return *unix_us > now ||
           FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Give a later time.", "The token would have expired already.");
}

static bool add(const struct settings *settings, struct store *store, const char *name, struct error *err) {
    int64_t expires_unix_us = 0;
    struct token_secret secret;
    return (!settings->expires || parse_expiry(settings->expires, &expires_unix_us, err)) &&
           token_add(store, name, role_from_name(settings->role), expires_unix_us, &secret, err) &&
           print_line(secret.chars, err);
}

static const char *state_of(const struct token *token) {
    if (token->revoked_unix_us) {
        return "revoked";
    }
    return token->expires_unix_us && token->expires_unix_us <= system_unix_us() ? "expired" : "valid";
}

static bool list(const struct settings *settings, struct store *store, UNUSED const char *name, struct error *err) {
    static const char row[] = "%-18s %-7s %-8s %-17.16s %-17.16s %s\n";
    struct token_list tokens = {0};
    if (!token_list(store, settings->arena, &tokens, err)) {
        return false;
    }
    struct text out = {.arena = settings->arena};
    text_format(&out, row, "ID", "ROLE", "STATE", "CREATED (UTC)", "EXPIRES (UTC)", "NAME");
    for (size_t i = 0; i < tokens.count; i++) {
        const struct token *token = &tokens.items[i];
        struct timestamp_text expiry = timestamp_text(token->expires_unix_us);
        text_format(&out, row, token->id, role_name(token->role), state_of(token),
                    timestamp_text(token->created_unix_us).chars, token->expires_unix_us ? expiry.chars : "never",
                    token->name);
    }
    return settings->arena->failed ? fail_out_of_memory(err) : print_line(text_chars(&out), err);
}

static bool revoke(const struct settings *settings, struct store *store, const char *name, struct error *err) {
    unsigned count = 0;
    return token_revoke(store, name, &count, err) &&
           print_line(arena_format(settings->arena, "Revoked %u token%s.", count, count == 1 ? "" : "s"), err);
}

// On the server's machine, a token in the administrator's own data folder would open nothing.
static bool use_service_settings(struct settings *settings, struct error *err) {
    const char *path = settings->config || settings->store.data_dir ? NULL : service_config_path(settings->arena);
    if (path && !config_file_read(settings, path, err)) {
        error_suggest(err, "For the service's tokens, run this as an administrator; for others, give --data-dir.");
        return false;
    }
    return true;
}

int token_command(struct settings *settings, struct error *err) {
    static const struct {
        const char *name;
        size_t word_count;
        bool (*run)(const struct settings *settings, struct store *store, const char *name, struct error *err);
    } actions[] = {{"add", 2, add}, {"list", 1, list}, {"revoke", 2, revoke}};
    const struct words *words = &settings->words;
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (words->count != actions[i].word_count || !fold_equal(words->items[0], actions[i].name)) {
            continue;
        }
        struct store *store = use_service_settings(settings, err) ? application_open_data(settings, err) : NULL;
        bool ok = store && actions[i].run(settings, store, words->items[words->count - 1], err);
        if (store) {
            store_close(store);
        }
        return exit_code_of(ok);
    }
    return command_misused("token", err);
}
