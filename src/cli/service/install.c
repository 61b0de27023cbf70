// Sets up or updates the service. It keeps whatever no flag changes, so running it again is an upgrade.
#include "base/platform/path.h"
#include "base/platform/program.h"
#include "base/platform/service.h"
#include "base/text_encoding.h"
#include "base/utf8.h"
#include "base/whole_file.h"
#include "cli/application.h"
#include "cli/commands.h"
#include "cli/config_file.h"
#include "cli/service/actions.h"
#include "cli/service/service_config.h"
#include "store/tokens.h"

enum { CERTIFICATE_MAX_SIZE = 1 << 20 };

static const char first_config[] = "# Settings of the etwlens service. 'etwlens config example' lists every key.\r\n"
                                   "# After a change, run 'etwlens service stop' and 'etwlens service start'.\r\n";

struct install {
    struct arena *arena;
    struct error *err;
    struct settings *given;
    const char *folder, *config_path;
    const char *config; // the file's text, with the changes so far
    struct settings result;
    struct setting_values changes;
    bool is_first;
};

static const char *in_folder(const struct install *install, const char *name) {
    return arena_format(install->arena, "%s/%s", install->folder, name);
}

static bool change(struct install *install, const char *key, const char *value) {
    struct setting_value item = {.value = value};
    return setting_find(key, NULL, &item.setting, install->err) &&
           (ARRAY_PUSH(install->arena, &install->changes, item) || fail_out_of_memory(install->err));
}

static bool apply_changes(struct install *install) {
    install->config = service_config_set(install->arena, install->config, &install->changes, install->err);
    install->changes.count = 0;
    return install->config &&
           service_config_parse(install->arena, install->config_path, install->config, &install->result, install->err);
}

// The folder's access list is replaced, and uninstalling can delete it, so it must hold nothing else.
static bool claim_folder(struct install *install) {
    struct folder_listing listing = {0};
    if (path_exists(install->folder) && !folder_list(install->arena, install->folder, &listing, install->err)) {
        error_suggest(install->err, "Run this as an administrator.");
        return false;
    }
    bool is_ours = path_exists(install->config_path) || path_exists(in_folder(install, STORE_CATALOG_NAME));
    if ((listing.count && !is_ours) || !*path_file_name(install->folder)) {
        return FAIL(install->err, ERROR_CODE_CONFLICT,
                    "Give --data-dir a new folder. To serve traces that are already there, give --trace-root.",
                    "%s is a whole drive, or holds files that are not etwlens's.", install->folder);
    }
    return service_protect_folder(install->folder, install->err);
}

// It is written at once, which marks the folder as ours should a later step fail.
static bool read_config(struct install *install) {
    struct bytes content;
    if (!path_exists(install->config_path) &&
        !whole_file_write(install->config_path, first_config, strlen(first_config), install->err)) {
        return false;
    }
    if (!whole_file_read(install->arena, install->config_path, CONFIG_MAX_SIZE, &content, install->err)) {
        return false;
    }
    install->config = text_decode(install->arena, content);
    install->is_first = install->config && strcmp(install->config, first_config) == 0;
    return install->config || FAIL(install->err, ERROR_CODE_INVALID_ARGUMENT, "Save it as UTF-8.", "%s is not text.",
                                   install->config_path);
}

static bool take_flags(struct install *install) {
    const struct setting_values *flags = &install->given->flags;
    if (!change(install, "data-dir", install->folder) ||
        (install->is_first && !change(install, "listen", "0.0.0.0:8642")) ||
        (install->given->http.tls_cert && !(change(install, "tls-key", "") && change(install, "tls-password", "")))) {
        return false;
    }
    for (size_t i = 0; i < flags->count; i++) {
        const struct setting_value *flag = &flags->items[i];
        if (flag->setting.is_flag_only || strcmp(flag->setting.name, "data-dir") == 0) {
            continue;
        }
        bool is_path = setting_is_path(&flag->setting) && *flag->value;
        const char *value = is_path ? path_normalize(install->arena, flag->value, install->err) : flag->value;
        if (!value || !change(install, flag->setting.name, value)) {
            return false;
        }
    }
    return apply_changes(install);
}

static bool take_port(struct install *install) {
    const char *listen = install->result.http.listen ? install->result.http.listen : "";
    const char *colon = strrchr(listen, ':');
    int host_size = colon ? (int)(colon + 1 - listen) : 0;
    return !install->given->port ||
           (change(install, "listen",
                   arena_format(install->arena, "%.*s%u", host_size, listen, install->given->port)) &&
            apply_changes(install));
}

// The service's account cannot read an administrator's own folders.
static bool copy_in(struct install *install, const char *key, const char *from, const char *name) {
    const char *to = in_folder(install, name);
    struct bytes content;
    return whole_file_read(install->arena, from, CERTIFICATE_MAX_SIZE, &content, install->err) &&
           whole_file_write(to, content.data, content.size, install->err) && change(install, key, to);
}

// A pair that does not open must not replace one that does.
static bool take_certificate(struct install *install) {
    const struct http_options *given = &install->given->http;
    bool is_pfx = fold_ends_with(given->tls_cert, ".pfx") || fold_ends_with(given->tls_cert, ".p12");
    return http_options_check(&install->result.http, true, install->err) &&
           copy_in(install, "tls-cert", given->tls_cert, is_pfx ? "cert.pfx" : "cert.pem") &&
           (!given->tls_key || copy_in(install, "tls-key", given->tls_key, "key.pem")) && apply_changes(install);
}

static bool make_certificate(struct install *install) {
    struct settings request = *install->given;
    request.http.tls_cert = in_folder(install, "cert.pem");
    request.http.tls_key = in_folder(install, "key.pem");
    request.overwrites = true;
    const char *machine = service_machine_name(install->arena);
    if (machine) {
        ARRAY_PUSH(install->arena, &request.hosts, machine);
    }
    return cert_create(&request, install->err) && change(install, "tls-cert", request.http.tls_cert) &&
           change(install, "tls-key", request.http.tls_key) && change(install, "tls-password", "") &&
           apply_changes(install);
}

// Replacing a certificate breaks every teammate's trust in it, so that needs --force.
static bool settle_certificate(struct install *install) {
    const struct http_options *http = &install->result.http;
    if (install->given->http.tls_cert) {
        return take_certificate(install);
    }
    if (install->given->overwrites || !(http->tls_cert || http->is_behind_proxy)) {
        return make_certificate(install);
    }
    return !install->given->hosts.count ||
           print_line("The certificate is kept, so --host has no effect. Add --force to replace it.", install->err);
}

static bool add_first_token(struct install *install) {
    struct store *store = application_open_data(&install->result, install->err);
    if (!store) {
        return false;
    }
    const char *path = in_folder(install, SERVICE_TOKEN_NAME);
    struct token_secret secret;
    bool ok =
        tokens_are_required(store) ||
        (token_add(store, "admin", ROLE_ADMIN, 0, &secret, install->err) &&
         whole_file_write(path, secret.chars, strlen(secret.chars), install->err) &&
         print_line(arena_format(install->arena, "The first admin token is in %s. Delete that once it is safe.", path),
                    install->err));
    store_close(store);
    return ok;
}

bool service_action_install(struct settings *settings, struct error *err) {
    struct install install = {settings->arena, err, settings, .folder = service_choose_folder(settings, err)};
    const char *program = install.folder ? program_path(install.arena, err) : NULL;
    if (!program) {
        return false;
    }
    install.config_path = in_folder(&install, SERVICE_CONFIG_NAME);
    return claim_folder(&install) && read_config(&install) && take_flags(&install) && take_port(&install) &&
           settle_certificate(&install) && http_options_check(&install.result.http, true, err) &&
           whole_file_write(install.config_path, install.config, strlen(install.config), err) &&
           add_first_token(&install) && service_install(program, install.config_path, settings->account, err) &&
           print_line(arena_format(install.arena, "The service is installed. When it next starts, it reads %s.",
                                   install.config_path),
                      err);
}
