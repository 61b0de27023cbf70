// `serve` inside the service, where there is no console: the log goes to a file, and errors also to the event log.
#include <pthread.h>

#include "base/platform/file.h"
#include "base/platform/service.h"
#include "cli/commands.h"
#include "cli/service/actions.h"

enum { LOG_MAX_SIZE = 32 << 20 };

static struct {
    pthread_mutex_t lock;
    const char *path, *older_path;
    struct file *file;
    uint64_t rotate_at;
} log_file = {.lock = PTHREAD_MUTEX_INITIALIZER, .rotate_at = LOG_MAX_SIZE};

static void append_line(const struct text *line) {
    struct error unheard = {0};
    struct file_info info;
    if (log_file.file && file_get_info(log_file.file, &info, &unheard) && info.size > log_file.rotate_at) {
        file_close(log_file.file);
        log_file.file = NULL;
        // A viewer may hold the file, and trying again for each line would slow every request.
        log_file.rotate_at = LOG_MAX_SIZE + (path_rename(log_file.path, log_file.older_path, &unheard) ? 0 : info.size);
    }
    log_file.file = log_file.file ? log_file.file : file_open(log_file.path, FILE_MODE_APPEND, &unheard);
    if (log_file.file && !file_write(log_file.file, text_chars(line), line->size, &unheard)) {
        file_close(log_file.file);
        log_file.file = NULL;
    }
}

static void take_line(enum log_level level, const char *line) {
    struct arena arena = {0};
    struct text whole = {.arena = &arena};
    text_format(&whole, "%s\r\n", line);
    pthread_mutex_lock(&log_file.lock);
    append_line(&whole);
    pthread_mutex_unlock(&log_file.lock);
    arena_deinit(&arena);
    if (level >= LOG_LEVEL_ERROR) {
        service_report_event(level, line);
    }
}

// The file is read only now, so that a mistake in it is logged and not just a service that never answered.
static int serve(void *config_path) {
    struct arena arena = {0};
    struct error err = {0};
    struct settings settings;
    char *flags[] = {"--config", config_path};
    int code = settings_read(&arena, "serve", COUNT_OF(flags), flags, &settings, &err) ? serve_command(&settings, &err)
                                                                                       : EXIT_CODE_FAILED;
    if (err.code) {
        log_set_level(LOG_LEVEL_ERROR);
        log_event(LOG_LEVEL_ERROR, "cannot serve", "error", error_message(&err).chars, NULL);
    }
    arena_deinit(&arena);
    return code;
}

int service_action_run(const char *config_path, struct error *err) {
    struct arena arena = {0};
    int folder_size = (int)(path_file_name(config_path) - config_path);
    log_file.path = arena_format(&arena, "%.*s" SERVICE_LOG_NAME, folder_size, config_path);
    log_file.older_path = arena_format(&arena, "%s.1", log_file.path);
    log_set_sink(take_line);
    int code = service_run(serve, (void *)config_path, err);
    log_set_sink(NULL);
    file_close(log_file.file);
    arena_deinit(&arena);
    return code;
}
