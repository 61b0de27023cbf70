#include "base/platform/service.h"

static bool refuse(struct error *err) {
    return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "On Linux, use systemd: sudo systemctl enable --now etwlens.",
                "'etwlens service' manages a Windows service.");
}

bool service_get_status(UNUSED struct arena *arena, UNUSED struct service_status *status, struct error *err) {
    return refuse(err);
}

bool service_install(UNUSED const char *const *arguments, UNUSED const char *account, struct error *err) {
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
