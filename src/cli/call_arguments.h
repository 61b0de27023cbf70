// A tool's arguments, from the words of a command line.
#pragma once

#include <cjson/cJSON.h>

#include "base/arena.h"
#include "base/error.h"

// Each word is a JSON object, `name=value`, `@file` or `-` for stdin. A later word wins, except that a name given
// twice as `name=value` becomes a list. Such values stay strings, for the tool to read as it needs.
// Free the result with cJSON_Delete.
MUST_USE cJSON *call_arguments_read(struct arena *arena, const char *const *words, size_t count, struct error *err);
