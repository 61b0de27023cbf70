// Reads JSON that a caller sent.
#pragma once

#include <cjson/cJSON.h>

#include "base/error.h"
#include "base/text.h"

enum { JSON_MAX_DEPTH = 64, JSON_MAX_VALUES = 500000 };

// One value, in any encoding that text_decode takes. The error shows where it is broken. Free it with cJSON_Delete.
MUST_USE cJSON *json_read(struct bytes bytes, struct error *err);

// Names match exactly. Both take NULL or any other type for `object`, and give NULL.
const cJSON *json_member(const cJSON *object, const char *name);
const char *json_member_string(const cJSON *object, const char *name);
