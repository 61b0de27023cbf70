// Windows security identifiers.
#pragma once

#include "base/cursor.h"
#include "base/text.h"

// As in "S-1-5-18". `sid` is its 8-byte head and whole sub-authorities; anything shorter adds nothing.
void text_add_sid(struct text *out, struct bytes sid);
