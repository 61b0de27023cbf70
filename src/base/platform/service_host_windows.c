// The service's own side: reporting to the Service Control Manager and to the event log.
#include "base/platform/program.h"
#include "base/platform/service.h"
#include "base/platform/win32.h"

enum {
    WAIT_HINT_MS = 60000,
    TEXT_EVENT_ID = 1, // the one entry of the message table in deploy/windows/etwlens.rc.in
};

static struct {
    int (*body)(void *context);
    void *context;
    int exit_code;
    SERVICE_STATUS_HANDLE handle;
} host;

static void report_state(DWORD state, int exit_code) {
    SERVICE_STATUS status = {
        .dwServiceType = SERVICE_WIN32_OWN_PROCESS,
        .dwCurrentState = state,
        .dwControlsAccepted = state == SERVICE_RUNNING ? SERVICE_ACCEPT_STOP | SERVICE_ACCEPT_SHUTDOWN : 0,
        .dwWin32ExitCode = exit_code ? ERROR_SERVICE_SPECIFIC_ERROR : NO_ERROR,
        .dwServiceSpecificExitCode = (DWORD)exit_code,
        .dwWaitHint = state == SERVICE_START_PENDING || state == SERVICE_STOP_PENDING ? WAIT_HINT_MS : 0,
    };
    SetServiceStatus(host.handle, &status);
}

void program_report_ready(void) {
    if (host.handle) {
        report_state(SERVICE_RUNNING, 0);
        service_report_event(LOG_LEVEL_INFO, "etwlens " ETWLENS_VERSION " has started.");
    }
}

static DWORD WINAPI on_control(DWORD control, UNUSED DWORD type, UNUSED void *data, UNUSED void *context) {
    if (control == SERVICE_CONTROL_STOP || control == SERVICE_CONTROL_SHUTDOWN) {
        report_state(SERVICE_STOP_PENDING, 0);
        program_request_stop();
        return NO_ERROR;
    }
    return control == SERVICE_CONTROL_INTERROGATE ? NO_ERROR : ERROR_CALL_NOT_IMPLEMENTED;
}

static void WINAPI run_body(UNUSED DWORD argc, UNUSED wchar_t **argv) {
    host.handle = RegisterServiceCtrlHandlerExW(L"" SERVICE_NAME, on_control, NULL);
    if (!host.handle) {
        return;
    }
    report_state(SERVICE_START_PENDING, 0);
    host.exit_code = host.body(host.context);
    service_report_event(LOG_LEVEL_INFO, "etwlens has stopped.");
    report_state(SERVICE_STOPPED, host.exit_code);
}

int service_run(int (*body)(void *context), void *context, struct error *err) {
    host.body = body;
    host.context = context;
    host.exit_code = 1;
    const SERVICE_TABLE_ENTRYW table[] = {{L"" SERVICE_NAME, run_body}, {NULL, NULL}};
    if (!StartServiceCtrlDispatcherW(table)) {
        win32_fail(err, "run as", "a service");
        error_suggest(err, "Use 'etwlens service start', or 'etwlens serve' to run it here.");
    }
    return host.exit_code;
}

void service_report_event(enum log_level level, const char *text) {
    WORD type = level >= LOG_LEVEL_ERROR     ? EVENTLOG_ERROR_TYPE
                : level == LOG_LEVEL_WARNING ? EVENTLOG_WARNING_TYPE
                                             : EVENTLOG_INFORMATION_TYPE;
    struct arena arena = {0};
    const wchar_t *wide = win32_wide(&arena, text);
    HANDLE source = wide ? RegisterEventSourceW(NULL, L"" SERVICE_NAME) : NULL;
    if (source) {
        ReportEventW(source, type, 0, TEXT_EVENT_ID, NULL, 1, 0, &wide, NULL);
        DeregisterEventSource(source);
    }
    arena_deinit(&arena);
}
