#include "cli/terminal.h"

#include <stdio.h>

#include "base/platform/program.h"
#include "base/platform/system.h"

enum { BAR_WIDTH = 24, LABEL_WIDTH = 44, LINE_WIDTH = 78, REDRAW_NS = 100000000 };

static void progress_bar_show(struct progress_bar *bar, const char *label, uint64_t done, uint64_t total) {
    int64_t now = system_monotonic_ns();
    if ((bar->is_visible && now - bar->drawn_ns < REDRAW_NS) || !program_stderr_is_terminal()) {
        return;
    }
    char line[LINE_WIDTH + 1];
    double share = total ? (double)MIN(done, total) / (double)total : 0;
    int filled = (int)(share * BAR_WIDTH);
    if (total) {
        (void)snprintf(line, sizeof line, "[%.*s%*s] %3d%% %.*s", filled, "########################",
                       BAR_WIDTH - filled, "", (int)(share * 100), LABEL_WIDTH, label);
    } else {
        (void)snprintf(line, sizeof line, "%.*s", LABEL_WIDTH, label);
    }
    for (char *at = line; *at; at++) {
        *at = *at >= ' ' && *at <= '~' ? *at : '?'; // a server's text must not steer the terminal
    }
    (void)fprintf(stderr, "\r%-*s", LINE_WIDTH, line);
    (void)fflush(stderr);
    *bar = (struct progress_bar){now, true};
}

static void report(void *context, const char *phase, uint64_t done, uint64_t total) {
    progress_bar_show(context, phase, done, total);
}

struct progress progress_bar_start(struct progress_bar *bar) {
    return (struct progress){.report = report, .context = bar};
}

void progress_bar_clear(struct progress_bar *bar) {
    if (bar->is_visible) {
        (void)fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
        bar->is_visible = false;
    }
}

void terminal_print_error(const struct error *err) {
    struct error_message message = error_message(err);
    for (char *at = message.chars; *at; at++) {
        if ((unsigned char)*at < ' ') { // it may quote a file or a server
            *at = ' ';
        }
    }
    (void)fprintf(stderr, "etwlens: %s\n", message.chars);
}

enum input_outcome terminal_read(struct text *text, int delimiter, size_t limit) {
    size_t size = 0;
    int c;
    while ((c = getchar()) != EOF && c != delimiter) {
        if (++size <= limit) {
            text_add_char(text, (char)c);
        }
    }
    if (size > limit) {
        return INPUT_TOO_LONG;
    }
    return c == EOF && !size ? INPUT_ENDED : INPUT_READ;
}
