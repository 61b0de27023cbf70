// The log: one JSON object a line on stderr, so that text from users cannot forge a line.
#pragma once

#include "base/compiler.h"

enum log_level { LOG_LEVEL_DEBUG, LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR, LOG_LEVEL_OFF };

// The default is LOG_LEVEL_WARNING. Set both before starting threads.
void log_set_level(enum log_level level);
// Takes each line, without its end, in place of stderr.
void log_set_sink(void (*sink)(enum log_level level, const char *line));

enum { LOG_REQUEST_ID_SIZE = 72 };

// Added to this thread's lines until it is set again. NULL clears it.
void log_set_request_id(const char *id);
const char *log_request_id(void);

// The rest are pairs of strings, a name and its value, and then NULL. A pair with a NULL value is left out.
void log_event(enum log_level level, const char *message, ...) __attribute__((sentinel));
