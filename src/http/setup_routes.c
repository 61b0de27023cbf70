// What a teammate's machine fetches: the set-up script, the program, and the capture script with its profiles.
#include "base/embedded.h"
#include "base/platform/program.h"
#include "base/utf8.h"
#include "http/routes.h"
#include "http/server_state.h"
#include "http/setup.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define SERVED_PLACEHOLDER "$served = @{}"

extern const struct embedded_folder deploy_files;

static struct setup_certificate certificate_of(struct request *request) {
    return setup_certificate_of(&request->arena, request->server->options, request->server->tls);
}

bool answer_setup_line(struct request *request) {
    struct setup_certificate certificate = certificate_of(request);
    const char *line = setup_line(&request->arena, request->caller.base_url, &certificate);
    return reply_text(request, 200, PLAIN_TEXT, arena_format(&request->arena, "%s\n", line));
}

// None of the values can hold a quote: site.c holds the base URL to plain characters, and the rest is base64.
bool answer_setup_script(struct request *request) {
    const struct embedded_file *file = embedded_find(&deploy_files, "windows/setup.ps1");
    const char *placeholder = file ? strstr(file->bytes, SERVED_PLACEHOLDER) : NULL;
    if (!placeholder) {
        return FAIL(&request->err, ERROR_CODE_INTERNAL, "Use a release's setup.ps1.",
                    "This build has no set-up script.");
    }
    struct setup_certificate certificate = certificate_of(request);
    return reply_text(request, 200, PLAIN_TEXT,
                      arena_format(&request->arena, "%.*s$served = @{ Url = '%s'; Pin = '%s'; Certificate = '%s' }%s",
                                   (int)(placeholder - file->bytes), file->bytes, request->caller.base_url,
                                   certificate.pin ? certificate.pin : "", certificate.pin ? certificate.pem : "",
                                   placeholder + strlen(SERVED_PLACEHOLDER)));
}

bool answer_setup_program(struct request *request) {
    const char *path = request->server->options->windows_exe;
    const char *own = path ? NULL : program_path(&request->arena, &(struct error){0});
    path = own && fold_ends_with(own, ".exe") ? own : path;
    struct error unreadable = {0}; // its text would show the server's folders
    struct file *file = path ? file_open(path, FILE_MODE_READ, &unreadable) : NULL;
    if (!file) {
        return FAIL(&request->err, ERROR_CODE_NOT_FOUND,
                    "Give setup.ps1 a -Release, or have the server started with --windows-exe FILE.",
                    "This server has no etwlens.exe to hand out.");
    }
    return reply_file(request, file, "application/octet-stream", "etwlens.exe");
}

bool answer_capture_file(struct request *request) {
    const char *name = request->parameters[0];
    const struct embedded_file *file = embedded_find(&deploy_files, arena_format(&request->arena, "capture/%s", name));
    return file ? reply_bytes(request, 200, PLAIN_TEXT, file->bytes, file->size)
                : FAIL(&request->err, ERROR_CODE_NOT_FOUND, "Ask for etwlens.wprp, capture.ps1 or nightly.ps1.",
                       "There is no capture file '%.80s'.", name);
}
