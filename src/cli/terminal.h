// The standard streams, as the commands use them.
#pragma once

#include "base/progress.h"
#include "base/text.h"

// A progress bar on stderr, drawn only if that is a terminal. Starts at zero.
struct progress_bar {
    int64_t drawn_ns;
    bool is_visible;
};

struct progress progress_bar_start(struct progress_bar *bar);

void progress_bar_clear(struct progress_bar *bar);

// One line on stderr.
void terminal_print_error(const struct error *err);

enum input_outcome { INPUT_READ, INPUT_TOO_LONG, INPUT_ENDED };

// Reads stdin up to and without `delimiter`, or with EOF for it to the end. What passes `limit` is dropped.
enum input_outcome terminal_read(struct text *text, int delimiter, size_t limit);
