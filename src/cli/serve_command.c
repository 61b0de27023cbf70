#include "base/platform/file.h"
#include "base/platform/program.h"
#include "cli/application.h"
#include "cli/commands.h"
#include "store/tokens.h"
#include "synth/example.h"

// The example lies in a trace root of its own, so that it is no upload: it has no owner, and is gone without the flag.
static bool add_example(struct settings *settings, struct error *err) {
    struct arena *arena = settings->arena;
    if (!application_complete_settings(settings, err) || !settings->store.data_dir) {
        return !err->code;
    }
    const char *folder = arena_format(arena, "%s/generated-example", settings->store.data_dir);
    const char *path = arena_format(arena, "%s/" EXAMPLE_TRACE_NAME, folder);
    return (ARRAY_PUSH(arena, &settings->trace_roots, folder) || fail_out_of_memory(err)) &&
           folder_create(folder, err) && example_trace_save(path, err);
}

static bool announce(const struct settings *settings, struct store *store, const char *url, struct error *err) {
    struct text text = {.arena = settings->arena};
    text_format(&text, "listening on %s\n", url);
    if (settings->serves_example) {
        text_format(&text,
                    "Serving " EXAMPLE_TRACE_NAME ", a small generated trace (no real machine recorded it). Try:\n"
                    "  curl %s%s/api/cpu_top_functions -d '{\"path\": \"" EXAMPLE_TRACE_NAME
                    "\", \"groupBy\": \"module\", \"top\": 5}'\n"
                    "MCP clients connect to %s/mcp\n",
                    tokens_are_required(store) ? "-H \"Authorization: Bearer $ETWLENS_TOKEN\" " : "", url, url);
    }
    return print_line(text_chars(&text), err);
}

static bool serve(const struct settings *settings, const struct tool_services *services, struct error *err) {
    struct worker_pool *pool = worker_pool_create(settings->store.workers, settings->jobs_per_user, err);
    if (!pool) {
        return false;
    }
    struct http_server *server = http_server_start(&settings->http, services, pool, err);
    if (server) {
        struct error unheard = {0}; // a service has no stdout
        (void)announce(settings, services->store, http_server_url(server), &unheard);
        log_event(LOG_LEVEL_INFO, "started", "version", ETWLENS_VERSION, "url", http_server_url(server), "dataDir",
                  settings->store.data_dir, NULL);
        program_report_ready();
        program_wait_for_stop();
        log_event(LOG_LEVEL_INFO, "stopping", NULL);
        http_server_stop(server);
    }
    worker_pool_destroy(pool);
    return server != NULL;
}

int serve_command(struct settings *settings, struct error *err) {
    if (settings->words.count) {
        error_set(err, ERROR_CODE_INVALID_ARGUMENT, "serve takes only flags, and '%.200s' is none.",
                  settings->words.items[0]);
        error_suggest(err, "To serve the traces in a folder, give --trace-root FOLDER.");
        return EXIT_CODE_FAILED;
    }
    program_catch_stop_signals();
    struct tool_services services = {0};
    bool ok = (!settings->serves_example || add_example(settings, err)) &&
              application_open(settings, APPLICATION_SERVER, &services, err) && serve(settings, &services, err);
    application_close(&services);
    return exit_code_of(ok);
}
