#include <stdio.h>

#include "base/platform/path.h"
#include "base/platform/service.h"
#include "base/platform/system.h"
#include "base/utf8.h"
#include "base/whole_file.h"
#include "cli/commands.h"
#include "cli/service/actions.h"
#include "cli/service/service_config.h"
#include "http/setup.h"

enum { EXIT_CODE_NOT_RUNNING = 3 };

const char *service_choose_folder(const struct settings *settings, struct error *err) {
    struct arena *arena = settings->arena;
    struct service_status status;
    if (!service_get_status(arena, &status, err)) {
        return NULL;
    }
    const char *shared = system_environment(arena, "ProgramData");
    const char *config = status.config_path ? status.config_path : service_former_config_path(arena);
    const char *folder = config ? arena_format(arena, "%s/..", config)
                                : arena_format(arena, "%s/etwlens", shared ? shared : "C:/ProgramData");
    return path_normalize(arena, settings->store.data_dir ? settings->store.data_dir : folder, err);
}

static bool remove_data(struct arena *arena, const char *folder, struct error *err) {
    const char *config = arena_format(arena, "%s/" SERVICE_CONFIG_NAME, folder);
    if (path_exists(config)) {
        return path_remove(folder, err);
    }
    return !path_exists(folder) || FAIL(err, ERROR_CODE_CONFLICT, "Delete it yourself if you are sure.",
                                        "%s has no " SERVICE_CONFIG_NAME ", so it may not be the service's.", folder);
}

static bool uninstall(struct settings *settings, struct error *err) {
    const char *folder = service_choose_folder(settings, err);
    return folder && service_uninstall(err) && (!settings->removes_data || remove_data(settings->arena, folder, err)) &&
           print_line(arena_format(settings->arena, "The service is removed. Its data in %s is %s.", folder,
                                   settings->removes_data ? "deleted" : "kept"),
                      err);
}

static bool start(UNUSED struct settings *settings, struct error *err) {
    return service_start(err) && print_line("The service is running.", err);
}

static bool stop(UNUSED struct settings *settings, struct error *err) {
    return service_stop(err) && print_line("The service is stopped.", err);
}

// A server on every address is named as its certificate names it.
static const char *url_of(struct arena *arena, const struct http_options *http, const char *certified_host) {
    if (http->public_url) {
        int size = (int)strlen(http->public_url);
        return arena_format(arena, "%.*s", size - fold_ends_with(http->public_url, "/"), http->public_url);
    }
    const char *listen = http->listen ? http->listen : "";
    const char *port = strrchr(listen, ':') ? strrchr(listen, ':') + 1 : listen;
    const char *host = port > listen + 1 ? arena_format(arena, "%.*s", (int)(port - 1 - listen), listen) : "127.0.0.1";
    if (strcmp(host, "0.0.0.0") == 0 || strcmp(host, "[::]") == 0) {
        host = certified_host ? certified_host : service_machine_name(arena);
    }
    return arena_format(arena, "http%s://%s:%s", http->tls_cert ? "s" : "", host ? host : "localhost", port);
}

static bool read_installed(struct arena *arena, const char *config_path, struct settings *settings,
                           struct setup_certificate *certificate, struct error *err) {
    char *flags[] = {"--config", (char *)config_path};
    if (!settings_read(arena, "serve", COUNT_OF(flags), flags, settings, err)) {
        return false;
    }
    const struct http_options *http = &settings->http;
    struct tls *tls = http->tls_cert ? tls_open(http->tls_cert, http->tls_key, http->tls_password, err) : NULL;
    *certificate = setup_certificate_of(arena, http, tls);
    tls_close(tls);
    return !err->code;
}

static bool print_certificate(struct settings *settings, struct error *err) {
    struct arena *arena = settings->arena;
    const char *folder = service_choose_folder(settings, err);
    struct settings installed;
    struct setup_certificate certificate;
    if (!folder ||
        !read_installed(arena, arena_format(arena, "%s/" SERVICE_CONFIG_NAME, folder), &installed, &certificate, err)) {
        return false;
    }
    return certificate.pem ? print_line(certificate.pem, err)
                           : FAIL(err, ERROR_CODE_NOT_FOUND, "Take the one of the proxy in front of it.",
                                  "Clients meet no certificate of the service's own.");
}

static void add_addresses(struct text *out, const char *config_path) {
    struct settings installed;
    struct setup_certificate certificate;
    struct error err = {0};
    if (!read_installed(out->arena, config_path, &installed, &certificate, &err)) {
        text_format(out, "problem: %s\n", err.cause); // only administrators may read the file
        return;
    }
    const char *url = url_of(out->arena, &installed.http, certificate.host);
    text_format(out, "listen: %s\nurl: %s\nself-signed: %s\nsetup: %s\n",
                installed.http.listen ? installed.http.listen : "", url, certificate.pin ? "yes" : "no",
                setup_line(out->arena, url, &certificate));
}

static int print_status(struct arena *arena, struct error *err) {
    static const char *const states[] = {
        [SERVICE_STATE_ABSENT] = "not installed",
        [SERVICE_STATE_STOPPED] = "stopped",
        [SERVICE_STATE_CHANGING] = "starting or stopping",
        [SERVICE_STATE_RUNNING] = "running",
    };
    struct service_status status;
    if (!service_get_status(arena, &status, err)) {
        return EXIT_CODE_FAILED;
    }
    struct text out = {.arena = arena};
    text_format(&out, "state: %s\n", states[status.state]);
    if (status.config_path) {
        text_format(&out, "account: %s\nconfig: %s\n", status.account, status.config_path);
        add_addresses(&out, status.config_path);
    }
    if (!print_line(text_chars(&out), err)) {
        return EXIT_CODE_FAILED;
    }
    return status.state == SERVICE_STATE_RUNNING ? EXIT_CODE_OK : EXIT_CODE_NOT_RUNNING;
}

// The MSI runs these actions with no console, so the event log is the only place for the cause.
static bool report_failure(const char *action, const struct error *err) {
    char text[sizeof(struct error_message) + 64];
    (void)snprintf(text, sizeof text, "'etwlens service %s' failed. %s", action, error_message(err).chars);
    service_report_event(LOG_LEVEL_ERROR, text);
    return false;
}

int service_command(struct settings *settings, struct error *err) {
    static const struct {
        const char *name;
        bool (*run)(struct settings *settings, struct error *err);
    } actions[] = {{"install", service_action_install},
                   {"uninstall", uninstall},
                   {"start", start},
                   {"stop", stop},
                   {"certificate", print_certificate}};
    const struct words *words = &settings->words;
    if (words->count == 2 && fold_equal(words->items[0], "run")) {
        return service_action_run(words->items[1], err);
    }
    if (words->count == 1 && fold_equal(words->items[0], "status")) {
        return print_status(settings->arena, err);
    }
    for (size_t i = 0; words->count == 1 && i < COUNT_OF(actions); i++) {
        if (fold_equal(words->items[0], actions[i].name)) {
            return exit_code_of(actions[i].run(settings, err) || report_failure(actions[i].name, err));
        }
    }
    return command_misused("service", err);
}
