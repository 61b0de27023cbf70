#include "base/platform/service.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#define PACKAGE_CONFIG "/etc/etwlens/etwlens.conf"

static bool refuse(struct error *err) {
    return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "On Linux, use systemd: sudo systemctl enable --now etwlens.",
                "'etwlens service' manages a Windows service.");
}

bool service_get_status(UNUSED struct arena *arena, UNUSED struct service_status *status, struct error *err) {
    return refuse(err);
}

const char *service_config_path(UNUSED struct arena *arena) {
    struct passwd entry, *found = NULL;
    char strings[4096];
    getpwuid_r(geteuid(), &entry, strings, sizeof strings, &found);
    return found && strcmp(found->pw_name, SERVICE_NAME) == 0 && access(PACKAGE_CONFIG, F_OK) == 0 ? PACKAGE_CONFIG
                                                                                                   : NULL;
}

const char *service_former_config_path(UNUSED struct arena *arena) {
    return NULL;
}

const char *service_machine_name(UNUSED struct arena *arena) {
    return NULL;
}

bool service_install(UNUSED const char *program, UNUSED const char *config_path, UNUSED const char *account,
                     struct error *err) {
    return refuse(err);
}

bool service_start(struct error *err) {
    return refuse(err);
}

bool service_stop(struct error *err) {
    return refuse(err);
}

bool service_uninstall(struct error *err) {
    return refuse(err);
}

bool service_protect_folder(UNUSED const char *path, struct error *err) {
    return refuse(err);
}

int service_run(UNUSED int (*body)(void *context), UNUSED void *context, struct error *err) {
    return !refuse(err);
}

void service_report_event(UNUSED enum log_level level, UNUSED const char *text) {
}
