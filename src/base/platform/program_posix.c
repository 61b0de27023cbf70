#include "base/platform/program.h"

#include <errno.h>
#include <locale.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/platform/file.h"
#include "base/platform/system.h"

// Posting is one of the few things that a signal handler may do.
static sem_t stop_requests;

// NOLINTNEXTLINE(readability-non-const-parameter): Windows replaces the arguments
bool program_init(UNUSED int *argc, UNUSED char ***argv) {
    (void)setlocale(LC_CTYPE, "C.UTF-8"); // in the C locale, libarchive has no name for a non-ASCII entry
    return sem_init(&stop_requests, 0, 0) == 0 && signal(SIGPIPE, SIG_IGN) != SIG_ERR &&
           signal(SIGXFSZ, SIG_IGN) != SIG_ERR;
}

const char *program_path(struct arena *arena, struct error *err) {
    return path_resolve(arena, "/proc/self/exe", err);
}

bool program_stderr_is_terminal(void) {
    return isatty(STDERR_FILENO) == 1;
}

static void on_stop_signal(UNUSED int number) {
    sem_post(&stop_requests);
}

void program_catch_stop_signals(void) {
    struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

// systemd's Type=notify: one datagram to the socket that it names, where '@' marks an abstract address.
static void notify_systemd(const char *name) {
    static const char message[] = "READY=1";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t size = strlen(name);
    int descriptor = size < sizeof address.sun_path ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (descriptor < 0) {
        return;
    }
    memcpy(address.sun_path, name, size + 1);
    if (name[0] == '@') {
        address.sun_path[0] = '\0';
    }
    sendto(descriptor, message, sizeof message - 1, 0, (const struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size));
    close(descriptor);
}

void program_report_ready(void) {
    struct arena arena = {0};
    const char *name = system_environment(&arena, "NOTIFY_SOCKET");
    if (name) {
        notify_systemd(name);
    }
    arena_deinit(&arena);
}

void program_wait_for_stop(void) {
    while (sem_wait(&stop_requests) != 0 && errno == EINTR) {
    }
}

void program_request_stop(void) {
    sem_post(&stop_requests);
}

const char *program_home_folder(struct arena *arena) {
    const char *home = system_environment(arena, "HOME");
    return home && home[0] ? home : NULL;
}

static const char *xdg_folder(struct arena *arena, const char *variable, const char *below_home) {
    const char *folder = system_environment(arena, variable);
    if (folder && folder[0] == '/') {
        return folder;
    }
    const char *home = program_home_folder(arena);
    return home ? arena_format(arena, "%s/%s", home, below_home) : NULL;
}

const char *program_user_data_folder(struct arena *arena) {
    const char *folder = xdg_folder(arena, "XDG_DATA_HOME", ".local/share");
    return folder ? arena_format(arena, "%s/etwlens", folder) : NULL;
}

const char *program_user_settings_folder(struct arena *arena) {
    return xdg_folder(arena, "XDG_CONFIG_HOME", ".config");
}
